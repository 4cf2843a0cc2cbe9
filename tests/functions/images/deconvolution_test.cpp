// The convolutions beyond convolution_2d, and the sizes of their windows.

#include "catena/functions/convolution.h"
#include "functions/images/windows.h"

namespace catena::test {
namespace {

TEST(Outsize, IsChainers) {
  EXPECT_EQ(get_conv_outsize(10, 3, 2, 0), 4);
  EXPECT_EQ(get_conv_outsize(10, 3, 2, 0, {.cover_all = true}), 5);
  EXPECT_EQ(get_conv_outsize(10, 3, 1, 1, {.dilate = 2}), 8);
  EXPECT_EQ(get_conv_outsize(2, 3, 2, 0), 0);
  EXPECT_EQ(get_deconv_outsize(5, 2, 2, 0), 10);
  EXPECT_EQ(get_deconv_outsize(5, 2, 2, 0, {.cover_all = true}), 9);
  EXPECT_EQ(get_deconv_outsize(5, 3, 2, 1, {.dilate = 2}), 11);
  EXPECT_REFUSED(get_conv_outsize(5, 2, 0, 0), ValueError, "get_conv_outsize", "stride");
  EXPECT_REFUSED(get_deconv_outsize(-1, 2, 1, 0), ValueError, "get_deconv_outsize", "size");
}

TEST(Deconvolution, IsTheGradientOfAConvolution) {
  for_all(60, [] {
    const NaiveWindow window{.dilate = draw_size(1, 2), .cover_all = draw_bool()};
    const std::int64_t groups = draw(1, 2);
    const std::int64_t inputs = draw(0, 2);
    Shape shape = window.draw_images(groups * inputs);
    ++shape[2], ++shape[3];
    const Variable images = variable(zeros(shape));
    const Array w =
        draw_operand({groups * draw(0, 2), inputs, window.size.height, window.size.width}, float32);
    const Variable y = convolution_2d(
        images, w, {}, {window.stride, window.pad, window.cover_all, window.dilate, groups});
    const Array x = draw_operand(y.shape(), float32);
    const Array b = draw_operand({shape[1]}, float32);
    const DeconvolutionOptions options{
        window.stride, window.pad, {shape[2], shape[3]}, window.dilate, groups};
    require(matches(deconvolution_2d(x, w, b, options),
                    slope(sum(y * x), images) + b.reshape({shape[1], 1, 1})));
  });
}

TEST(Im2Col, GivesTheFactorsOfAConvolution) {
  for_all(60, [] {
    const NaiveWindow window{.dilate = draw_size(1, 2), .cover_all = draw_bool()};
    const Variable x = variable(draw_operand(window.draw_images(draw(1, 3)), float32));
    const Shape filter{1, x.shape()[1], window.size.height, window.size.width};
    const Array w = draw_operand(filter, float32);
    const Variable want =
        convolution_2d(x, w, {}, {window.stride, window.pad, window.cover_all, window.dilate});
    const Variable columns =
        im2col(x, window.size, {window.stride, window.pad, window.cover_all, window.dilate});
    const Variable got = sum(columns * w.reshape({-1, 1, 1}), 1, {.keepdims = true});
    require(matches(got, want), "y");
    require(matches(slope(sum(got), x), slope(sum(want), x)), "gx");
  });
}

TEST(DeformableConvolution, IsAPlainOneOfAMovedImage) {
  for (const std::int64_t channels : {2, 9}) {
    const Array x = spread({2, channels, 5, 4});
    const Array w = spread({3, channels, 2, 3});
    const Array offset = zeros({2, 12, 3, 4}, float64);
    const StrideAndPad options{{2, 1}, 1};
    EXPECT_TRUE(matches(deformable_convolution_2d_sampler(x, offset, w, {}, options),
                        convolution_2d(x, w, {}, {options.stride, 1}), 0, 1e-12));
    offset[{slice(), slice(6)}].fill(1);  // down
    EXPECT_TRUE(matches(deformable_convolution_2d_sampler(x, offset, w, {}, options),
                        convolution_2d(x, w, {}, {options.stride, {0, 1}, true}), 0, 1e-12));
  }
}

TEST(Shift, MovesEachGroupAndLeavesTheLastInPlace) {
  const Array x = broadcast_to(constant({1, 2, kInf}), {1, 4, 1, 3});
  EXPECT_TRUE(holds(shift(x, {.ksize = {1, 3}}), {2, kInf, 0, 0, 1, 2, 1, 2, kInf, 1, 2, kInf}));
  EXPECT_TRUE(holds(shift(x, {{1, 3}, 7}), {0, 0, 0, 0, 0, 0, 1, 2, kInf, 1, 2, kInf}));
}

TEST(OtherConvolutions, RefuseBadArguments) {
  const Array x = ones({1, 2, 4, 4});
  const Array w = ones({2, 2, 3, 3});
  constexpr const char* kTransposed = "deconvolution_2d";
  EXPECT_REFUSED(convolution_1d(x, w), ShapeError, "convolution_1d", "(1, 2, 4, 4)");
  EXPECT_REFUSED(convolution_nd(x[0][0], w), ShapeError, "convolution_nd", "(4, 4)");
  EXPECT_REFUSED(convolution_nd(x, w, {}, {.pad = {1, 1, 1}}), ValueError, "convolution_nd", "pad",
                 "2 axes");
  EXPECT_REFUSED(deconvolution_2d(x, w, {}, {.outsize = 7}), ShapeError, kTransposed, "6 to 6");
  EXPECT_REFUSED(deconvolution_2d(x, w, {}, {.pad = 3}), ShapeError, kTransposed, "pad 3");
  EXPECT_REFUSED(deconvolution_2d(x, w, {}, {.stride = INT32_MAX}), ShapeError, kTransposed,
                 "longer");
  EXPECT_REFUSED(deconvolution_2d(x, w, {}, {.groups = 3}), ShapeError, kTransposed, "3 groups");
  EXPECT_REFUSED(deconvolution_2d(x, w, ones({2}), {.groups = 2}), ShapeError, kTransposed, "(4,)");
  EXPECT_REFUSED(depthwise_convolution_2d(x, ones({1, 3, 2, 2})), ShapeError,
                 "depthwise_convolution_2d", "takes 3");
  EXPECT_REFUSED(local_convolution_2d(x, ones({1, 2, 3, 2, 3, 3})), ShapeError,
                 "local_convolution_2d", "2 by 3");
  EXPECT_REFUSED(deformable_convolution_2d_sampler(x, x, w), ShapeError,
                 "deformable_convolution_2d_sampler", "(1, 18, 2, 2)");
  EXPECT_REFUSED(shift(x), ShapeError, "shift", "9 directions");
  EXPECT_REFUSED(shift(x, {.ksize = {1, 2}}), ValueError, "shift", "odd");
  EXPECT_REFUSED(shift(x, {1, 0}), ValueError, "shift", "dilate");
}

}  // namespace
}  // namespace catena::test
