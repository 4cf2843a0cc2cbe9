// What reads between pixels, or pools regions.

#include "catena/functions/resampling.h"

#include "catena/functions/local_response.h"
#include "catena/functions/roi.h"
#include "support/functions.h"

namespace catena::test {
namespace {

TEST(ResizeImages, KeepsInfinityToThePixelsThatShareIt) {
  const Variable x = leaf({1, 1, 1, 3}, {1, 3, kInf});
  EXPECT_TRUE(holds(resize_images(x, {1, 5}), {1, 2, 3, kInf, kInf}));
  EXPECT_TRUE(holds(resize_images(x, 1), {1}));
  EXPECT_TRUE(has_gradient(sum(resize_images(x, 1) * kInf), x, {kInf, 0, 0}));
  EXPECT_TRUE(
      holds(resize_images(constant({1, 1, 1, 2}, {-3e38, 3e38}), {1, 3}), {-3e38F, 0, 3e38F}));
}

TEST(SpatialTransformer, ReadsZerosOutsideAndShowsNan) {
  const Variable x = leaf({1, 1, 1, 3}, {kNan, 0, 4});
  const Variable grid = leaf({1, 2, 1, 5}, {0.5, 1.5, 9, -kInf, 1e30, 0, 0, 0, 0, 0});
  const Variable y = spatial_transformer_sampler(x, grid);
  EXPECT_TRUE(holds(y, {2, 2, 0, 0, 0}));
  EXPECT_TRUE(has_gradient(sum(y), x, {0, 0.5, 1}));
  EXPECT_TRUE(holds(slope(sum(y), grid)[{0, 0}], {4, -4, 0, 0, 0}));
  EXPECT_TRUE(
      holds(spatial_transformer_sampler(zeros({1, 1, 2, 2}), full({1, 2, 1, 1}, kNan)), {kNan}));
}

TEST(SpatialTransformer, LeavesAnImageAloneUnderTheIdentity) {
  const Array x = spread({1, 9, 3, 5}, -2, 2, float32);
  const Variable grid = spatial_transformer_grid(constant({1, 2, 3}, {1, 0, 0, 0, 1, 0}), {3, 5});
  EXPECT_TRUE(matches(spatial_transformer_sampler(x, grid), x));
}

/// The four functions that take `roi_indices`, on one box: the means first.
Variable pool_box(const Variable& x, const Values& box, Size2 bins = 1, int image = 0) {
  const Array rois = constant({1, 4}, box);
  const Array images = array({image});
  return stack({roi_average_pooling_2d(x, rois, images, bins, 1),
                roi_average_align_2d(x, rois, images, bins, 1),
                roi_max_pooling_2d(x, rois, images, bins, 1),
                roi_max_align_2d(x, rois, images, bins, 1)});
}

TEST(Roi, TakesBoxesOfAnySizeAndPlace) {
  const Variable x = leaf({1, 1, 2, 2}, {1, 2, 3, 4});
  EXPECT_TRUE(holds(pool_box(x, {0, 0, 2, 2}), {2.5, 3.25, 4, 4}));
  EXPECT_TRUE(holds(pool_box(x, {1, 0, 0, 0}), {3, 3.5, 3, 3.5}));
  // 9 of the 36 samples are near the image.
  EXPECT_TRUE(holds(pool_box(x, {-2, -2, 4, 4}), {2.5, 0.625, 4, 4}, 1e-6));
  EXPECT_TRUE(holds(pool_box(x, {0, 0, 1e30, 1e30}), {2.5, 0, 4, 4}));
  const Variable outside = pool_box(x, {5, 5, 9, 9});
  EXPECT_TRUE(holds(outside, {0, 0, -kInf, -kInf}));
  EXPECT_TRUE(has_gradient(sum(outside), x, {0, 0, 0, 0}));
  EXPECT_TRUE(holds(roi_pooling_2d(x, constant({1, 5}, {0, 5, 5, 9, 9}), 1, 1), {0}));
  for (const double bad : {kNan, kInf, -kInf})
    EXPECT_TRUE(holds(pool_box(x, {0, 0, bad, 1}), Values(4, kNan))) << bad;
}

TEST(Roi, RoundsHalvesToEven) {
  const Array x = arange(4.0).reshape({1, 1, 1, 4});
  EXPECT_TRUE(
      holds(roi_average_pooling_2d(x, constant({1, 4}, {0, 1, 2, 5}), array({0}), 1, 0.5), {0.5}));
}

TEST(Roi, KeepsNanInItsBinAndGivesATieToTheFirst) {
  const Variable x = leaf({1, 1, 1, 4}, {7, 7, 1, kNan});
  EXPECT_TRUE(holds(pool_box(x, {0, 0, 1, 4}, {1, 2}), {7, kNan, 5.5, kNan, 7, kNan, 7, kNan}));
  const Variable y = roi_max_pooling_2d(x, constant({1, 4}, {0, 0, 1, 4}), array({0}), {1, 2}, 1);
  EXPECT_TRUE(has_gradient(sum(y), x, {1, 0, 0, 1}));
  EXPECT_TRUE(holds(pool_box(full({1, 1, 2, 2}, -kInf), {0, 0, 2, 2}), Values(4, -kInf)));
}

TEST(Roi, AveragesInAWiderType) {
  EXPECT_TRUE(holds(pool_box(full({1, 1, 200, 150}, 3, float16), {0, 0, 200, 150}), Values(4, 3)));
  EXPECT_TRUE(holds(pool_box(full({1, 1, 2, 2}, 3e38), {0, 0, 2, 2}), Values(4, 3e38), 1e-6));
}

TEST(LocalResponse, TakesValuesWhoseSquaresOverflow) {
  const LocalResponseOptions norm{.k = 0, .alpha = 1, .beta = 0.5};
  for (const double unit : {1e25, 1e-25}) {
    const Variable x = leaf({1, 2}, {3 * unit, 4 * unit});
    const Variable y = local_response_normalization(x, norm);
    EXPECT_TRUE(holds(y, {0.6, 0.8}, 1e-6));
    EXPECT_TRUE(has_gradient(sum(y), x, {0.032 / unit, -0.024 / unit}, 1e-5));
  }
  EXPECT_TRUE(holds(local_response_normalization(constant({1, 2}, {3000, 4000}, float16), norm),
                    {0.6, 0.8}, 1e-3));
}

TEST(Resampling, RefusesBadArguments) {
  const Array x = ones({1, 1, 2, 2});
  const Array box = ones({1, 4});
  constexpr const char* kRoi = "roi_max_align_2d";
  EXPECT_REFUSED(pool_box(x, {0, 0, 1, 1}, 1, 1).array().to_vector<float>(), IndexError, "roi_",
                 "1");
  EXPECT_REFUSED(roi_max_align_2d(x, box, array({0, 0}), 1, 1), ShapeError, kRoi, "(2,)");
  EXPECT_REFUSED(roi_max_align_2d(x, box, ones({1}), 1, 1), DtypeError, kRoi, "float32");
  EXPECT_REFUSED(roi_max_align_2d(x, box, array({0}), 0, 1), ValueError, kRoi, "outsize");
  EXPECT_REFUSED(roi_max_align_2d(x, box, array({0}), 1, kNan), ValueError, kRoi, "spatial_scale");
  EXPECT_REFUSED(roi_max_align_2d(x, box, array({0}), 1, 1, {-1}), ValueError, kRoi, "sampling");
  EXPECT_REFUSED(roi_pooling_2d(x, box, 1, 1), ShapeError, "roi_pooling_2d", "(1, 4)");
  EXPECT_REFUSED(resize_images(x, {2, 0}), ValueError, "resize_images", "(2, 0)");
  EXPECT_REFUSED(resize_images(ones({1, 1, 0, 2}), 2), ShapeError, "resize_images", "no pixels");
  EXPECT_REFUSED(spatial_transformer_grid(box, 2), ShapeError, "spatial_transformer_grid",
                 "(1, 4)");
  EXPECT_REFUSED(spatial_transformer_sampler(x, x), ShapeError, "spatial_transformer_sampler");
  EXPECT_REFUSED(local_response_normalization(x, {.n = 0}), ValueError, "local_response");
}

}  // namespace
}  // namespace catena::test
