#pragma once

#include <stb/stb_image_write.h>
#include <zlib.h>

#include <cstdint>
#include <string>
#include <vector>

// Small image files, made byte by byte.
namespace catena::test {

inline std::string big_endian_bytes(std::uint32_t value, int count) {
  std::string bytes;
  while (count-- > 0) bytes += static_cast<char>(value >> 8 * count);
  return bytes;
}

inline std::string png_chunk(const std::string& type, const std::string& content) {
  const std::string body = type + content;
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian_bytes(content.size(), 4) + body + big_endian_bytes(sum, 4);
}

struct PngSample {
  std::string bytes() const {
    std::string raw;
    for (const std::string& row : rows) raw += '\0' + row;
    uLongf size = compressBound(raw.size());
    std::string packed(size, '\0');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size,
             reinterpret_cast<const Bytef*>(raw.data()), raw.size());
    const std::string header = big_endian_bytes(width, 4) +
                               big_endian_bytes(height != 0 ? height : rows.size(), 4) +
                               std::string{bits, color_type, 0, 0, 0};
    return "\x89PNG\r\n\x1A\n" + png_chunk("IHDR", header) + more_chunks +
           png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
  }

  std::uint32_t width;
  std::vector<std::string> rows;
  char bits = 8;
  char color_type = 0;
  std::string more_chunks = {};
  std::uint32_t height = 0;
};

/// EXIF data whose second entry is the orientation.
inline std::string exif_sample(int orientation, bool big_endian) {
  const auto number = [&](std::uint32_t value, int count) {
    const std::string bytes = big_endian_bytes(value, count);
    return big_endian ? bytes : std::string(bytes.rbegin(), bytes.rend());
  };
  const auto entry = [&](int tag, int value) {
    return number(tag, 2) + number(3, 2) + number(1, 4) + number(value, 2) + number(0, 2);
  };
  return (big_endian ? "MM" : "II") + number(42, 2) + number(8, 4) + number(2, 2) +
         entry(0x0100, 5) + entry(0x0112, orientation) + number(0, 4);
}

/// 16 wide and 8 high: red on the left, blue on the right.
inline std::string jpeg_sample(const std::string& exif = "") {
  std::vector<std::uint8_t> pixels(8 * 16 * 3);
  for (std::size_t i = 0; i < 8 * 16; ++i) pixels[3 * i + (i % 16 < 8 ? 0 : 2)] = 255;
  std::string bytes;
  const auto append = [](void* to, void* piece, int size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(piece), size);
  };
  stbi_write_jpg_to_func(append, &bytes, 16, 8, 3, pixels.data(), 100);
  if (exif.empty()) return bytes;
  return bytes.insert(
      2, "\xFF\xE1" + big_endian_bytes(exif.size() + 8, 2) + std::string("Exif\0\0", 6) + exif);
}

}  // namespace catena::test
