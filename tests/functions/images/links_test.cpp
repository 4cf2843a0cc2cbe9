#include "catena/links/convolution_blocks.h"
#include "support/functions.h"

namespace catena::test {
namespace {

/// A link that waits for its input must become the one that was told of it.
template <class L>
void expect_same_once_called(const L& told, L waiting, const Shape& input, const Shape& output) {
  EXPECT_THROW(waiting(ones(input, float64)), DtypeError);
  EXPECT_LT(waiting.count_params(), told.count_params());
  const Array x = spread(input, -2, 2, float32);
  EXPECT_EQ(waiting(x).shape(), output);
  waiting.copy_params(told);
  EXPECT_TRUE(matches(waiting(x), told(x)));
}

TEST(ConvolutionLinks, TakeTheirInputChannelsFromTheFirstCall) {
  const Shape images{2, 4, 5, 6};
  expect_same_once_called<Convolution1D>({4, 2, 2, {.stride = 2, .cover_all = true}},
                                         {2, 2, {.stride = 2, .cover_all = true}}, {1, 4, 5},
                                         {1, 2, 3});
  expect_same_once_called<ConvolutionND>({2, 4, 3, {2, 1}}, {2, 3, {2, 1}}, images, {2, 3, 4, 6});
  const Deconvolution2DOptions doubling{.stride = 2, .pad = 1, .outsize = {10, 12}, .groups = 2};
  expect_same_once_called<Deconvolution2D>({4, 6, 3, doubling}, {6, 3, doubling}, images,
                                           {2, 6, 10, 12});
  expect_same_once_called<DepthwiseConvolution2D>({4, 2, 3}, {2, 3}, images, {2, 8, 3, 4});
  expect_same_once_called<LocalConvolution2D>({4, 3, {5, 6}, 2, {.stride = 2}},
                                              {3, 2, {.stride = 2}}, images, {2, 3, 2, 3});
  const DeformableConvolution2DOptions deformed{.stride = 2, .pad = 1, .deform_initialW = 0.5};
  expect_same_once_called<DeformableConvolution2D>({4, 3, 3, deformed}, {3, 3, deformed}, images,
                                                   {2, 3, 3, 3});
  expect_same_once_called(MLPConvolution2D(4, {3, 2}, 3, {.activation = tanh}),
                          MLPConvolution2D({3, 2}, 3, {.activation = tanh}), images, {2, 2, 3, 4});
  expect_same_once_called<Inception>({4, 1, 2, 3, 2, 4, 5}, {1, 2, 3, 2, 4, 5}, images,
                                     {2, 13, 5, 6});
  expect_same_once_called<InceptionBN>({4, 0, 2, 3, 2, 1, PoolType::max, {.stride = 2}},
                                       {0, 2, 3, 2, 1, PoolType::max, {.stride = 2}}, images,
                                       {2, 8, 3, 3});
}

TEST(ConvolutionLinks, CanDoWithoutABias) {
  const DepthwiseConvolution2D layer(1, 2, {.bias = false, .initialW = 1});
  EXPECT_TRUE(holds(layer(ones({1, 2, 2, 2})), {4, 4}));
  EXPECT_EQ(layer.params().size(), 1);
}

TEST(ConvolutionLinks, RefuseBadSizes) {
  EXPECT_REFUSED(ConvolutionND(0, 2, 3), ValueError, "ConvolutionND", "ndim");
  EXPECT_REFUSED(Convolution3D(2, {3, 3}), ValueError, "Convolution3D", "ksize", "(3, 3)");
  EXPECT_REFUSED(Deconvolution1D(3, 4, 2, {.groups = 2}), ShapeError, "Deconvolution1D",
                 "3 channels");
  EXPECT_REFUSED(Deconvolution3D(2, 3)(ones({1, 1, 4})), ShapeError, "Deconvolution3D",
                 "(1, 1, 4)");
  EXPECT_REFUSED(LocalConvolution2D(1, 1, 2, 3), ShapeError, "LocalConvolution2D", "does not fit");
  EXPECT_REFUSED(MLPConvolution2D({}, 3), ValueError, "MLPConvolution2D", "empty");
  EXPECT_REFUSED(InceptionBN(1, 1, 1, 1, 1, PoolType::avg), ValueError, "InceptionBN", "proj_pool");
}

}  // namespace
}  // namespace catena::test
