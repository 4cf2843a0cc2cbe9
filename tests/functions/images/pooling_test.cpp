#include "catena/functions/pooling.h"

#include "functions/images/windows.h"

namespace catena::test {
namespace {

std::int64_t draw_channels() { return draw_from(std::array{0, 1, 2, 3, 8, 17}); }

TEST(MaxPooling, MatchesLoopsWithItsIndicesAndGradient) {
  for_all(200, [] {
    const NaiveWindow window{.cover_all = draw_bool()};
    const Dtype dtype = draw_from(kFloatDtypes);
    const Variable x = variable(draw_operand(window.draw_images(draw_channels()), dtype, -3, 3));
    const Shape shape = window.result_shape(x.shape(), x.shape()[1]);
    const Array gy = draw_operand(shape, dtype);

    const Naive xs(x.array());
    const Naive gys(gy);
    Naive ys = naive_zeros(shape);
    Naive places = naive_zeros(shape);
    Naive gx = naive_zeros(x.shape());
    for_each_position(shape, [&](const Position& at) {
      ys[at] = -kInf;
      Position best;
      window.for_each_element(x.shape(), at, [&](int i, int j, auto row, auto column) {
        const Position pixel{at[0], at[1], row, column};
        if (xs[pixel] <= ys[at]) return;
        best = pixel;
        ys[at] = xs[pixel];
        places[at] = static_cast<double>(i * window.size.width + j);
      });
      if (best.ndim() != 0) gx[best] += gys[at];
    });

    const auto [y, indices] =
        max_pooling_2d_with_indices(x, window.size, {window.stride, window.pad, window.cover_all});
    require(matches(y, ys), "y");
    require(is_like(indices, shape, int64));
    require(matches(indices, places), "indices");
    sum(y * gy).backward();
    require_rounded(x.grad(), gx, "gx");
  });
}

TEST(MaxPooling, CoversAllAndStridesByItsSizeByDefault) {
  const Array x = arange(25.0).reshape({1, 1, 5, 5});
  EXPECT_TRUE(holds(max_pooling_2d(x, 2), {6, 8, 9, 16, 18, 19, 21, 23, 24}));
  EXPECT_TRUE(holds(average_pooling_2d(x, 2), {3, 5, 13, 15}));
}

TEST(MaxPooling, PicksTheFirstNanOrTie) {
  for (const Dtype dtype : kFloatDtypes) {
    const auto expect = [&](const Values& values, double maximum, const Values& gradient) {
      const Variable x = leaf({1, 1, 2, 2}, values, dtype);
      const Variable y = max_pooling_2d(x, 4, {.pad = 1});
      EXPECT_TRUE(holds(y, {maximum}));
      EXPECT_TRUE(has_gradient(sum(y), x, gradient));
    };
    expect({2, 7, 7, 7}, 7, {0, 1, 0, 0});
    expect({1, kNan, 3, kNan}, kNan, {0, 1, 0, 0});
    expect({kNan, kInf, 3, 2}, kNan, {1, 0, 0, 0});
    expect({-kInf, -kInf, -kInf, -kInf}, -kInf, {1, 0, 0, 0});
  }
}

TEST(MaxPooling, LeavesTheGradientOfOtherElementsZero) {
  const Variable x = leaf({1, 1, 2, 2}, {1, 4, 3, 2});
  EXPECT_TRUE(has_gradient(sum(max_pooling_2d(x, 2) * kInf), x, {0, kInf, 0, 0}));
}

TEST(AveragePooling, MatchesLoopsWithItsGradient) {
  for_all(200, [] {
    const NaiveWindow window;
    const Dtype dtype = draw_from(kFloatDtypes);
    const Variable x = variable(draw_operand(window.draw_images(draw_channels()), dtype));
    const Shape shape = window.result_shape(x.shape(), x.shape()[1]);
    const Array gy = draw_operand(shape, dtype, 0);

    const Naive xs(x.array());
    const Naive gys(gy);
    const auto count = static_cast<double>(window.size.height * window.size.width);
    Naive ys = naive_zeros(shape);
    Naive gx = naive_zeros(x.shape());
    for_each_position(shape, [&](const Position& at) {
      window.for_each_element(x.shape(), at, [&](int, int, auto row, auto column) {
        ys[at] += xs[{at[0], at[1], row, column}];
        gx[{at[0], at[1], row, column}] += gys[at] / count;
      });
      ys[at] /= count;
    });

    const Variable y = average_pooling_2d(x, window.size, {window.stride, window.pad});
    require(is_like(y, shape, dtype));
    require(matches(y, ys, spacing(dtype)), "y");
    sum(y * gy).backward();
    require(matches(x.grad(), gx, 4 * spacing(dtype)), "gx");
  });
}

TEST(AveragePooling, SumsInAWiderType) {
  EXPECT_TRUE(holds(average_pooling_2d(full({1, 1, 200, 150}, 3, float16), {200, 150}), {3}));
  EXPECT_TRUE(holds(average_pooling_2d(full({1, 1, 2, 2}, 3e38), 2), {3e38}, 1e-6));
}

TEST(AveragePooling, CanLeavePaddingOut) {
  const Variable x = leaf({1, 1, 2}, {2, 6});
  const Variable y = average_pooling_1d(x, 2, {.stride = 1, .pad = 2, .include_pad = false});
  EXPECT_TRUE(holds(y, {kNan, 2, 4, 6, kNan}));
  EXPECT_TRUE(has_gradient(sum(y), x, {1.5, 1.5}));
}

TEST(Upsampling, PutsMaximaBackWhereTheyWere) {
  const Variable x = variable(spread({2, 3, 7, 6}));
  const auto [y, indices] = max_pooling_2d_with_indices(x, {3, 2}, {.stride = 2, .pad = 1});
  EXPECT_TRUE(matches(upsampling_2d(y, indices, {3, 2}, {.stride = 2, .pad = 1, .outsize = {7, 6}}),
                      slope(sum(y * y.array()), x)));
}

TEST(HugeAveragePooling, AveragesMillionsOfPositionsPrecisely) {
  const Variable x = variable(ones({1, 1, 5120, 4096}));
  const Variable y = average_pooling_2d(x, {5120, 4096});
  EXPECT_TRUE(holds(y, {1}, 1e-6));
  sum(y).backward();
  EXPECT_TRUE(holds(sum(x.grad()), {1}, 1e-6));
}

TEST(Pooling, IsDifferentiableToThirdOrder) {
  const auto function = [](const Variables& in) {
    return Variables{tanh(max_pooling_2d(tanh(in[0]), 3, {.stride = 2, .pad = 1})),
                     tanh(average_pooling_2d(tanh(in[0]), {3, 2}, {.stride = 1, .pad = 1}))};
  };
  EXPECT_TRUE(is_differentiable(function, {spread({1, 2, 4, 3})}, 3));
}

TEST(Pooling, KeepsChannelsLastInBothDirections) {
  const Variable x = variable(moveaxis(normal({2, 4, 4, 3}), -1, 1));
  for (const Variable& y : {max_pooling_2d(x, 2), average_pooling_2d(x, 2)}) {
    EXPECT_EQ(y.array().strides(), Strides({12, 1, 6, 3}));
    EXPECT_EQ(slope(sum(y), x, false).array().strides(), x.array().strides());
  }
}

TEST(Pooling, RefusesBadArguments) {
  const Array x = ones({1, 1, 4, 4});
  EXPECT_REFUSED(max_pooling_2d(x, 0), ValueError, "max_pooling_2d", "size", "(0, 0)");
  EXPECT_REFUSED(max_pooling_2d(x, 2, {.stride = -1}), ValueError, "max_pooling_2d", "stride");
  EXPECT_REFUSED(max_pooling_2d(x, 5, {.stride = 1}), ShapeError, "max_pooling_2d", "(5, 5)");
  EXPECT_REFUSED(max_pooling_2d(x, 50000), ValueError, "max_pooling_2d", "elements");
  EXPECT_REFUSED(max_pooling_2d(x[0], 2), ShapeError, "max_pooling_2d", "(1, 4, 4)");
  EXPECT_REFUSED(max_pooling_2d(x.astype(int32), 2), DtypeError, "max_pooling_2d", "int32");
  EXPECT_REFUSED(average_pooling_2d(x, 5), ShapeError, "average_pooling_2d", "(1, 1, 4, 4)");
  EXPECT_REFUSED(average_pooling_2d(x, 2, {.pad = -1}), ValueError, "average_pooling_2d", "pad");
  EXPECT_REFUSED(average_pooling_2d(x.astype(bool_), 2), DtypeError, "average_pooling_2d", "bool");
  EXPECT_REFUSED(max_pooling_nd(x, {}), ValueError, "max_pooling_nd", "size");
  EXPECT_REFUSED(unpooling_2d(x, 2, {.outsize = 10}), ShapeError, "unpooling_2d", "7 to 9");
  EXPECT_REFUSED(upsampling_2d(x, x, 2), DtypeError, "upsampling_2d", "float32");
  EXPECT_REFUSED(sum(upsampling_2d(x, full(x.shape(), 4, int32), 2)).item(), IndexError,
                 "upsampling_2d", "4");
  EXPECT_REFUSED(spatial_pyramid_pooling_2d(x, 0), ValueError, "spatial_pyramid", "height");
}

}  // namespace
}  // namespace catena::test
