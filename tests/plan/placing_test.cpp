// The passes that decide where and in which order things lie, each alone.

#include "plan/leases.h"
#include "plan/taped.h"
#include "plan/through.h"
#include "support/property.h"

namespace catena::test {
namespace {

constexpr std::int64_t kAnyBytes = INT32_MAX;

Taped::Pass packing(std::int64_t bytes) {
  return [bytes](plan::Tape& tape) { plan::pack_weights(tape, bytes); };
}

Taped::Pass splitting(int threads, std::int64_t bytes = kAnyBytes) {
  return [=](plan::Tape& tape) { plan::split_rows(tape, threads, bytes); };
}

TEST(PackWeights, TransposesAWeightOnceForEachOfItsValues) {
  const Array x = some({2, 20});
  const Array w = some({20, 20});
  const auto step = [&] {
    Array h = x;
    for (int t = 0; t < 6; ++t) {
      h = matmul(h, w, {.transb = true});
      if (t == 2) w *= 0.25;
    }
    return Arrays{h};
  };
  Taped packed(step, {w});
  EXPECT_TRUE(packed.survives({packing(kAnyBytes)}));
  EXPECT_EQ(packed.count<primitive::Map>(), 1 + 2) << packed.text();
  for (const plan::Task& task : packed.tape().tasks) {
    if (const auto* gemm = task.as<primitive::Gemm>()) {
      EXPECT_FALSE(gemm->transpose_b);
    }
  }
  Taped cramped(step, {w});
  EXPECT_TRUE(cramped.survives({packing(1000)}));
  EXPECT_EQ(cramped.count<primitive::Map>(), 1);
}

TEST(SplitRows, RunsALayeredModelAndItsGradientsAChunkAtATime) {
  const Variable w = variable(some({24, 24}) / 4);
  const Variable b = variable(some({24}));
  // The rows do not divide evenly.
  const Array x = some({509, 24});
  const auto step = [&] {
    const Variable y = softmax(tanh(linear(tanh(linear(x, w, b)), w, b)));
    const Variables slopes = grad(sum(y * y), {w, b});
    return Arrays{slopes[0].array(), slopes[1].array()};
  };
  Taped whole(step);
  EXPECT_TRUE(whole.survives({plan::rename_buffers, plan::fold_constants}));
  for (const int threads : {1, 3}) {
    Taped split(step);
    EXPECT_TRUE(split.survives({plan::rename_buffers, plan::fold_constants, splitting(threads)}));
    ASSERT_EQ(split.tape().regions.size(), 1U) << split.text();
    EXPECT_EQ(split.tape().regions[0].threads, threads);
    if (threads == 1) {
      EXPECT_LT(plan_arena(split.tape()).bytes(), plan_arena(whole.tape()).bytes());
    }
  }
}

TEST(SplitRows, EndsARegionWhereRowsMeet) {
  const Array x = some({200, 200});
  const auto regions_of = [&](const std::function<Array(const Array&)>& middle) {
    Taped step([&] { return Arrays{exp(tanh(middle(tanh(exp(x)))))}; });
    EXPECT_TRUE(step.survives({splitting(2)}));
    return step.tape().regions.size();
  };
  EXPECT_EQ(regions_of([](const Array& v) { return cumsum(v, 1); }), 1U);
  EXPECT_EQ(regions_of([](const Array& v) { return sort(v, 1); }), 1U);
  EXPECT_EQ(regions_of([](const Array& v) { return cumsum(v, 0); }), 2U);
  EXPECT_EQ(regions_of([](const Array& v) { return v.T().copy(); }), 2U);
  EXPECT_EQ(regions_of([](const Array& v) { return v[slice({}, {}, -1)]; }), 2U);
  EXPECT_EQ(regions_of([](const Array& v) { return v - v[0]; }), 2U);
  EXPECT_EQ(regions_of([](const Array& v) { return v - sum(v, 0) / 200; }), 2U);
}

TEST(PlanArena, ReusesMemoryAndWorksInPlace) {
  const Array x = some({16, 16});
  Taped maps([&] { return Arrays{exp(tanh(exp(tanh(x))))}; });
  EXPECT_TRUE(maps.survives({}));
  EXPECT_EQ(plan_arena(maps.tape()).bytes(), 1024);
  Taped products([&] { return Arrays{matmul(matmul(matmul(matmul(x, x), x), x), x)}; });
  EXPECT_TRUE(products.survives({}));
  EXPECT_EQ(plan_arena(products.tape()).bytes(), 2048);
}

TEST(PlaceLeases, NeverOverlapsTwoThatAreNeededTogether) {
  for_all(200, [] {
    std::vector<plan::Lease> leases(draw(1, 60));
    for (plan::Lease& lease : leases) {
      lease.first = draw_below(300);
      lease.last = lease.first + draw_below(draw_bool() ? 5 : 300);
      lease.bytes = 64 * draw(1, 20);
    }
    const std::int64_t size = place_leases(leases);
    for (const plan::Lease& a : leases) {
      require(a.offset >= 0 && a.offset + a.bytes <= size, "a lease is outside the arena");
      for (const plan::Lease& b : leases) {
        require(&a == &b || a.last < b.first || b.last < a.first ||
                    a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset,
                "two leases overlap");
      }
    }
  });
}

TEST(PlaceLeases, WastesNothingOnAStack) {
  std::vector<plan::Lease> leases;
  leases.reserve(500);
  for (std::int32_t depth = 0; depth < 500; ++depth)
    leases.push_back({depth, 1000 - depth, 64 * (1 + depth % 2)});
  EXPECT_EQ(place_leases(leases), 250 * (64 + 128));
}

TEST(SeenThrough, FindsTheSameElementsOrNone) {
  int found = 0;
  for_all(400, [&] {
    const Shape shape = draw_small_shape(1);
    const Array source = draw_operand(shape, int32, 0, 1000);
    if (source.size() == 0) return;
    const Array made = allocate_like(view_of(source), int32);
    made.assign(source);
    Array view = restride(made, {made.size()}, {1});
    if (draw_bool()) view = made;
    view = view[slice(draw_below(view.shape()[0]), {}, draw_from(std::array{1, 2, -1}))].T();

    plan::Layouts layouts;
    const auto ref_of = [&](const Array& array, const Array& origin) {
      return plan::Ref{0, view_of(array).data - view_of(origin).data, layouts.of(view_of(array))};
    };
    const auto seen =
        seen_through(layouts, ref_of(view, made), ref_of(made, made), ref_of(source, source));
    if (!seen) return;
    ++found;
    require(matches(restride(source, seen->layout->shape, seen->layout->strides, seen->offset / 4),
                    view));
  });
  EXPECT_GT(found, 100);
}

}  // namespace
}  // namespace catena::test
