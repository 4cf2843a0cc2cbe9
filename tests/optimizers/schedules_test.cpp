#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

TEST(Schedule, HasItsValues) {
  namespace s = schedules;
  const std::vector<std::pair<s::Schedule, Values>> table{
      {0.5, {0.5, 0.5}},
      {s::Cosine(5, 3, 1), {5, 4, 2, 1, 1}},
      {s::Warmup(1, 2, s::Exponential(4, 0.5)), {1, 2.5, 4, 2, 1}},
      {s::Warmup(1, 0, 3), {3, 3}},
      {s::Linear({1, 0}, {1, 3}), {1, 1, 0.5, 0, 0}},
      {s::Linear({1, 0}, {1, 1}), {1, 1, 0}},
      {s::Exponential(8, 0.5, 3), {8, 4, 3, 3}},
      {s::Exponential(-1, 2, -3), {-1, -2, -3, -3}},
      {s::Step(8, 0.5, 2), {8, 8, 4, 4, 2}},
      {s::Multistep(8, 0.5, {1, 3}), {8, 4, 4, 2, 2}},
      {s::Polynomial(16, 2, 4, 0.5), {16, 9, 4, 1, 0.5, 0.5}},
      {s::Inverse(6, 1, 1, 1.75), {6, 3, 2, 1.75}},
  };
  for (const auto& [schedule, want] : table) {
    Values got;
    while (got.size() < want.size()) got.push_back(schedule(std::ssize(got)));
    EXPECT_TRUE(holds(constant(got, float64), want, 1e-15));
  }
  EXPECT_REFUSED(s::Cosine(1, 0), ValueError, "Cosine", "steps");
  EXPECT_REFUSED(s::Exponential(1, -1), ValueError, "Exponential", "-1");
  EXPECT_REFUSED(s::Step(kNan, 1, 1), ValueError, "Step", "init");
}

TEST(Schedule, DrivesAnOptimizerThroughOnePlan) {
  const ParameterLink p(zeros({}));
  SGD sgd(p);
  sgd.schedule(&SGDOptions::lr, [](std::int64_t t) { return t < 6 ? 1.0 * t : kNan; });
  const auto step = static_graph([&](const Variable& x) { return sgd.minimize(p() * x); });
  for (int t = 0; t < 6; ++t) step(ones({}));
  EXPECT_TRUE(holds(p.W, {-15}));
  EXPECT_EQ(sgd.hyperparam().lr, 5);
  EXPECT_EQ(step.statistics().recordings, 1);
  EXPECT_REFUSED(step(ones({})), ValueError, "SGD", "lr");
  EXPECT_EQ(sgd.t(), 6);
}

using MovingAverage = ScratchTest;

TEST_F(MovingAverage, FollowsItsDecayEagerlyAndInAPlan) {
  for (const bool is_static : {false, true}) {
    const Linear link(1, {.initialW = 0});
    SGD sgd(link, {.lr = 1});
    ExponentialMovingAverage average(link, {[](std::int64_t t) { return t / (t + 1.0); }});
    const auto step = [&](const Variable& x) {
      sgd.minimize(sum(link(x)));
      average.update();
    };
    const auto replayed = static_graph(step);
    for (int t = 0; t < 5; ++t) is_static ? replayed(ones({1, 1})) : step(ones({1, 1}));
    // That decay makes it the plain mean.
    EXPECT_TRUE(holds(average.average(link.W), {-3}, 1e-6));
    EXPECT_EQ(average.t(), 5);

    average.apply();
    EXPECT_TRUE(holds(link.W, {-3}, 1e-6));
    EXPECT_REFUSED(average.update(), ValueError, "ExponentialMovingAverage", "restore");
    EXPECT_REFUSED(average.apply(), ValueError, "apply");
    average.restore();
    EXPECT_TRUE(holds(link.W, {-5}));
    EXPECT_REFUSED(average.restore(), ValueError, "restore");
  }
}

TEST_F(MovingAverage, KeepsSmallChangesAndExtremeValues) {
  Link link;
  const Parameter half = link.add("half", Parameter(1, {}, float16));
  const Parameter extreme = link.add("extreme", Parameter(constant({3e38, kInf, 1})));
  ExponentialMovingAverage average(link, {.decay = 0.9999});
  average.update();
  half.array().fill(2);
  extreme.array().assign(constant({-3e38, kInf, kNan}));
  average.update();
  EXPECT_TRUE(holds(average.average(half), {1.0001}, 1e-7));
  EXPECT_TRUE(holds(average.average(extreme), {2.9994e38, kInf, kNan}, 1e-6));
}

TEST_F(MovingAverage, ItsFileResumesItAndFitsTheLink) {
  BatchNormalization link(1);
  ExponentialMovingAverage average(link, {.decay = 0.5});
  average.update();
  link.gamma.array().fill(3);
  average.update();
  save(path(), average);

  ExponentialMovingAverage resumed(link, {.decay = 0.5});
  load(path(), resumed);
  resumed.update();
  EXPECT_TRUE(holds(resumed.average(link.gamma), {2.5}));
  EXPECT_EQ(resumed.t(), 3);
  load(path(), link);
  EXPECT_TRUE(holds(link.gamma, {2}));
}

}  // namespace
}  // namespace catena::test
