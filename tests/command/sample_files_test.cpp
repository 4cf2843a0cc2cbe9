// The command on files that other programs wrote, from the shared folder.

#include <gmock/gmock.h>

#include "command/program.h"

namespace catena::test {
namespace {

using nlohmann::json;

const std::string kSamples = CATENA_SHARED_DIR "/data/";

class SampleFiles : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    if (!std::ifstream(kSamples + "formats/expected.json")) {
      GTEST_SKIP() << "there are no sample files in " CATENA_SHARED_DIR;
    }
  }
};

TEST_F(SampleFiles, AreShownAsExpectedOrRefused) {
  json expected = json::parse(std::ifstream(kSamples + "formats/expected.json"));
  EXPECT_EQ(expected.size(), 59U);
  // Its entry allows this in place of a refusal.
  expected["chainer_uninitialized.npz"] = json::parse(
      R"({"arrays": {"W": null, "b": {"dtype": "float32", "shape": [2], "values": [0, 0]}}})");
  for (const auto& entry : expected.items()) {
    SCOPED_TRACE(entry.key());
    json want = entry.value();
    want.erase("writer");
    // Under a name that tells nothing.
    write(bytes_of(kSamples + "formats/" + entry.key()));
    if (want.contains("refuse")) {
      EXPECT_TRUE(is_refused({"inspect", "--json", "file"}));
    } else {
      EXPECT_EQ(inspected("file"), want);
    }
  }
}

TEST_F(SampleFiles, IdxIsConverted) {
  const std::string labels = kSamples + "formats/fashion-labels-idx1-ubyte.gz";
  notes_of({"convert", labels, "a.npy"});
  EXPECT_EQ(inspected("a.npy"), inspected(labels));
}

TEST_F(SampleFiles, ChainersSnapshotIsShownWithItsText) {
  const std::string snapshot = kSamples + "chainer-models/tiny-mlp/adam_snapshot_iter_5";
  const json log = inspected(snapshot).at("arrays").at("extensions/LogReport/_log");
  EXPECT_EQ(json::parse(log.at("values").at(0).get<std::string>()).back().at("iteration"), 5);
  EXPECT_THAT(output_of({"inspect", snapshot}), testing::HasSubstr("main/loss"));
  EXPECT_TRUE(is_refused({"convert", snapshot, "a.safetensors"}, {"_log", "--only-numbers"}));
  notes_of({"convert", snapshot, "a.safetensors", "--only-numbers"});
  EXPECT_EQ(inspected("a.safetensors").at("arrays").size(),
            inspected(snapshot).at("arrays").size() - 2);
}

}  // namespace
}  // namespace catena::test
