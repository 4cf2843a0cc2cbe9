#include <fmt/core.h>
#include <gmock/gmock.h>

#include "distributed/launch.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

using testing::HasSubstr;

struct JobsWithMishaps : ScratchTest {
  Finished job(const std::string& out, const char* mishap = "", int ranks = 3) const {
    return mpirun(ranks,
                  fmt::format("{}/distributed_job {} {}", CATENA_BIN_DIR, path(out), mishap));
  }

  void expect_failure(const char* mishap, const char* message, int ranks = 3) const {
    const auto [status, output] = job("broken", mishap, ranks);
    EXPECT_THAT(status, testing::AllOf(testing::Ne(0), testing::Ne(124))) << output;
    EXPECT_THAT(output, HasSubstr(message));
  }

  void expect_the_end_of_an_unbroken_run(int resumed_at) const {
    const auto [status, output] = job("broken");
    EXPECT_EQ(status, 0) << output;
    EXPECT_THAT(output, HasSubstr(fmt::format("snapshot_iter_{}.npz", resumed_at)));
    EXPECT_EQ(job("whole").status, 0);
    for (int rank = 0; rank < 3; ++rank) {
      const std::string name = fmt::format("/weights_{}.safetensors", rank);
      EXPECT_FALSE(bytes_of(path("whole" + name)).empty());
      EXPECT_TRUE(bytes_of(path("broken" + name)) == bytes_of(path("whole" + name))) << rank;
    }
  }
};

TEST_F(JobsWithMishaps, EachEndsTheJobWithAMessageAndResumingGivesTheSameBits) {
  expect_failure("throw 4", "the disk is on fire");
  expect_failure("stray 7", "barrier");
  expect_failure("kill 8", "signal 9");
  expect_failure("return 11", "rank 2 has ended");
  expect_failure("terminate 13", "stopped at iteration 14");
  expect_the_end_of_an_unbroken_run(14);
}

TEST_F(JobsWithMishaps, ASignalLeavesEveryRankTimeToFinish) {
  expect_failure("terminate 2", "the report is written", 2);
}

TEST_F(JobsWithMishaps, ResumingTakesTheNewestSnapshotThatAllRanksCompleted) {
  expect_failure("kill 13", "signal 9");
  std::filesystem::remove(path("broken/rank_1/snapshot_iter_12.npz"));
  std::filesystem::resize_file(path("broken/rank_2/snapshot_iter_9.npz"), 100);
  expect_failure("", "on 3 ranks, and this has 2", 2);
  expect_failure("", "on 3 ranks, and this has 1", 1);
  expect_the_end_of_an_unbroken_run(6);
}

}  // namespace
}  // namespace catena::test
