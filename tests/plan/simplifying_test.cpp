// The passes that leave less to do, each alone.

#include "plan/map_builder.h"
#include "plan/taped.h"

namespace catena::test {
namespace {

using plan::Task;

TEST(NormalizeMaps, GivesEveryArrayTheWholeShapeWithoutOnes) {
  const Array x = some({4, 1, 5});
  const Array row = some({5});
  Taped step([&] { return Arrays{sum(x * row, 0)}; });
  EXPECT_TRUE(step.survives({}));
  ASSERT_EQ(step.count<primitive::Map>(), 2);
  for (const Task& task : step.tape().tasks) {
    task.for_each_array([](const plan::Ref& ref) { EXPECT_EQ(ref.layout->shape, (Shape{4, 5})); });
  }
}

TEST(NormalizeMaps, TurnsAccumulationIntoAdditions) {
  const Variable x = variable(some({4, 5}));
  const Variable row = variable(some({5}));
  Taped step([&] {
    const Variables slopes = grad(sum(tanh(x * row) * sin(x * row) * row), {x, row});
    return Arrays{slopes[0].array(), slopes[1].array()};
  });
  EXPECT_TRUE(step.survives({}));
  EXPECT_TRUE(std::ranges::none_of(step.tape().tasks, plan::updates));
}

TEST(NormalizeMaps, AddsTwoOutputsToOneArray) {
  const Variable x = variable(some({5}));
  Taped step([&] {
    const Variable squared = x * x;
    return Arrays{grad(sum(squared * exp(x)), x).array()};
  });
  EXPECT_TRUE(step.survives({}));
}

TEST(NormalizeMaps, SumsNothingToZero) {
  const Array nothing = some({0, 3});
  Taped step([&] { return Arrays{sum(nothing * 2, 0)}; });
  EXPECT_TRUE(step.survives({}));
  EXPECT_EQ(step.size(), 1U);
}

TEST(RenameBuffers, WritesEachBufferOnceUnlessItIsChangedInPart) {
  const Array x = some({6});
  Taped step([&] {
    const Array whole = x * 2;
    whole += x;
    whole *= whole;
    const Array part = x * 3;
    part[slice(1)].fill(7);
    return Arrays{whole, part};
  });
  EXPECT_TRUE(step.survives({plan::rename_buffers}));
  const plan::Uses uses(step.tape());
  std::vector<int> writes;
  for (const Task& task : step.tape().tasks) writes.push_back(uses[task.output().buffer].writes);
  EXPECT_EQ(writes, (std::vector{1, 1, 1, 2, 2}));
}

TEST(FoldConstants, ComputesWhatNeedsNoInput) {
  const Array x = some({3, 3});
  Taped step([&] {
    return Arrays{matmul(x, exp(arange(9, float32).reshape({3, 3}) / 9) + array({1.F, 2.F, 3.F}))};
  });
  EXPECT_TRUE(step.survives({plan::fold_constants}));
  EXPECT_EQ(step.size(), 1U) << step.text();
}

TEST(FoldConstants, ReadsALargeFillAsANumberUntilItIsChanged) {
  const Array x = some({400, 400});
  Taped step([&] {
    const Array filled = full({400, 400}, 0.1);
    const Array before = x * filled;
    filled[0].fill(5);
    return Arrays{before, x * filled};
  });
  EXPECT_TRUE(step.survives({plan::fold_constants}));
  EXPECT_FALSE(step.tape().tasks[1].inputs[1].is_array());
  EXPECT_TRUE(step.tape().tasks[3].inputs[1].is_array());
}

TEST(FoldConstants, KeepsTheDtypeOfTheComputation) {
  const Array counts = array({1, 2, 3});
  Taped step([&] {
    return Arrays{map("test", program_of(Op::less), {counts, full({3}, 2.5)}, bool_)};
  });
  EXPECT_TRUE(step.survives({plan::fold_constants}));
  EXPECT_EQ(compute_dtype_of(step.tape().tasks.back()), float32);
}

TEST(FoldConstants, LeavesRandomNumbersAlone) {
  Taped step([&] { return Arrays{uniform({4}) + 1}; });
  EXPECT_TRUE(step.survives({plan::fold_constants}));
  EXPECT_EQ(step.count<primitive::Random>(), 1);
}

TEST(FoldViews, ReadsThroughCopies) {
  const Array x = some({4, 6});
  Taped step([&] {
    return Arrays{exp(x.T().copy()[{slice(1, 5), slice(0, 4, 2)}]), matmul(x, x.T().copy())};
  });
  EXPECT_TRUE(step.survives({plan::fold_views, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), 2U) << step.text();
}

TEST(FoldViews, KeepsACopyWhoseSourceChangesOrThatIsNoView) {
  const Array x = some({4, 6});
  Taped step(
      [&] {
        const Array flat = exp(x.T().reshape({24}));
        const Array old = x.copy();
        x *= 2;
        x += x.copy()[slice({}, {}, -1)];
        return Arrays{flat, old + x};
      },
      {x});
  const std::size_t before = step.size();
  EXPECT_TRUE(step.survives({plan::fold_views, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), before) << step.text();
}

TEST(DropDeadCode, KeepsResultsWritesDrawsAndChecks) {
  const Array x = some({5});
  const Array total = some({5});
  const Array ids = array({1, 2});
  Taped step(
      [&] {
        tanh(exp(x));
        uniform({3});
        x[ids];
        total += x;
        return Arrays{x * 2};
      },
      {total});
  EXPECT_TRUE(step.survives({plan::drop_dead_code}));
  EXPECT_EQ(step.count<primitive::Map>(), 2);
  EXPECT_EQ(step.size(), 4U);
}

TEST(DropDeadCode, DropsAnOutputWithTheInputsThatOnlyItNeeds) {
  const Variable a = variable(some({5}));
  const Variable b = variable(some({5}));
  const Array g = some({5});
  Taped step([&] { return Arrays{grad(a * b, {a, b}, {.grad_outputs = {g}})[0].array()}; });
  EXPECT_TRUE(step.survives({plan::drop_dead_code}));
  ASSERT_EQ(step.size(), 1U);
  EXPECT_EQ(step.tape().tasks[0].inputs.size(), 2U);
  EXPECT_EQ(step.tape().tasks[0].outputs.size(), 1U);
}

TEST(ShareCommonWork, ComputesEqualChainsOnce) {
  const Array x = some({4, 4});
  Taped step([&] { return Arrays{matmul(exp(x), x) + matmul(exp(x), x)}; });
  EXPECT_TRUE(step.survives({plan::share_common_work}));
  EXPECT_EQ(step.size(), 3U);
}

TEST(ShareCommonWork, TellsApartNumbersDrawsAndVersions) {
  const Array x = some({4});
  Taped step(
      [&] {
        const Array first = x * 2 + x * 3 + uniform({4}) * uniform({4});
        x += 1;
        return Arrays{first + x * 2};
      },
      {x});
  const std::size_t before = step.size();
  EXPECT_TRUE(step.survives({plan::share_common_work}));
  EXPECT_EQ(step.size(), before);
}

}  // namespace
}  // namespace catena::test
