#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>
#include <set>

#include "support/property.h"
#include "training/toy_run.h"

namespace catena::test {
namespace {

struct Resuming : ScratchTest {
  void SetUp() override {
    ScratchTest::SetUp();
    testing::internal::CaptureStderr();
  }
  void TearDown() override {
    const std::string said = testing::internal::GetCapturedStderr();
    if (HasFailure()) std::cerr << said;
    ScratchTest::TearDown();
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  /// Goes on from the folder, under another seed, and compares with a run that never stopped.
  Verdict ends_as_unbroken(ToyRun::Settings settings) const {
    ToyRun unbroken("", settings);
    unbroken.trainer.run();
    settings.seed = 99;
    ToyRun resumed(folder, settings);
    if (!resumed.trainer.resume()) return Verdict(false) << "there is no snapshot";
    resumed.trainer.run();
    if (load_log(path("log.jsonl")).size() != unbroken.trainer.progress().log().size()) {
      return Verdict(false) << "the file of the log has another length";
    }
    return resumed.same_as(unbroken);
  }

  std::int64_t saved_iteration() const {
    ToyRun run(folder, {});
    run.trainer.resume();
    return run.trainer.progress().now().iteration;
  }
};

TEST_F(Resuming, MatchesAnUnbrokenRunWhereverItStopped) {
  for_all(12, [&] {
    std::filesystem::remove_all(folder);
    const bool is_static = draw_bool();
    ToyRun(folder, {.iterations = draw(1, 19), .is_static = is_static}).trainer.run();
    require(ends_as_unbroken({.is_static = is_static, .threads = draw_below(3)}));
  });
}

TEST_F(Resuming, AFinishedRunStaysFinished) {
  ToyRun(folder, {}).trainer.run();
  EXPECT_TRUE(ends_as_unbroken({}));
  EXPECT_EQ(files(), (std::set<std::string>{"log.jsonl", "report.html", "snapshot_iter_15.npz",
                                            "snapshot_iter_20.npz"}));
}

TEST_F(Resuming, PassesOverDamagedSnapshots) {
  ToyRun(folder, {.iterations = 10}).trainer.run();
  const std::string good = bytes_of(path("snapshot_iter_10.npz"));
  std::string renamed = good;
  renamed[renamed.rfind("conv/W")] = 'k';
  std::string flipped = good;
  flipped[flipped.find("\x93NUMPY") + 129] ^= 1;
  for (const std::string& bad :
       {std::string(), good.substr(0, good.size() / 2), renamed, flipped}) {
    write(bad, "snapshot_iter_10.npz");
    EXPECT_EQ(saved_iteration(), 5);
  }
  write("", "snapshot_iter_1000.npz");
  EXPECT_TRUE(ends_as_unbroken({}));
  EXPECT_TRUE(files().contains("snapshot_iter_15.npz"));
  write("", "snapshot_iter_15.npz");
  write("", "snapshot_iter_20.npz");
  EXPECT_REFUSED(saved_iteration(), FileError, "Snapshot::load", "no good snapshot");
}

TEST_F(Resuming, RefusesTheSnapshotOfAnotherModelRatherThanAnOlderOne) {
  ToyRun(folder, {.iterations = 10}).trainer.run();
  ToyRun other(folder, {});
  other.net.add("more", Linear(2));
  EXPECT_REFUSED(other.trainer.resume(), FileError, "Snapshot::load", "snapshot_iter_10", "more/W");
  EXPECT_FALSE(other.net.conv.W.is_initialized());
  EXPECT_EQ(other.trainer.progress().now().iteration, 0);
}

TEST_F(Resuming, AFreshRunSetsTheEarlierOneAside) {
  ToyRun(folder, {}).trainer.run();
  write("mine", "notes.txt");
  ToyRun(folder, {.iterations = 3}).trainer.run();
  EXPECT_EQ(files(), (std::set<std::string>{"earlier_1", "log.jsonl", "notes.txt", "report.html",
                                            "snapshot_iter_3.npz"}));
  EXPECT_EQ(load_log(path("earlier_1/log.jsonl")).back().iteration, 20);
  EXPECT_TRUE(std::filesystem::exists(path("earlier_1/snapshot_iter_20.npz")));
}

TEST_F(Resuming, TwoRunsCannotShareAFolder) {
  ToyRun first(folder, {});
  EXPECT_FALSE(first.trainer.resume());
  EXPECT_REFUSED(ToyRun(folder, {}).trainer.run(), FileError, "Trainer", "another run");
}

TEST_F(Resuming, TheModelAndTheOptimizerLoadAloneFromASnapshot) {
  ToyRun run(folder, {.iterations = 5});
  run.trainer.run();
  ToyRun::Net net;
  Adam adam(net);
  load(path("snapshot_iter_5.npz"), net, {.prefix = "updater/model:main/"});
  load(path("snapshot_iter_5.npz"), adam, {.prefix = "updater/optimizer:main/"});
  EXPECT_TRUE(same_bits(net.conv.W, run.net.conv.W));
  EXPECT_TRUE(same_bits(adam.state(net.conv.W, "v"), run.adam.state(run.net.conv.W, "v")));
}

// The fixture is the snapshot of `ToyRun(out, {.iterations = 10})`, and stays as it is for ever.
TEST_F(Resuming, FromVersion1) {
  std::filesystem::copy_file(CATENA_SOURCE_DIR "/tests/training/fixtures/snapshot_v1.npz",
                             path("snapshot_iter_10.npz"));
  ToyRun run(folder, {.iterations = 12, .seed = 99});
  ASSERT_TRUE(run.trainer.resume());
  EXPECT_EQ(run.adam.t(), 10);
  EXPECT_EQ(run.adam.hyperparam().alpha, 0.05 * 0.7);
  EXPECT_FALSE(run.net.out.b.update_enabled());
  const std::vector<LogEntry>& log = run.trainer.run().log();
  ASSERT_EQ(log.size(), 5);
  EXPECT_NEAR(log.back().values.at("main/loss"), 0.3730201, 1e-4);
}

struct ResumingAfterFork : Resuming {
  /// A process that trains in the folder without end, and writes to the pipe at each update.
  struct Child {
    pid_t pid;
    int updates;

