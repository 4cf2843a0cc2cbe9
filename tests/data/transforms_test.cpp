#include "catena/data/transforms.h"

#include <cmath>
#include <set>

#include "support/arrays.h"
#include "support/property.h"

namespace catena::test {
namespace {

Array counting_image(std::int64_t height, std::int64_t width) {
  return arange(height * width, float32).reshape({1, height, width});
}

/// The different images that a random transform gives in many tries.
std::set<std::vector<int>> outcomes_of(const std::function<Array()>& transform) {
  const RandomScope stream(0);
  std::set<std::vector<int>> seen;
  for (int i = 0; i < 100; ++i) seen.insert(transform().to_vector<int>());
  return seen;
}

TEST(Transforms, ResizeInterpolatesAndSmooths) {
  EXPECT_TRUE(holds(transforms::resize(counting_image(1, 2), {1, 4}), {0, 0.25, 0.75, 1}));
  EXPECT_TRUE(holds(transforms::resize(counting_image(4, 1), {2, 1}), {5 / 7.0, 16 / 7.0}, 1e-6));
  // Without smoothing, every third of these stripes would be picked.
  const Array stripes = broadcast_to(array<float>({0, 1}), {1, 30, 2}).reshape({1, 1, 60});
  EXPECT_LT(max(abs(transforms::resize(stripes, {1, 20}) - 0.5)).item(), 0.13);
  EXPECT_TRUE(is_like(transforms::scale(zeros({3, 10, 25}, float16), 4), {3, 4, 10}, float16));
  EXPECT_REFUSED(transforms::resize(stripes, 0), ValueError, "resize", "(0, 0)");
  EXPECT_REFUSED(transforms::resize(zeros({4, 4}), 2), ShapeError, "resize", "(4, 4)");
  EXPECT_REFUSED(transforms::resize(zeros({1, 4, 4}, uint8), 2), DtypeError, "resize", "uint8");
}

TEST(Transforms, ResizeKeepsSizesMirrorsAndFlatColours) {
  for_all(40, [] {
    const Array image = draw_array({draw(1, 3), draw(1, 12), draw(1, 12)}, float32);
    const Size2 size(draw(1, 20), draw(1, 20));
    const Array resized = transforms::resize(image, size);
    require(matches(transforms::resize(image, {image.shape()[1], image.shape()[2]}), image));
    require(matches(transforms::resize(flip(image, 1), size), flip(resized, 1), 0, 1e-5));
    require(matches(transforms::resize(swapaxes(image, 1, 2), {size.width, size.height}),
                    swapaxes(resized, 1, 2), 0, 1e-5));
    require(matches(transforms::resize(ones_like(image), size), ones_like(resized), 1e-6));
  });
}

TEST(Transforms, CropsAndFlipsReachEveryOutcome) {
  using Outcomes = std::set<std::vector<int>>;
  const Array square = counting_image(2, 2);
  EXPECT_TRUE(holds(transforms::center_crop(counting_image(3, 5), {1, 2}), {6, 7}));
  EXPECT_EQ(outcomes_of([&] { return transforms::random_crop(square, 1); }),
            (Outcomes{{0}, {1}, {2}, {3}}));
  EXPECT_EQ(outcomes_of([&] {
              return transforms::random_crop(square, 2, {.pad = {0, 1}, .fill = 9});
            }),
            (Outcomes{{9, 0, 9, 2}, {0, 1, 2, 3}, {1, 9, 3, 9}}));
  EXPECT_EQ(outcomes_of([&] { return transforms::random_flip(square); }),
            (Outcomes{{0, 1, 2, 3}, {1, 0, 3, 2}}));
  EXPECT_EQ(outcomes_of([&] { return transforms::random_flip(square, {.vertical = true}); }).size(),
            4U);
  EXPECT_REFUSED(transforms::center_crop(square, 3), ValueError, "center_crop", "(3, 3)");
  EXPECT_REFUSED(transforms::random_crop(square, 1, {.pad = -1}), ValueError, "random_crop", "-1");
}

TEST(Transforms, ASizedCropHasTheAreaAndProportionsAskedFor) {
  const auto corners = outcomes_of([] {
    const Array part = transforms::random_sized_crop(
        counting_image(3, 6), {2, 4},
        {.min_area = 4.0 / 9, .max_area = 4.0 / 9, .min_aspect = 2, .max_aspect = 2});
    EXPECT_TRUE(holds(part - part[{0, 0, 0}], {0, 1, 2, 3, 6, 7, 8, 9}));
    return part[{0, 0, 0}];
  });
  EXPECT_EQ(corners.size(), 6U);
  // No draw fits so thin an image.
  const Array part = transforms::random_sized_crop(counting_image(3, 900), {3, 4});
  EXPECT_TRUE(holds(part[{0, 2}] - part[{0, 0, 0}], {1800, 1801, 1802, 1803}));
  EXPECT_REFUSED(transforms::random_sized_crop(part, 2, {.min_area = 2}), ValueError, "random_s");
}

TEST(Transforms, NormalizeGoesByChannel) {
  const Array image = array<float>({1, 3, 5, 9}).reshape({2, 1, 2});
  EXPECT_TRUE(holds(transforms::normalize(image, {1, 5}, {2}), {0, 1, 0, 2}));
  EXPECT_REFUSED(transforms::normalize(image, {1, 2, 3}, {1}), ValueError, "normalize", "3 means");
  EXPECT_REFUSED(transforms::normalize(image, {0}, {0}), ValueError, "normalize", "deviation 0");
}

TEST(Transforms, ColorJitterChangesOnlyWhatItIsAskedTo) {
  for_all(20, [] {
    const RandomScope stream(draw(0, 999));
    const Array image = uniform({3, 4, 5}, 0.4, 0.6);
    const auto grey = [](const Array& x) { return 0.299 * x[0] + 0.587 * x[1] + 0.114 * x[2]; };
    const auto require_stretched = [&](const ColorJitterOptions& options, const Array& base) {
      const Array before = image - base;
      const Array after = transforms::color_jitter(image, options) - base;
      const double factor = (sum(before * after) / sum(before * before)).item();
      require(factor != 1 && std::abs(factor - 1) <= 0.4, "the factor");
      require(matches(after, before * factor, 0, 1e-6));
    };
    require_stretched({0.4, 0, 0}, zeros({}));
    require_stretched({0, 0.4, 0}, mean(grey(image)));
    require_stretched({0, 0, 0.4}, grey(image));
    require(same_bits(transforms::color_jitter(image, {0, 0, 0}), image));
    require(matches(transforms::color_jitter(image, {0, 0, 0, 1e-9}), image, 0, 1e-6));
    const Array turned = transforms::color_jitter(image, {0, 0, 0, 0.5});
    require(!matches(turned, image), "the hue stayed");
    require(matches(max(turned, 0), max(image, 0), 0, 1e-6));
    require(matches(min(turned, 0), min(image, 0), 0, 1e-6));
    const Array strong = transforms::color_jitter(image[slice(0, 1)], {9, 9, 9, 0.5});
    require(min(strong).item() >= 0 && max(strong).item() <= 1, "the range");
  });
  EXPECT_REFUSED(transforms::color_jitter(zeros({4, 1, 1})), ShapeError, "color_jitter", "1 or 3");
}

}  // namespace
}  // namespace catena::test
