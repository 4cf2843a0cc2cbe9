#include "catena/data/transforms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"
#include "catena/array/random.h"
#include "core/checks.h"
#include "core/function_scope.h"

namespace catena::transforms {
namespace {

/// Far past any image, and small enough that sums and products of sides do not overflow.
constexpr std::int64_t kLongestImageSide = std::int64_t{1} << 30;

Size2 checked_image_size(const char* function, const Array& image) {
  if (image.ndim() != 3 || image.size() == 0) {
    fail<ShapeError>(function, "needs an image (channels, height, width), but got {}",
                     image.shape());
  }
  return {image.shape()[1], image.shape()[2]};
}

void require_sides(const char* function, const char* what, Size2 size, std::int64_t least) {
  if (std::min(size.height, size.width) < least ||
      std::max(size.height, size.width) > kLongestImageSide) {
    fail<ValueError>(function, "the {} ({}, {}) must be from {} to 2^30", what, size.height,
                     size.width, least);
  }
}

void require_crop_within(const char* function, Size2 crop, Size2 whole) {
  require_sides(function, "size", crop, 1);
  if (crop.height > whole.height || crop.width > whole.width) {
    fail<ValueError>(function, "cannot cut ({}, {}) out of ({}, {}); scale the image first",
                     crop.height, crop.width, whole.height, whole.width);
  }
}

double draw_between(double low, double high) {
  return low + (high - low) * uniform({}, 0, 1, float64, Device()).item();
}

std::int64_t draw_offset(std::int64_t most) {
  return randint({}, 0, most + 1, int64, Device()).item<std::int64_t>();
}

Array image_part(const Array& image, std::int64_t top, std::int64_t left, Size2 size) {
  return image[{slice(), slice(top, top + size.height), slice(left, left + size.width)}];
}

Array random_image_part(const Array& image, Size2 size) {
  const std::int64_t top = draw_offset(image.shape()[1] - size.height);
  return image_part(image, top, draw_offset(image.shape()[2] - size.width), size);
}

/// The old pixels that make one new pixel along an axis.
struct TriangleTaps {
  std::int64_t first;
  std::vector<float> weights;
};

/// A triangle around each new pixel's centre, which is as wide as the larger of the two spacings.
std::vector<TriangleTaps> triangle_taps(std::int64_t old_length, std::int64_t new_length) {
  const double spacing = static_cast<double>(old_length) / static_cast<double>(new_length);
  const double radius = std::max(spacing, 1.0);
  std::vector<TriangleTaps> all(new_length);
  for (std::int64_t i = 0; i < new_length; ++i) {
    const double centre = (i + 0.5) * spacing - 0.5;
    auto& [first, weights] = all[i];
    first = std::max<std::int64_t>(std::floor(centre - radius) + 1, 0);
    const auto end = std::min<std::int64_t>(std::ceil(centre + radius), old_length);
    weights.reserve(end - first);
    for (std::int64_t at = first; at < end; ++at) {
      weights.push_back(static_cast<float>(1 - std::abs(at - centre) / radius));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (float& weight : weights) weight = static_cast<float>(weight / total);
  }
  return all;
}

/// Each pixel of planes of floats, as its red, green and blue. A grey one has three that are equal.
class ColorPlanes {
 public:
  using Color = std::array<float, 3>;

  explicit ColorPlanes(const Array& planes)
      : values_(planes.mutable_data<float>()),
        pixels_(planes.size() / planes.shape()[0]),
        step_(planes.shape()[0] == 3 ? pixels_ : 0) {}

  static float grey_of(Color color) {
    return 0.299F * color[0] + 0.587F * color[1] + 0.114F * color[2];
  }

  float mean_grey() const {
    double total = 0;
    for (std::int64_t i = 0; i < pixels_; ++i) total += grey_of(at(i));
    return static_cast<float>(total / static_cast<double>(pixels_));
  }

  template <class Function>
  void change(const Function& function) const {
    for (std::int64_t i = 0; i < pixels_; ++i) {
      const Color color = function(at(i));
      for (int c = 0; c < 3; ++c) values_[i + c * step_] = std::clamp(color[c], 0.0F, 1.0F);
    }
  }

  /// Multiplies each value's distance from `base(color)`.
  template <class Base>
  void stretch(float factor, const Base& base) const {
    if (factor == 1) return;
    change([&](Color color) {
      const float from = base(color);
      for (float& value : color) value = from + factor * (value - from);
      return color;
    });
  }

 private:
  Color at(std::int64_t i) const {
    return {values_[i], values_[i + step_], values_[i + 2 * step_]};
  }

  float* values_;
  std::int64_t pixels_;
  std::int64_t step_;
};

/// The hue of HSV, in sixths of the circle, is turned by at most 3 either way.
ColorPlanes::Color with_hue_turned(ColorPlanes::Color color, float sixths) {
  const auto [red, green, blue] = color;
  const float most = std::max({red, green, blue});
  const float range = most - std::min({red, green, blue});
  if (range == 0) return color;
  const float hue = most == red     ? (green - blue) / range
                    : most == green ? 2 + (blue - red) / range
                                    : 4 + (red - green) / range;
  for (int c = 0; c < 3; ++c) {
    const float away = std::abs(hue + sixths - 2.0F * c);
    color[c] = most - range * std::clamp(std::min(away, std::abs(away - 6)) - 1, 0.0F, 1.0F);
  }
  return color;
}

}  // namespace

Array resize(const Array& image, Size2 size) {
  const FunctionScope scope("resize");
  const Size2 old = checked_image_size("resize", image);
  require_floating("resize", image.dtype());
  require_sides("resize", "size", size, 1);
  Array source = image.to(Device()).astype(float32);
  if (source.strides()[2] != 1) source = source.copy();
  const Array result = empty({image.shape()[0], size.height, size.width}, float32, Device());
  const auto down = triangle_taps(old.height, size.height);
  const auto across = triangle_taps(old.width, size.width);
  std::vector<float> row(old.width);
  float* const mixed = row.data();
  auto* out = result.mutable_data<float>();
  for (std::int64_t channel = 0; channel < image.shape()[0]; ++channel) {
    const float* plane = source.data<float>() + channel * source.strides()[0];
    for (const auto& [top, weights] : down) {
      std::fill(row.begin(), row.end(), 0.0F);
      std::int64_t y = top;
      for (const float weight : weights) {
        const float* old_row = plane + y++ * source.strides()[1];
#pragma omp simd
        for (std::int64_t x = 0; x < old.width; ++x) mixed[x] += weight * old_row[x];
      }
      for (const auto& [left, shares] : across) {
        *out++ = std::inner_product(shares.begin(), shares.end(), mixed + left, 0.0F);
      }
    }
  }
  return result.astype(image.dtype()).to(image.device());
}

Array scale(const Array& image, std::int64_t shorter_side) {
  const Size2 old = checked_image_size("scale", image);
  require_floating("scale", image.dtype());
  require_sides("scale", "size", shorter_side, 1);
  const std::int64_t shorter = std::min(old.height, old.width);
  return resize(image, {old.height * shorter_side / shorter, old.width * shorter_side / shorter});
}

Array center_crop(const Array& image, Size2 size) {
  const Size2 whole = checked_image_size("center_crop", image);
  require_crop_within("center_crop", size, whole);
  return image_part(image, (whole.height - size.height) / 2, (whole.width - size.width) / 2, size);
}

Array random_crop(const Array& image, Size2 size, const RandomCropOptions& options) {
  const FunctionScope scope("random_crop");
  const Size2 old = checked_image_size("random_crop", image);
  const Size2 pad = options.pad;
  require_sides("random_crop", "padding", pad, 0);
  const Size2 whole{old.height + 2 * pad.height, old.width + 2 * pad.width};
  require_crop_within("random_crop", size, whole);
  if (pad.height == 0 && pad.width == 0) return random_image_part(image, size);
  const Array padded = full({image.shape()[0], whole.height, whole.width}, options.fill,
                            image.dtype(), image.device());
  image_part(padded, pad.height, pad.width, old).assign(image);
  return random_image_part(padded, size);
}

Array random_sized_crop(const Array& image, Size2 size, const RandomSizedCropOptions& options) {
  constexpr const char* kName = "random_sized_crop";
  constexpr int kAttempts = 10;
  const FunctionScope scope(kName);
  const Size2 whole = checked_image_size(kName, image);
  require_floating(kName, image.dtype());
  require_sides(kName, "size", size, 1);
  if (!(0 < options.min_area && options.min_area <= options.max_area && options.max_area <= 1)) {
    fail<ValueError>(kName, "the areas from {} to {} are not a range in (0, 1]", options.min_area,
                     options.max_area);
  }
  if (!(0 < options.min_aspect && options.min_aspect <= options.max_aspect) ||
      std::isinf(options.max_aspect)) {
    fail<ValueError>(kName, "the aspects from {} to {} are not a positive range",
                     options.min_aspect, options.max_aspect);
  }
  const auto height = static_cast<double>(whole.height);
  const auto width = static_cast<double>(whole.width);
  const auto pixels = [](double rows, double columns) {
    return Size2(std::max(std::lround(rows), 1L), std::max(std::lround(columns), 1L));
  };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const double area = height * width * draw_between(options.min_area, options.max_area);
    const double aspect =
        std::exp(draw_between(std::log(options.min_aspect), std::log(options.max_aspect)));
    const double rows = std::sqrt(area / aspect);
    if (rows < height + 0.5 && rows * aspect < width + 0.5) {
      return resize(random_image_part(image, pixels(rows, rows * aspect)), size);
    }
  }
  // The largest part whose proportions are in range.
  const Size2 largest = pixels(std::min(height, width / options.min_aspect),
                               std::min(width, height * options.max_aspect));
  return resize(random_image_part(image, largest), size);
}

Array random_flip(const Array& image, const RandomFlipOptions& options) {
  const FunctionScope scope("random_flip");
  checked_image_size("random_flip", image);
  const Array mirrored = options.horizontal && draw_offset(1) == 1 ? flip(image, 2) : image;
  return options.vertical && draw_offset(1) == 1 ? flip(mirrored, 1) : mirrored;
}

Array normalize(const Array& image, const std::vector<double>& mean,
                const std::vector<double>& stddev) {
  const FunctionScope scope("normalize");
  checked_image_size("normalize", image);
  require_floating("normalize", image.dtype());
  for (const double each : stddev) {
    if (!(each > 0)) fail<ValueError>("normalize", "the deviation {} is not positive", each);
  }
  const auto on_host = using_device(Device());
  const auto by_channel = [&](const char* what, const std::vector<double>& values) {
    if (values.size() != 1 && std::ssize(values) != image.shape()[0]) {
      fail<ValueError>("normalize", "there are {} {} for an image of shape {}", values.size(), what,
                       image.shape());
    }
    return array(values, {std::ssize(values), 1, 1}).astype(image.dtype()).to(image.device());
  };
  const Array centred = image - by_channel("means", mean);
  return centred / by_channel("deviations", stddev);
}

Array color_jitter(const Array& image, const ColorJitterOptions& options) {
  const FunctionScope scope("color_jitter");
  checked_image_size("color_jitter", image);
  require_floating("color_jitter", image.dtype());
  if (image.shape()[0] != 1 && image.shape()[0] != 3) {
    fail<ShapeError>("color_jitter", "needs 1 or 3 channels, but the shape is {}", image.shape());
  }
  if (!(options.hue >= 0 && options.hue <= 0.5)) {
    fail<ValueError>("color_jitter", "the hue {} is not from 0 to 0.5", options.hue);
  }
  const auto factor = [](const char* what, double most) {
    if (!(most >= 0) || std::isinf(most)) {
      fail<ValueError>("color_jitter", "the {} {} is not a finite number from 0", what, most);
    }
    return static_cast<float>(draw_between(std::max(1 - most, 0.0), 1 + most));
  };
  const Array result = empty(image.shape(), float32, Device());
  result.assign(image.to(Device()));
  using Color = ColorPlanes::Color;
  const ColorPlanes planes(result);
  planes.stretch(factor("brightness", options.brightness), [](Color /*color*/) { return 0.0F; });
  planes.stretch(factor("contrast", options.contrast),
                 [mean = planes.mean_grey()](Color /*color*/) { return mean; });
  planes.stretch(factor("saturation", options.saturation),
                 [](Color color) { return ColorPlanes::grey_of(color); });
  if (options.hue != 0) {
    const auto sixths = static_cast<float>(6 * draw_between(-options.hue, options.hue));
    planes.change([&](Color color) { return with_hue_turned(color, sixths); });
  }
  return result.astype(image.dtype()).to(image.device());
}

}  // namespace catena::transforms