    void await_updates(int count) const {
      for (char byte = 0; count > 0; --count) ASSERT_EQ(::read(updates, &byte, 1), 1);
    }
    int end_with(int signal) const {
      if (signal != 0) ::kill(pid, signal);
      int status = 0;
      ::waitpid(pid, &status, 0);
      ::close(updates);
      return status;
    }
  };

  Child start(
      std::int64_t snapshot_every, const Extension& extra = [] {}) const {
    std::array<int, 2> ends{};
    EXPECT_EQ(::pipe(ends.data()), 0);
    const pid_t pid = ::fork();
    if (pid != 0) {
      ::close(ends[1]);
      return {pid, ends[0]};
    }
    try {
      static_cast<void>(std::signal(SIGINT, SIG_DFL));
      ToyRun run(folder, {.iterations = 1'000'000, .snapshot_every = snapshot_every, .threads = 1});
      run.trainer.extend([&] { static_cast<void>(::write(ends[1], ".", 1)); });
      run.trainer.extend(extra);
      run.trainer.resume();
      run.trainer.run();
    } catch (const FileError&) {
      ::_exit(2);
    }
    ::_exit(0);
  }
};

TEST_F(ResumingAfterFork, SurvivesSigkillAt100RandomMoments) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat
  for (int round = 0; round < 100; ++round) {
    const Child child = start(1);
    child.await_updates(static_cast<int>(random() % 3));
    ::usleep(random() % 10'000);
    ASSERT_EQ(WTERMSIG(child.end_with(SIGKILL)), SIGKILL) << "round " << round;
  }
  const std::int64_t reached = saved_iteration();
  EXPECT_GT(reached, 20);
  EXPECT_TRUE(ends_as_unbroken({.iterations = reached + 4}));
  for (const std::string& name : files()) EXPECT_FALSE(name.starts_with('.')) << name;
}

TEST_F(ResumingAfterFork, CtrlCAndSigtermTakeASnapshotAndExit) {
  std::int64_t reached = 0;
  for (const int signal : {SIGINT, SIGTERM}) {
    const Child child = start(1'000'000);
    child.await_updates(3);
    const int status = child.end_with(signal);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal);
    EXPECT_GE(saved_iteration(), reached + 3);
    reached = saved_iteration();
  }
  EXPECT_TRUE(ends_as_unbroken({.iterations = reached + 4}));
}

TEST_F(ResumingAfterFork, AFullDiskLeavesTheLastSnapshot) {
  const Child child = start(2, [](const Progress& progress) {
    if (progress.now().iteration != 5) return;
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    const rlimit limit{8000, 8000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  });
  EXPECT_EQ(WEXITSTATUS(child.end_with(0)), 2);
  EXPECT_EQ(saved_iteration(), 4);
  EXPECT_TRUE(ends_as_unbroken({}));
}

}  // namespace
}  // namespace catena::test
