#include <gmock/gmock.h>

#include <cmath>

#include "support/property.h"
#include "training/toy_run.h"

namespace catena::test {
namespace {

/// The iterations at which it fires, when each logs the next of the values.
std::vector<int> firings_for(const Trigger& trigger, const std::vector<double>& values,
                             const char* name = "score") {
  Progress progress;
  std::vector<int> fired;
  for (const double value : values) {
    progress.advance();
    progress.reported().add(name, value);
    progress.add_entry();
    if (trigger(progress)) fired.push_back(static_cast<int>(progress.now().iteration));
  }
  return fired;
}

TEST(Triggers, AnIntervalOfEpochsFiresAtTheBatchThatCrossesIt) {
  for_all(100, [] {
    const std::int64_t size = draw(1, 60);
    const std::int64_t batch = draw(1, 20);
    const std::int64_t tenths = draw(1, 30);
    const Trigger trigger = epochs(static_cast<double>(tenths) / 10);
    Progress progress;
    for (std::int64_t seen = batch; seen < 300; seen += batch) {
      progress.advance(static_cast<double>(seen) / static_cast<double>(size));
      const bool crosses = 10 * seen / (size * tenths) > 10 * (seen - batch) / (size * tenths);
      require(trigger(progress) == crosses, "after " + std::to_string(seen) + " examples");
    }
  });
}

TEST(Triggers, CountIterationsAndTime) {
  EXPECT_THAT(firings_for(iterations(3) || iterations(5), std::vector<double>(7)),
              testing::ElementsAre(3, 5, 6));
  Progress progress;
  progress.advance();
  EXPECT_NEAR((iterations(4) || iterations(2) || max_value("a")).share(progress).value_or(0), 0.5,
              1e-8);
  EXPECT_TRUE(seconds(progress.now().elapsed_time)(progress));
  EXPECT_FALSE(seconds(progress.now().elapsed_time * 2)(progress));
  EXPECT_REFUSED(epochs(1)(progress), ValueError, "epochs", "no iterator");
  EXPECT_REFUSED(iterations(0), ValueError, "iterations", "positive");
  EXPECT_REFUSED(seconds(NAN), ValueError, "seconds", "positive");
}

TEST(Triggers, FollowTheBestValue) {
  const std::vector<double> values{NAN, 2, 2, 3, NAN, 1, 2.5, 4};
  EXPECT_THAT(firings_for(max_value("score"), values), testing::ElementsAre(2, 4, 8));
  EXPECT_THAT(firings_for(min_value("score"), values), testing::ElementsAre(2, 6));
  EXPECT_THAT(firings_for(early_stopping("score"), values), testing::ElementsAre(5));
  EXPECT_THAT(firings_for(early_stopping("accuracy"), values, "accuracy"), testing::ElementsAre(7));
  EXPECT_THAT(
      firings_for(early_stopping("score", {.patience = 2, .min_delta = 0.5}), {3, 2.8, 2.6}),
      testing::ElementsAre(3));
  EXPECT_REFUSED(early_stopping("score", {.patience = 0}), ValueError, "early_stopping",
                 "patience");
}

TEST(Triggers, WarnOnceOfAMisspeltName) {
  testing::internal::CaptureStderr();
  firings_for(max_value("validation/main/acuracy"), {1, 2}, "validation/main/accuracy");
  firings_for(max_value("validation/main/accuracy"), {1, 2}, "main/accuracy");
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "catena: a trigger waits for \"validation/main/acuracy\", but the log has "
            "\"validation/main/accuracy\"\n");
}

}  // namespace
}  // namespace catena::test
