#pragma once

#include <cstdint>
#include <string>

#include "catena/array/array.h"
#include "catena/core/config.h"

namespace catena {

struct ImageOptions {
  /// 1 for grey, 2 for grey and alpha, 3 for RGB or 4 for RGBA, whatever the file has. An alpha
  /// channel that is not asked for is dropped.
  int channels = 3;
  /// A float type for values from 0 to 1, or uint8 for 0 to 255.
  Dtype dtype = config().dtype;
  /// An image with more pixels is refused before it is decoded.
  std::int64_t max_pixels = std::int64_t{1} << 28;
};

/// Reads a PNG or JPEG file, whatever its name, as (channels, height, width), turned upright as its
/// EXIF orientation says. Colour profiles are ignored. Throws FileError.
Array load_image(const std::string& path, const ImageOptions& options = {});

/// Writes (height, width), or (channels, height, width) with 1 to 4 channels, as a PNG file of 8
/// bits. The image is uint8, or floats, which are clipped to [0, 1]. A NaN throws ValueError. The
/// file appears whole or not at all.
void save_png(const std::string& path, const Array& image);

}  // namespace catena
