// Arguments, results, the cache of plans, and the ways to look at one.

#include <thread>

#include "static_graph/models.h"

namespace catena::test {
namespace {

using testing::HasSubstr;

TEST(Calls, TheFunctionRunsOnlyToBeRecorded) {
  int runs = 0;
  const auto step = static_graph([&](const Array& x) {
    ++runs;
    return x * 2 + 1;
  });
  for (int call = 0; call < 5; ++call)
    EXPECT_TRUE(holds(step(full({2}, call)), {2.0 * call + 1, 2.0 * call + 1}));
  EXPECT_EQ(runs, 2);
  const StaticGraphStatistics statistics = step.statistics();
  EXPECT_EQ(statistics.calls, 5);
  EXPECT_EQ(statistics.recordings, 1);
  EXPECT_EQ(statistics.launches, 2);
  EXPECT_EQ(statistics.tasks, 1);
}

struct Nested {
  Array first;
  std::vector<Variable> rest;
  auto fields() { return std::tie(first, rest); }
};

TEST(Calls, TakeAndGiveNestsOfArraysAndNumbers) {
  const auto step = static_graph(
      [](const Nested& pair, const std::tuple<int, Array>& more, const std::string& name) {
        const auto& [count, absent] = more;
        return std::tuple(Nested{pair.first * count, {pair.rest[1], Variable()}}, absent.defined(),
                          name + "!", 0.5);
      });
  for (int count = 1; count < 3; ++count) {
    const auto [pair, is_defined, name, half] =
        step({ones({2}), {zeros({}), full({1}, count)}}, {count, Array()}, "a");
    EXPECT_TRUE(matches(pair.first, full({2}, count)));
    ASSERT_EQ(pair.rest.size(), 2U);
    EXPECT_TRUE(matches(pair.rest[0], full({1}, count)));
    EXPECT_FALSE(pair.rest[1].defined() || is_defined);
    EXPECT_EQ(name, "a!");
    EXPECT_EQ(half, 0.5);
  }
}

TEST(Calls, ANumberIsDataForAnArrayAndAKeyForANumber) {
  const auto by_data =
      static_graph([](const Variable& x, const Array& factor) { return x * factor; });
  const auto by_key = static_graph([](const Variable& x, double factor) { return x * factor; });
  for (const double factor : {0.5, 2.0, 3.0, 0.5}) {
    EXPECT_TRUE(holds(by_data(ones({1}), factor), {factor}));
    EXPECT_TRUE(holds(by_key(ones({1}), factor), {factor}));
  }
  EXPECT_EQ(by_data.statistics().recordings, 1);
  EXPECT_EQ(by_key.statistics().recordings, 3);
}

TEST(Calls, ResultsAreConstantsThatNoLaterCallChanges) {
  const Array counter = zeros({2});
  const Variable w = variable(ones({2}));
  const auto step = static_graph([&](const Array& x) {
    counter += 1;
    const Variable y = w * counter;
    return Variables{y, y[1], counter, x, array({4.F, 5.F})};
  });
  const Array x = ones({2});
  const Variables first = step(x);
  first[4].array().fill(0);
  x.fill(9);
  const Variables second = step(x);
  const std::vector<Values> want{{1, 1}, {1}, {1, 1}, {1, 1}, {0, 0},
                                 {2, 2}, {2}, {2, 2}, {9, 9}, {4, 5}};
  for (std::size_t index = 0; index < 5; ++index) {
    EXPECT_TRUE(holds(first[index], want[index]));
    EXPECT_TRUE(holds(second[index], want[5 + index]));
    EXPECT_FALSE(first[index].requires_grad());
  }
}

TEST(Calls, AnArgumentIsNotMistakenForTheCapturedArrayThatItCameFrom) {
  const Array data = arange(6, float32).reshape({3, 2});
  const auto step = static_graph([&](const Array& row) { return row + data[0]; });
  for (int row = 0; row < 3; ++row) EXPECT_TRUE(matches(step(data[row]), data[row] + data[0]));
  EXPECT_EQ(step.statistics().recordings, 1);
}

TEST(Calls, ALeafGetsItsGradient) {
  const auto step = static_graph([](const Variable& x) { sum(x * x).backward(); });
  for (const double value : {1.0, 3.0}) {
    const Variable x = variable(full({1}, value));
    step(x);
    EXPECT_TRUE(holds(x.grad(), {2 * value}));
    step(x);
    EXPECT_TRUE(holds(x.grad(), {4 * value}));
  }
}

TEST(Calls, AStepInsideAStepIsPartOfIt) {
  const auto inner = static_graph([](const Variable& x) { return x * x; });
  const auto outer = static_graph([&](const Array& given) {
    const Variable x = variable(given);
    return grad(sum(inner(x)), x);
  });
  EXPECT_TRUE(holds(outer(full({1}, 3)), {6}));
  EXPECT_EQ(inner.statistics().recordings, 0);
}

TEST(Calls, EmptyArraysAndEmptyStepsWork) {
  const auto step = static_graph([](const Array& x) { return std::pair(exp(x), sum(x, 0)); });
  for (int call = 0; call < 2; ++call) {
    const auto [each, total] = step(zeros({0, 2}));
    EXPECT_EQ(each.shape(), (Shape{0, 2}));
    EXPECT_TRUE(holds(total, {0, 0}));
  }
  const auto idle = static_graph([] {});
  idle();
  EXPECT_EQ(idle.statistics().tasks, 0);
}

TEST(Cache, HasAPlanForEachShapeDtypeLayoutAndMode) {
  const auto step = static_graph([](const Variable& x) { return config().train ? x + 1 : x - 1; });
  const Array x = uniform({2, 2});
  for (int round = 0; round < 2; ++round) {
    for (const Array& each : {x, x[0], x.T(), x.astype(float64)})
      EXPECT_TRUE(matches(step(each), each + 1));
    const auto testing = using_config(&Config::train, false);
    EXPECT_TRUE(matches(step(x), x - 1));
  }
  EXPECT_EQ(step.statistics().recordings, 5);
  step.reset();
  EXPECT_EQ(step.statistics().plans, 0);
}

TEST(Cache, HasAPlanForEachWayInWhichWrittenArraysOverlap) {
  const auto story = [](Mode mode) {
    const auto step = mode([](const Array& a, const Array& b) {
      a += b;
      return b * 2;
    });
    Arrays seen;
    for (const int start : {3, 0, 1, 0, 3, 1}) {
      const Array data = uniform({6});
      seen.insert(seen.end(), {step(data[slice(0, 3)], data[slice(start, start + 3)]), data});
    }
    return seen;
  };
  EXPECT_TRUE(agrees_with_eager(story, 0));
}

TEST(Cache, IsBoundedAndWarnsOnceWhenItKeepsRecording) {
  const auto step = static_graph([](const Array& x) { return x + 1; }, {.max_plans = 2});
  testing::internal::CaptureStderr();
  for (const int size : {1, 2, 1, 3, 1}) step(zeros({size}));
  EXPECT_EQ(step.statistics().recordings, 3);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  testing::internal::CaptureStderr();
  for (int size = 4; size < 30; ++size) step(zeros({size}));
  const std::string warning = testing::internal::GetCapturedStderr();
  EXPECT_THAT(warning, HasSubstr("max_plans"));
  EXPECT_EQ(std::ranges::count(warning, '\n'), 1);
  EXPECT_EQ(step.statistics().plans, 2);
}

TEST(Cache, RefusesBadOptions) {
  EXPECT_REFUSED(static_graph([] {}, {.max_plans = 0}), ValueError, "static_graph", "max_plans");
  EXPECT_REFUSED(static_graph([] {}, {.tolerance = -1}), ValueError, "static_graph", "tolerance");
  EXPECT_REFUSED(static_graph(std::function<void()>()), ValueError, "static_graph", "empty");
}

TEST(Inspection, APlanPrintsItsTasks) {
  const auto step = static_graph([](const Array& x) { return sum(tanh(matmul(x, x)) * 2); });
  EXPECT_EQ(step.plan(), "");
  step(zeros({3, 3}));
  for (const char* part : {"4 launches became 2 tasks", "gemm(x0, x0)", "sum r",
                           "map[tanh multiply]", "(3, 3)", "# matmul"}) {
    EXPECT_THAT(step.plan(), HasSubstr(part));
  }
}

TEST(Inspection, TheProfilerSeesAReplayByFunction) {
  const auto step = static_graph([](const Array& x) { return tanh(matmul(x, x)); });
  const Array x = zeros({4, 4});
  const Profiler profiler;
  step(x);
  step(x);
  ASSERT_EQ(profiler.rows().size(), 2U);
  for (const auto& row : profiler.rows()) {
    EXPECT_EQ(row.calls, 2);
    EXPECT_EQ(row.bytes, 2 * 64 * (row.function == "matmul" ? 3 : 2)) << row.function;
  }
}

TEST(Inspection, DebugModeRunsTheFunctionItself) {
  const auto step = static_graph([](const Variable& x) { return log(x); });
  const auto debugging = using_config(&Config::debug, true);
  EXPECT_TRUE(holds(step(ones({1})), {0}));
  EXPECT_REFUSED(step(-ones({1})), NanError, "log");
}

TEST(ThreadsAndSteps, ShareAStepOrTheArraysThatStepsRead) {
  const Linear layer(4, 4);
  const auto infer = [&](const Array& x) { return layer(x); };
  const auto shared = static_graph(infer);
  std::array<std::jthread, 3> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const auto own = static_graph(infer);
      for (int call = 0; call < 20; ++call) {
        const Array x = uniform({1 + call % 3, 4});
        EXPECT_TRUE(matches(shared(x), own(x)));
        EXPECT_TRUE(matches(own(x), layer(x), 1e-5, 1e-5));
      }
    });
  }
}

}  // namespace
}  // namespace catena::test
