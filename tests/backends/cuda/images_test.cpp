#include "backends/cuda/on_gpu.h"
#include "functions/images/library_convolutions.h"

namespace catena::test {
namespace {

class ImagesOnGpu : public OnGpu {};

TEST_F(ImagesOnGpu, ConvolutionsOfEveryKindReachCudnn) {
  const auto there = using_device(kGpu);
  expect_library_convolutions(true);
}

TEST_F(ImagesOnGpu, RegionsPoolAsOnTheCpu) {
  const auto pool = with_gradients([](const Variables& x) {
    const Array rois =
        array<float>({{0, 0, 9, 7}, {-3, 2.5, 4, 30}, {3, 1, 3, 1}, {20, 0, 30, 4}, {1, 2, 8, 6}});
    const Array images = array({1, 0, 1, 0, 1});
    return Variables{roi_average_align_2d(x[0], rois, images, {2, 3}, 0.5),
                     roi_max_pooling_2d(x[0], rois, images, {2, 3}, 0.5)};
  });
  EXPECT_TRUE(agrees(pool, {whole({2, 3, 5, 4})}, 1e-5));
}

}  // namespace
}  // namespace catena::test
