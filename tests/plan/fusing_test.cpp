// The passes that make one task of several, each alone.

#include "plan/map_builder.h"
#include "plan/taped.h"
#include "support/work.h"

namespace catena::test {
namespace {

TEST(FuseMaps, JoinsARunWithItsBroadcastsAndSums) {
  const Array x = some({6, 20});
  const Array row = some({20});
  const Array column = some({6, 1});
  Taped step([&] {
    const Array y = tanh(x * row + column) * exp(x);
    return Arrays{sum(y, 0), sum(y * y, 1)};
  });
  EXPECT_TRUE(step.survives({plan::fuse_maps}));
  ASSERT_EQ(step.size(), 1U) << step.text();
  EXPECT_EQ(step.tape().tasks[0].inputs.size(), 3U);
  EXPECT_EQ(step.tape().tasks[0].outputs.size(), 2U);
}

TEST(FuseMaps, StopsAtASumAShiftAndARounding) {
  const Array x = some({6, 6});
  const auto tasks_of = [](const std::function<Array()>& function) {
    Taped step([&] { return Arrays{function()}; });
    EXPECT_TRUE(step.survives({plan::fuse_maps}));
    return step.size();
  };
  EXPECT_EQ(tasks_of([&] { return x - sum(x, 0); }), 2U);
  EXPECT_EQ(tasks_of([&] { return x + exp(x).T(); }), 2U);
  EXPECT_EQ(tasks_of([&] { return (x * 100).astype(int32).astype(float32); }), 2U);
  EXPECT_EQ(tasks_of([&] { return (x > 0).astype(float32) * x; }), 1U);
}

TEST(FuseMaps, KeepsTheOrderOfWritesInPlace) {
  const Array a = some({40});
  const Array b = some({40});
  Taped step(
      [&] {
        const Array old = a.copy();
        a.assign(b);
        b.assign(old);
        a *= b;
        b[slice(1)] += a[slice(0, 39)];
        return Arrays{a + b};
      },
      {a, b});
  EXPECT_TRUE(step.survives({plan::fuse_maps}));
}

TEST(FuseMaps, CutsALongChainIntoPiecesThatBackEndsTake) {
  const Array x = some({16});
  Taped step([&] {
    Array y = x;
    for (int i = 0; i < 200; ++i) y = tanh(y + i * 0.01);
    return Arrays{y};
  });
  EXPECT_TRUE(step.survives({plan::fuse_maps}));
  EXPECT_LE(step.size(), 10U);
  for (const plan::Task& task : step.tape().tasks)
    EXPECT_LE(task.inputs.size(), plan::MapBuilder::kMostInputs);
}

TEST(FuseBroadcasts, ComputesASmallProducerInsideItsReader) {
  const Array x = some({4, 8});
  const Array column = some({4, 1});
  Taped step([&] { return Arrays{x * (1 - column), x.T() + exp(x).T(), x[0] + tanh(x)[3]}; });
  EXPECT_TRUE(step.survives({plan::fuse_broadcasts, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), 3U) << step.text();
}

TEST(FuseBroadcasts, DoesNotRepeatMuchWork) {
  const Array x = some({64, 64});
  const Array column = some({64, 1});
  Taped step([&] { return Arrays{x * exp(column)}; });
  EXPECT_TRUE(step.survives({plan::fuse_broadcasts, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), 2U);
}

TEST(FuseReductions, ComputesAMapInsideEachKind) {
  const Array x = some({6, 20});
  const Array row = some({20});
  Taped step([&] {
    return Arrays{mean(1 - x), max(x * row, 0), min(exp(x).T(), 1), prod(x + row, 1),
                  mean(square(row)[slice(0, 1)], 0)};
  });
  EXPECT_TRUE(step.survives({plan::fuse_reductions, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), 5U) << step.text();
  EXPECT_EQ(step.count<primitive::Reduce>(), 5);
}

TEST(FuseReductions, LeavesAMeanOfFloat64ThatCouldOverflow) {
  const Array huge = full({4}, 1e308, float64);
  Taped step([&] { return Arrays{mean(huge * 1.5)}; });
  EXPECT_TRUE(step.survives({plan::fuse_reductions, plan::drop_dead_code}));
  EXPECT_EQ(step.size(), 2U);
}

TEST(RecomputeCheapValues, KeepsNoCheapValueForADistantReader) {
  const Array x = some({200, 200});
  const Array small = some({3, 3});
  const auto arena_of = [&](const std::function<Array(const Array&)>& function) {
    Taped step([&] {
      const Array early = function(x);
      Array other = small;
      for (int i = 0; i < 5; ++i) other = matmul(other, small);
      return Arrays{other, early * x};
    });
    EXPECT_TRUE(step.survives({plan::recompute_cheap_values, plan::drop_dead_code}));
    return plan::plan_arena(step.tape()).bytes();
  };
  EXPECT_LT(arena_of([](const Array& v) { return v + 1; }), 1000);
  EXPECT_GE(arena_of([](const Array& v) { return tanh(v); }), 4 * x.size());
}

TEST(JoinProducts, TakesTheTermsOfAGradientTogether) {
  const Variable w = variable(some({12, 12}));
  const Array x = some({20, 12});
  Taped step([&] {
    Variable h = x;
    for (int t = 0; t < 5; ++t) h = tanh(linear(h, w));
    return Arrays{grad(sum(h), w).array()};
  });
  const std::int64_t before = step.count<primitive::Gemm>();
  EXPECT_TRUE(step.survives({plan::rename_buffers, plan::join_products}));
  EXPECT_EQ(step.count<primitive::Gemm>(), before - 4) << step.text();
}

TEST(JoinProducts, TakesIndependentRowsOverOneWeightTogether) {
  const Array xs = some({5, 3, 8});
  const Array in = some({8, 6});
  const Array back = some({6, 6});
  const Array out = some({6, 2});
  Taped step([&] {
    Array h = zeros({3, 6});
    Arrays ys;
    for (int t = 0; t < 5; ++t) {
      h = tanh(matmul(xs[t], in) + matmul(h, back));
      ys.push_back(matmul(h, out));
    }
    return Arrays{stack_arrays(ys)};
  });
  EXPECT_TRUE(step.survives({plan::join_products}));
  // The recurrence cannot be joined. The inputs go ahead of it, and the outputs wait.
  EXPECT_EQ(step.count<primitive::Gemm>(), 1 + 5 + 1) << step.text();
}

TEST(JoinProducts, DoesNotReachAcrossAChangeOfTheWeight) {
  const Array x = some({3, 4});
  const Array w = some({4, 4});
  Taped step(
      [&] {
        const Array first = matmul(x, w);
        w *= 2;
        return Arrays{first + matmul(x, w)};
      },
      {w});
  EXPECT_TRUE(step.survives({plan::join_products}));
  EXPECT_EQ(step.count<primitive::Gemm>(), 2);
}

TEST(FuseProductEnds, AddsARowOrAnotherProductInside) {
  const Array x = some({5, 4});
  const Array w = some({4, 7});
  const Array row = some({7});
  Taped step([&] { return Arrays{exp(matmul(x, w) + row), exp(matmul(x, w) + matmul(x * 2, w))}; });
  const std::size_t before = step.size();
  EXPECT_TRUE(step.survives({plan::fuse_product_ends}));
  EXPECT_EQ(step.size(), before - 2) << step.text();
}

TEST(FuseProductEnds, RunsTheNextMapOnEachBlockOfALargeProduct) {
  const Array x = some({32, 800});
  const Array g = some({32, 200});
  const Array w = some({800, 200});
  const Array row = some({200});
  for (const int threads : {1, 2}) {
    const ThreadCount count(threads);
    Taped step(
        [&] {
          w -= matmul(x.T(), g) * row;
          return Arrays{};
        },
        {w});
    EXPECT_TRUE(step.survives({plan::fuse_maps, plan::fuse_product_ends}));
    EXPECT_TRUE(step.tape().tasks.back().ends_product) << step.text();
  }
}

TEST(FuseProductEnds, WaitsForAProductWhoseFactorTheMapChanges) {
  const Array w = some({400, 400});
  Taped step(
      [&] {
        w -= matmul(w, w);
        return Arrays{};
      },
      {w});
  EXPECT_TRUE(step.survives({plan::fuse_product_ends}));
  EXPECT_FALSE(step.tape().tasks.back().ends_product);
}

}  // namespace
}  // namespace catena::test
