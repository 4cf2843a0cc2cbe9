#include <fmt/core.h>
#include <gmock/gmock.h>

#include "catena/training.h"
#include "distributed/launch.h"
#include "io/snapshot_file.h"
#include "support/expect.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

struct JobsOfPrograms : ScratchTest {
  /// The rate rises for longer than these runs take, so it does not depend on --updates.
  std::string train_dnc(int ranks, const std::string& out, const std::string& flags) const {
    return succeed(ranks, fmt::format("catena-dnc train {} --hidden 16 --width 8 --rows 8 "
                                      "--test-rows 8 --out {}",
                                      flags, path(out)));
  }

  /// Expects that only one rank has printed the result, and returns all output.
  static std::string succeed(int ranks, const std::string& command) {
    const auto [status, output] = mpirun(ranks, CATENA_BIN_DIR "/" + command);
    EXPECT_EQ(status, 0) << output;
    for (const char* once : {"Training ", "\"seconds\""}) {
      EXPECT_NE(output.find(once), std::string::npos) << output;
      EXPECT_EQ(output.find(once), output.rfind(once)) << output;
    }
    return output;
  }

  NamedArrays saved(const std::string& file) const {
    return io::read_snapshot({"saved", path(file)});
  }

  void expect_same_values(const std::string& file, const std::string& other,
                          const std::string& prefix, double tolerance = 0) const {
    const NamedArrays want = saved(other);
    int compared = 0;
    for (const auto& [key, value] : saved(file)) {
      if (!key.starts_with(prefix) || !value.defined()) continue;
      EXPECT_TRUE(matches(value, want.at(key), 0, tolerance)) << key;
      ++compared;
    }
    EXPECT_GT(compared, 0) << prefix;
  }

  Observation last_entry(const std::string& out) const {
    return load_log(path(out + "/log.jsonl")).back().values;
  }

  /// Returns the flags for 30 sequences of unequal lengths, of which 24 are for training.
  std::string sequences_task() const {
    const Array ids = randint({30, 5}, 0, 4, int32);
    save_npz(path("own.npz"), {{"x", ids}, {"y", ids}, {"lengths", randint({30}, 1, 6, int32)}});
    return "sequences --data " + path("own.npz");
  }

  /// Images of 4 by 4 pixels, whose brighter half is their label.
  void write_images(const std::string& part, int count) const {
    const std::string size{0, 0, static_cast<char>(count / 256), static_cast<char>(count % 256)};
    const std::string side{0, 0, 0, 4};
    std::string images = std::string{0, 0, 8, 3} + size + side + side;
    std::string labels = std::string{0, 0, 8, 1} + size;
    for (int i = 0; i < count; ++i) {
      // Each of two ranks sees one class only.
      images += std::string(8, i % 2 == 0 ? '\x7f' : 0) + std::string(8, i % 2 == 0 ? 0 : '\x7f');
      labels += static_cast<char>(i % 2);
    }
    write(images, part + "-images-idx3-ubyte");
    write(labels, part + "-labels-idx1-ubyte");
  }
};

constexpr const char* kShortCopy = "copy --length 2 --test-length 2 --validate-every 5";

TEST_F(JobsOfPrograms, DncLearnsAndValidatesAsOneProcessOnTheJoinedBatch) {
  const std::string task = sequences_task() + " --updates 12 --validate-every 12 --rate 0.05";
  train_dnc(1, "one", task + " --batch 9");
  train_dnc(3, "three", task + " --batch 3");
  expect_same_values("three/model.npz", "one/model.npz", "model/", 1e-4);
  const Observation joined = last_entry("three");
  for (const auto& [name, value] : last_entry("one"))
    EXPECT_NEAR(joined.at(name), value, 1e-4) << name;
  EXPECT_FALSE(std::filesystem::exists(path("three/rank_1/model.npz")));
}

TEST_F(JobsOfPrograms, DncTakesFewerSequencesThanRanks) {
  const Array ids = randint({4, 5}, 0, 4, int32);
  save_npz(path("few.npz"), {{"x", ids}, {"y", ids}});
  train_dnc(3, "few", "sequences --updates 2 --data " + path("few.npz"));
  EXPECT_GT(last_entry("few").at("validation/main/loss"), 0);
}

TEST_F(JobsOfPrograms, DncResumesToTheSameBitsWithOneCurriculum) {
  const std::string task = fmt::format("{} --dropout 0.1 --batch 3 --updates ", kShortCopy);
  train_dnc(2, "whole", task + "10");
  train_dnc(2, "broken", task + "5");
  EXPECT_THAT(train_dnc(2, "broken", task + "10 --resume"), testing::HasSubstr("iter_5.npz"));
  expect_same_values("broken/model.npz", "whole/model.npz", "model/");
  for (const char* file : {"broken/snapshot_iter_10.npz", "broken/rank_1/snapshot_iter_10.npz"}) {
    expect_same_values(file, "whole/snapshot_iter_10.npz", "updater/");
  }
  const NamedArrays first = saved("whole/snapshot_iter_10.npz");
  const NamedArrays second = saved("whole/rank_1/snapshot_iter_10.npz");
  EXPECT_EQ(second.at("updater/kept/source/answers").item(), 10 * 2 * 3);
  EXPECT_FALSE(same_bits(first.at("snapshot//random"), second.at("snapshot//random")));
}

TEST_F(JobsOfPrograms, DncUnderDownpourWithoutStalenessIsOneProcessAndResumes) {
  const std::string task = fmt::format("{} --updates ", kShortCopy);
  train_dnc(1, "one", task + "10");
  train_dnc(2, "served", task + "5 --downpour");
  train_dnc(2, "served", task + "10 --downpour --resume");
  expect_same_values("served/snapshot_iter_10.npz", "one/snapshot_iter_10.npz", "updater/");
}

TEST_F(JobsOfPrograms, DncUnderDownpourLearnsWithinTheBoundOnStaleness) {
  train_dnc(4, "out",
            sequences_task() +
                " --downpour --max-staleness 1 --updates 80 --batch 4 "
                "--rate 0.03 --validate-every 1");
  double most = 0;
  for (const LogEntry& entry : load_log(path("out/log.jsonl"))) {
    most = std::max(most, entry.values.at("main/staleness"));
  }
  EXPECT_EQ(most, 1);
  EXPECT_LT(last_entry("out").at("validation/main/loss"), 0.3);
}

TEST_F(JobsOfPrograms, FashionMnistLearnsFromAllShardsAndResumes) {
  write_images("train", 1001);
  write_images("t10k", 20);
  const std::string command =
      fmt::format("fashion_mnist --data {} --out {} --epochs 2", folder, path("out"));
  EXPECT_THAT(succeed(2, command), testing::HasSubstr("\"test_accuracy\": 1}"));
  expect_same_values("out/rank_1/snapshot_iter_11.npz", "out/snapshot_iter_11.npz",
                     "updater/model:main/predictor/");
  EXPECT_THAT(succeed(2, command + " --resume"),
              testing::AllOf(testing::HasSubstr("iter_11.npz"),
                             testing::HasSubstr("\"test_accuracy\": 1}")));
}

}  // namespace
}  // namespace catena::test
