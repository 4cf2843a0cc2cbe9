#include "catena/functions/rearranging.h"

#include "catena/core/runtime.h"
#include "catena/functions/indexing.h"
#include "support/functions.h"

namespace catena::test {
namespace {

TEST(Pad, AgreesWithNumPyInEveryMode) {
  struct Border {
    PadMode mode;
    PadOptions options;
    Values before, after;
  };
  const Variable x = constant({1, 5, 2, 4});
  for (const auto& [mode, options, before, after] : std::vector<Border>{
           {PadMode::constant, {.constant_values = 7}, Values(8, 7), {7, 7}},
           {PadMode::edge, {}, Values(8, 1), {4, 4}},
           {PadMode::reflect, {}, {2, 5, 1, 5, 2, 4, 2, 5}, {2, 5}},
           {PadMode::symmetric, {}, {1, 5, 2, 4, 4, 2, 5, 1}, {4, 2}},
           {PadMode::wrap, {}, {1, 5, 2, 4, 1, 5, 2, 4}, {1, 5}},
           {PadMode::reflect, {.odd = true}, {-6, -9, -5, -1, -4, -2, 0, -3}, {6, 3}},
           {PadMode::symmetric, {.odd = true}, {-5, -1, -4, -2, -2, 0, -3, 1}, {4, 6}},
           {PadMode::linear_ramp, {.end_values = 9}, {9, 8, 7, 6, 5, 4, 3, 2}, {6.5, 9}},
           {PadMode::maximum, {}, Values(8, 5), {5, 5}},
           {PadMode::minimum, {.stat_length = 2}, Values(8, 1), {2, 2}},
           {PadMode::mean, {.stat_length = 2}, Values(8, 3), {3, 3}},
           {PadMode::median, {}, Values(8, 3), {3, 3}},
           {PadMode::median, {.stat_length = 3}, Values(8, 2), {4, 4}}}) {
    EXPECT_TRUE(
        matches(pad(x, {{8, 2}}, mode, options), hstack({constant(before), x, constant(after)})))
        << static_cast<int>(mode);
  }
  EXPECT_TRUE(holds(pad(constant({2, 2}, {1, 2, 3, 8}), 1, PadMode::mean)[0], {3.5, 2, 5, 3.5}));
}

TEST(Pad, HandlesTiesNaNAndShortAxes) {  // hard cases 3, 4 and 11
  const Variable tied = leaf({7, 7});
  EXPECT_TRUE(has_gradient(pad(tied, 1, PadMode::maximum), tied, {3, 1}));
  for (const PadMode mode : {PadMode::minimum, PadMode::median}) {
    EXPECT_TRUE(holds(pad(constant({1, kNan, 2}), 1, mode)[0], {kNan}));
  }
  EXPECT_TRUE(holds(pad(array({4}), 2, PadMode::reflect), Values(5, 4)));
  EXPECT_TRUE(holds(pad(zeros({0}), 1), {0, 0}));
  EXPECT_TRUE(is_like(pad(ones({}), 1), {}, float32));
  EXPECT_REFUSED(pad(zeros({0}), 1, PadMode::edge), ShapeError, "pad", "empty");
  EXPECT_REFUSED(pad(tied, -1), ValueError, "pad", "-1");
  EXPECT_REFUSED(pad(tied, {{1, 1}, {1, 1}}), ShapeError, "pad");
  EXPECT_REFUSED(pad(tied, 1, PadMode::mean, {.stat_length = 0}), ValueError, "pad");
}

TEST(Rearranging, MovesElementsAsNumPyDoes) {
  const Variable x = arange(6).reshape({2, 3});
  EXPECT_TRUE(holds(roll(x, 1), {5, 0, 1, 2, 3, 4}));
  EXPECT_TRUE(holds(roll(x, -4, 1), {1, 2, 0, 4, 5, 3}));
  EXPECT_TRUE(matches(roll(x, 2, 0), x));
  EXPECT_TRUE(holds(flip(x, all_axes), {5, 4, 3, 2, 1, 0}));
  EXPECT_TRUE(holds(as_strided(transpose(x), {2, 2}, {-1, 2}, 1), {3, 4, 0, 1}));
  EXPECT_TRUE(is_like(vstack({array(1), array(2)}), {2, 1}, int32));
  EXPECT_TRUE(is_like(tile(array(1), {2, 3}), {2, 3}, int32));
  EXPECT_TRUE(transpose_sequence({}).empty());
  EXPECT_FALSE(copy(x).array().shares_storage(x.array()));
  EXPECT_TRUE(copy(x, x.device()).array().shares_storage(x.array()));
}

TEST(Rearranging, RefusesWhatDoesNotFit) {
  const Variable x = ones({2, 3});
  EXPECT_REFUSED(as_strided(x, {2}, {6}), ShapeError, "as_strided", "6 elements");
  EXPECT_REFUSED(as_strided(x, {2}, {-1}), ShapeError, "as_strided");
  EXPECT_REFUSED(as_strided(x, {3}, {INT64_MIN}), ShapeError, "as_strided");
  EXPECT_REFUSED(moveaxis(x, {0, 1}, 0), AxisError, "moveaxis");
  EXPECT_REFUSED(fliplr(x[0]), AxisError, "fliplr");
  EXPECT_REFUSED(hstack({x, x[0]}), ShapeError, "hstack");
  EXPECT_REFUSED(space2depth(ones({1, 1, 2, 3}), 2), ShapeError, "space2depth");
  EXPECT_REFUSED(depth2space(ones({1, 1, 2, 3}), 0), ValueError, "depth2space");
  EXPECT_REFUSED(repeat(x, {1, 2}, 1), ShapeError, "repeat");
  EXPECT_REFUSED(pad_sequence({x, x[0]}), ShapeError, "pad_sequence");
}

TEST(TopK, IsTheStartOfAStableSort) {  // hard cases 3 and 4
  seed(1);
  const Array x = normal({1003, 2}).astype(int32).astype(float32);
  x[{1002, 0}].fill(9);
  x[{500, 1}].fill(kNan);
  for (const auto& [k, largest] : {std::pair(0, true), {7, true}, {40, true}, {7, false}}) {
    const auto [values, indices] = top_k(x, k, {.axis = 0, .largest = largest});
    EXPECT_TRUE(same_bits(indices, argsort(x, 0, {.descending = largest})[slice(0, k)])) << k;
    EXPECT_TRUE(same_bits(values, sort(x, 0, {.descending = largest})[slice(0, k)])) << k;
  }
  EXPECT_REFUSED(top_k(x, 3), ShapeError, "top_k", "3");
}

TEST(PickingAndPlacing, HandlesRepeatedIndices) {  // hard case 10
  const Variable a = leaf({1, 2, 3});
  const Variable b = leaf({10, 20, 30});
  const Array indices = array({2, 0, -1});
  EXPECT_TRUE(holds(scatter_add(a, {indices}, b), {21, 2, 43}));
  const Variable assigned = scatter_assign(a, {indices}, b);
  EXPECT_TRUE(holds(assigned, {20, 2, 30}));
  EXPECT_TRUE(has_gradient(assigned, a, {0, 1, 0}));
  EXPECT_TRUE(has_gradient(assigned, b, {0, 1, 1}));
  EXPECT_TRUE(has_gradient(take(a, indices, 0), a, {1, 0, 2}));
  EXPECT_TRUE(holds(one_hot(array({2, 0}), 3), {0, 0, 1, 1, 0, 0}));
  EXPECT_TRUE(is_like(one_hot(array(1), 2, bool_), {2}, bool_));
  const auto debug = using_config(&Config::debug, true);
  EXPECT_REFUSED(permutate(a, array({0, 0, 1})), ValueError, "permutate", "repeat");
}

TEST(PickingAndPlacing, RefusesBadIndices) {  // hard case 10
  const Variable x = ones({2, 2});
  const auto finish = [](const Variable& /*result*/) { synchronize(); };
  for (const Array& bad : {array({0, 2}), array({0, -1})}) {
    EXPECT_REFUSED(finish(select_item(x, bad)), IndexError, "select_item");
    EXPECT_REFUSED(finish(one_hot(bad, 2)), IndexError, "one_hot");
    EXPECT_REFUSED(finish(permutate(x, bad, {.inv = true})), IndexError, "permutate");
  }
  EXPECT_REFUSED(finish(take(x, array({-3}), 1)), IndexError, "take");
  EXPECT_REFUSED(take(x, ones({2}, bool_), 0), DtypeError, "take");
  EXPECT_REFUSED(scatter_add(x, {0}, x), ShapeError, "scatter_add");
}

}  // namespace
}  // namespace catena::test
