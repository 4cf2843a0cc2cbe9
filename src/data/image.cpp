#include "catena/data/image.h"

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <memory>

#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "core/function_scope.h"
#include "data/image_format.h"
#include "data/pixels.h"
#include "io/whole_file.h"

namespace catena {
namespace {

void check_pixel_count(const io::Origin& file, const data::CheckedImage& image,
                       std::int64_t max_pixels) {
  // Each factor is below 2^32.
  const std::uint64_t pixels = static_cast<std::uint64_t>(image.height) * image.width;
  if (std::cmp_greater(pixels, max_pixels)) {
    file.refuse("its {} x {} pixels are more than the {} of the option `max_pixels`", image.width,
                image.height, max_pixels);
  }
  // A pixel of PNG takes a bit at least before it is deflated, and JPEG is far from that.
  if (pixels / CHAR_BIT > image.bytes.size() * io::kMaxExpansion) {
    file.refuse("it is too small to hold {} x {} pixels", image.width, image.height);
  }
  if (image.bytes.size() > INT_MAX) file.refuse("it has 2 GiB or more");
}

/// (height, width, channels): uint8, or float64 from 0 to 1 where 16 bits are there and wanted.
Array decode_pixels(const io::Origin& file, const std::string& bytes, const ImageOptions& options) {
  const auto* start = reinterpret_cast<const stbi_uc*>(bytes.data());
  const auto size = static_cast<int>(bytes.size());
  const bool is_deep = options.dtype != uint8 && stbi_is_16_bit_from_memory(start, size) != 0;
  int height = 0;
  int width = 0;
  int stored = 0;
  const auto load = [&](auto function) -> void* {
    return function(start, size, &width, &height, &stored, options.channels);
  };
  const std::shared_ptr<void> pixels(
      is_deep ? load(stbi_load_16_from_memory) : load(stbi_load_from_memory), stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    file.refuse("it cannot be decoded ({})", reason != nullptr ? reason : "damaged");
  }
  const Shape shape{height, width, options.channels};
  if (!is_deep) return from_memory(pixels.get(), shape, uint8, {.owner = pixels});
  Array fractions = empty(shape, float64, Device());
  const auto* levels = static_cast<const std::uint16_t*>(pixels.get());
  std::transform(levels, levels + fractions.size(), fractions.mutable_data<double>(),
                 [](std::uint16_t level) { return level / 65535.0; });
  return fractions;
}

/// A view of (channels, height, width) as the camera was held.
Array turned_upright(Array image, int orientation) {
  if (orientation >= 5) image = swapaxes(image, 1, 2);
  // From 5 on, the four kinds of mirroring come again.
  const int mirroring = (orientation - 1) % 4;
  if (mirroring == 1 || mirroring == 2) image = flip(image, 2);
  return mirroring >= 2 ? flip(image, 1) : image;
}

std::vector<std::uint8_t> levels_of_pixels(const Array& pixels) {
  if (pixels.dtype() == uint8) return pixels.to_vector<std::uint8_t>();
  std::vector<std::uint8_t> levels;
  levels.reserve(pixels.size());
  for (const float value : pixels.to_vector<float>()) {
    if (std::isnan(value)) fail<ValueError>("save_png", "the image holds NaN");
    levels.push_back(static_cast<std::uint8_t>(std::lround(std::clamp(value, 0.0F, 1.0F) * 255)));
  }
  return levels;
}

}  // namespace

void data::check_image_options(const char* function, const ImageOptions& options) {
  require_pixel_dtype(function, options.dtype);
  if (options.channels < 1 || options.channels > 4) {
    fail<ValueError>(function, "the channels must be from 1 to 4, not {}", options.channels);
  }
}

Array load_image(const std::string& path, const ImageOptions& options) {
  const FunctionScope scope("load_image");
  data::check_image_options("load_image", options);
  const io::Origin file{"load_image", path};
  const data::CheckedImage image = data::check_image(file, io::read_whole_file(file));
  check_pixel_count(file, image, options.max_pixels);
  const Array planes = moveaxis(decode_pixels(file, image.bytes, options), 2, 0);
  return data::scaled_pixels(turned_upright(planes, image.orientation).copy(), options.dtype)
      .to(config().device);
}

void save_png(const std::string& path, const Array& image) {
  // stb counts in an int, and deflating may add to the size.
  constexpr std::int64_t kMostValues = std::int64_t{1} << 28;
  constexpr std::int64_t kLongestSide = std::int64_t{1} << 20;
  const FunctionScope scope("save_png");
  data::require_pixel_dtype("save_png", image.dtype());
  const Array planes = image.ndim() == 2 ? expand_dims(image, 0) : image;
  const Shape& shape = planes.shape();
  if (shape.ndim() != 3 || shape[0] > 4 || image.size() == 0) {
    fail<ShapeError>("save_png", "needs (height, width) or (1 to 4, height, width), but got {}",
                     image.shape());
  }
  if (image.size() > kMostValues || std::max(shape[1], shape[2]) > kLongestSide) {
    fail<ShapeError>("save_png", "{} is past the limits of 2^28 values and 2^20 along a side",
                     image.shape());
  }
  const std::vector<std::uint8_t> levels = levels_of_pixels(moveaxis(planes, 0, 2));
  std::string bytes;
  const auto append = [](void* to, void* piece, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(piece), size);
  };
  if (stbi_write_png_to_func(append, &bytes, static_cast<int>(shape[2]), static_cast<int>(shape[1]),
                             static_cast<int>(shape[0]), levels.data(), 0) == 0) {
    fail<OutOfMemoryError>("save_png", "cannot get the memory to compress {}", image.shape());
  }
  const io::Origin file{"save_png", path};
  io::replace_file(file, [&](const std::string& to) { io::write_bytes(file, to, {bytes}); });
}

}  // namespace catena
