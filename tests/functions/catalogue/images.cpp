#include "catena/functions/convolution.h"
#include "catena/functions/local_response.h"
#include "catena/functions/pooling.h"
#include "catena/functions/resampling.h"
#include "catena/functions/roi.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

const Shape kSignals{kBatch, 2, 4};
const Shape kPictures{kBatch, 2, 3, 2};
const Shape kVolumes{kBatch, 1, 2, 3, 2};

Entries convolution_rows() {
  return {
      {"convolution_1d",
       {kSignals, {2, 1, 2}, {2}},
       [](In x) {
         return convolution_1d(x[0], x[1], x[2], {2, 1, true, 2, 2});
       }},
      {"convolution_3d",
       {kVolumes, {2, 1, 2, 2, 1}},
       [](In x) {
         return convolution_3d(x[0], x[1], {}, {.pad = {0, 0, 1}});
       }},
      {"convolution_nd",
       {{kBatch, 1, 2, 1, 2, 2}, {1, 1, 2, 1, 1, 2}},
       [](In x) { return convolution_nd(x[0], x[1]); }},
      {"dilated_convolution_2d",
       {kPictures, {1, 2, 2, 1}},
       [](In x) { return dilated_convolution_2d(x[0], x[1], {}, {.dilate = 2}); }},
      {"deconvolution_1d",
       {kSignals, {2, 1, 2}, {2}},
       [](In x) { return deconvolution_1d(x[0], x[1], x[2], {.dilate = 2, .groups = 2}); }},
      {"deconvolution_2d",
       {kPictures, {2, 1, 2, 2}, {1}},
       [](In x) {
         return deconvolution_2d(x[0], x[1], x[2], {2, {1, 0}, {5, 3}});
       }},
      {"deconvolution_3d",
       {kVolumes, {1, 2, 2, 1, 1}},
       [](In x) {
         return Variables{deconvolution_3d(x[0], x[1]), deconvolution_nd(x[0], x[1])};
       }},
      {"depthwise_convolution_2d",
       {kPictures, {2, 2, 2, 2}, {4}},
       [](In x) {
         return depthwise_convolution_2d(x[0], x[1], x[2], {2, 1});
       }},
      {"local_convolution_2d",
       {kPictures, {2, 2, 1, 2, 1, 2}, {2, 2, 1}},
       [](In x) { return local_convolution_2d(x[0], x[1], x[2], {2}); }},
      // The offsets keep clear of whole pixels, where the slope jumps.
      {"deformable_convolution_2d_sampler",
       {kPictures, {kBatch, 4, 2, 2}, {2, 2, 2, 1}, {2}},
       [](In x) { return deformable_convolution_2d_sampler(x[0], x[1] * 0.4, x[2], x[3]); },
       0.5},
      {"shift",
       {{kBatch, 4, 3, 1}},
       [](In x) {
         return shift(x[0], {.ksize = {3, 1}});
       }},
      {"im2col",
       {kPictures},
       [](In x) {
         return im2col(x[0], 2, {{2, 1}, 1, true, {1, 2}});
       }},
  };
}

/// Three regions of the first image, if there is one: inside it, across its edge, and tiny.
template <class Pool>
CheckedFunction on_regions(Pool pool) {
  return [pool](In x) {
    const Slice kept = slice(0, x[0].shape()[0] == 0 ? 0 : 3);
    const Array rois = array<float>({{0, 0, 5, 4}, {1, -1, 6.5, 3}, {2, 1, 2, 1}});
    return pool(x[0], rois[kept], zeros({3}, int32)[kept]);
  };
}

Entries pooling_rows() {
  using Boxes = const Array&;
  return {
      {"pooling_1d",
       {kSignals},
       [](In x) {
         return Variables{max_pooling_1d(x[0], 3), average_pooling_1d(x[0], 2),
                          average_pooling_1d(x[0], 3, {2, 1, false}), unpooling_1d(x[0], 3, {2})};
       }},
      {"pooling_3d",
       {kVolumes},
       [](In x) {
         return Variables{max_pooling_3d(x[0], 2), average_pooling_3d(x[0], 2, {1}),
                          unpooling_3d(x[0], {1, 2, 1})};
       }},
      {"pooling_nd",
       {kPictures},
       [](In x) {
         return Variables{max_pooling_nd(x[0], 2), average_pooling_nd(x[0], 2, {1}),
                          unpooling_nd(x[0], 2, {.cover_all = false})};
       }},
      {"unpooling_2d",
       {kPictures},
       [](In x) {
         return unpooling_2d(x[0], 3, {2, 1});
       }},
      {"upsampling_2d",
       {kPictures},
       [](In x) {
         return upsampling_2d(x[0], labels(x[0].shape(), 4) + 1, 3, {2, 1});
       }},
      {"spatial_pyramid_pooling_2d",
       {kPictures},
       [](In x) { return spatial_pyramid_pooling_2d(x[0], 2); }},
      {"roi_averages", {kPictures}, on_regions([](const Variable& x, Boxes rois, Boxes images) {
         return Variables{roi_average_pooling_2d(x, rois, images, 2, 0.5),
                          roi_average_align_2d(x, rois, images, {2, 1}, 0.5)};
       })},
      {"roi_maxima", {kPictures}, on_regions([](const Variable& x, Boxes rois, Boxes images) {
         const Array older = concatenate({expand_dims(images, 1).astype(float32), rois}, 1);
         return Variables{roi_max_pooling_2d(x, rois, images, 2, 0.5),
                          roi_pooling_2d(x, older, 2, 0.5),
                          roi_max_align_2d(x, rois, images, 1, 0.5, {2})};
       })},
  };
}

Entries resampling_rows() {
  return {
      {"resize_images",
       {kPictures},
       [](In x) {
         return Variables{resize_images(x[0], {2, 5}),
                          resize_images(x[0], {4, 1}, {.align_corners = false}),
                          resize_images(x[0], {2, 3}, {.mode = Interpolation::nearest})};
       }},
      {"spatial_transformer_grid",
       {{kBatch, 2, 3}},
       [](In x) {
         return spatial_transformer_grid(x[0], {2, 3});
       }},
      {"spatial_transformer_sampler",
       {kPictures, {kBatch, 2, 1, 2}},
       [](In x) { return spatial_transformer_sampler(x[0], x[1]); },
       0.1,
       0.9},
      {"local_response_normalization",
       {{kBatch, 4, 2}},
       [](In x) { return local_response_normalization(x[0], {.n = 3, .alpha = 0.3}); }},
  };
}

const Rows kImageRows{convolution_rows, pooling_rows, resampling_rows};

}  // namespace
}  // namespace catena::test
