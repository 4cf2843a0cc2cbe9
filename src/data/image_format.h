#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "catena/data/image.h"
#include "io/file.h"

// What stb does not read of PNG and JPEG files, and does not check.
namespace catena::data {

struct CheckedImage {
  /// What is fit to give to stb.
  std::string bytes;
  std::int64_t height = 0;
  std::int64_t width = 0;
  /// EXIF's, from 1 to 8.
  int orientation = 1;
};

/// Refuses a file of another format, or one that is cut short, or damaged in its structure.
CheckedImage check_image(const io::Origin& file, std::string_view bytes);

/// From the TIFF structure that holds EXIF data. It is 1 where that is damaged or has none.
int exif_orientation(std::string_view tiff);

void check_image_options(const char* function, const ImageOptions& options);

}  // namespace catena::data
