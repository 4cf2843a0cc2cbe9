#include "data/image_format.h"

#include <zlib.h>

#include <algorithm>
#include <bitset>
#include <map>

namespace catena::data {
namespace {

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
constexpr std::string_view kJpegSignature = "\xFF\xD8";
constexpr std::string_view kExifSignature{"Exif\0\0", 6};

/// An unsigned integer of up to 4 bytes, or 0 if they are not all there.
std::uint32_t number_at(std::string_view bytes, std::size_t offset, std::size_t count,
                        bool big_endian = true) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; offset + count <= bytes.size() && i < count; ++i) {
    value =
        value << 8 | static_cast<std::uint8_t>(bytes[offset + (big_endian ? i : count - 1 - i)]);
  }
  return value;
}

/// Keeps the chunks that make up the pixels.
CheckedImage check_png(const io::Origin& file, std::string_view rest) {
  constexpr std::size_t kFrameBytes = 12;  // the length, the type and the checksum
  CheckedImage image{std::string(kPngSignature)};
  rest.remove_prefix(kPngSignature.size());
  for (std::string_view type; type != "IEND";) {
    const std::size_t length = number_at(rest, 0, 4);
    if (rest.size() < length + kFrameBytes) file.refuse("the PNG file is cut short");
    const std::string_view chunk = rest.substr(0, length + kFrameBytes);
    const std::string_view content = chunk.substr(8, length);
    rest.remove_prefix(chunk.size());
    type = chunk.substr(4, 4);
    if (type == "CgBI") file.refuse("it is Apple's variant of PNG. Convert it to plain PNG");
    if (type == "eXIf") image.orientation = exif_orientation(content);
    const bool is_optional = (type[0] & 0x20) != 0;
    if (is_optional && type != "tRNS") continue;
    if (crc32_z(0, reinterpret_cast<const Bytef*>(type.data()), length + 4) !=
        number_at(chunk, length + 8, 4)) {
      file.refuse("the PNG file is damaged: a checksum does not match");
    }
    if (type == "IHDR") {
      image.width = number_at(content, 0, 4);
      image.height = number_at(content, 4, 4);
    }
    image.bytes += chunk;
  }
  return image;
}

/// Keeps the segments, without any bytes between them. stb 2.27 trusts the length of a Huffman
/// table, and reads tables and components that the file never gave.
class JpegCheck {
 public:
  JpegCheck(const io::Origin& file, std::string_view bytes) : file_(file), rest_(bytes) {}

  CheckedImage run() && {
    for (int marker = 0; marker != kEndOfImage;) {
      rest_.remove_prefix(next_marker());
      marker = static_cast<std::uint8_t>(rest_[1]);
      if (marker == kStartOfImage || marker == kEndOfImage) {
        keep(2);
        continue;
      }
      const std::size_t length = number_at(rest_, 2, 2);
      if (rest_.size() < std::max<std::size_t>(length + 2, 4)) refuse_as_cut_short();
      require(length >= 2, "a segment has no length");
      read_segment(marker, keep(length + 2).substr(4));
      if (marker == kStartOfScan) keep(next_marker());
    }
    require(!components_.empty(), "it has no frame");
    for (const auto& [id, component] : components_) {
      require(component.has_data, "a colour has no data");
    }
    return std::move(image_);
  }

 private:
  static constexpr int kHuffmanTables = 0xC4;
  static constexpr int kStartOfImage = 0xD8;
  static constexpr int kEndOfImage = 0xD9;
  static constexpr int kStartOfScan = 0xDA;
  static constexpr int kQuantizationTables = 0xDB;
  static constexpr int kExif = 0xE1;
  static constexpr int kBaselineFrame = 0xC0;
  static constexpr int kProgressiveFrame = 0xC2;
  static constexpr int kLastFrame = 0xCF;

  struct Component {
    std::uint32_t quantization;
    bool has_data = false;
  };

  [[noreturn]] void refuse_as_cut_short() const { file_.refuse("the JPEG file is cut short"); }
  void require(bool condition, const char* fault) const {
    if (!condition) file_.refuse("the JPEG file is damaged: {}", fault);
  }

  std::string_view keep(std::size_t count) {
    const std::string_view kept = rest_.substr(0, count);
    image_.bytes += kept;
    rest_.remove_prefix(count);
    return kept;
  }

  /// Passes over escaped bytes, filling and restart markers.
  std::size_t next_marker() const {
    for (std::size_t at = rest_.find('\xFF'); at < rest_.size() && at + 1 < rest_.size();
         at = rest_.find('\xFF', at + 1)) {
      const auto code = static_cast<std::uint8_t>(rest_[at + 1]);
      if (code != 0 && code != 0xFF && (code & 0xF8) != 0xD0) return at;
    }
    refuse_as_cut_short();
  }

  void read_segment(int marker, std::string_view content) {
    if (marker == kHuffmanTables) return read_huffman_tables(content);
    if (marker == kQuantizationTables) return read_quantization_tables(content);
    if (marker == kStartOfScan) return read_scan(content);
    if (marker >= kBaselineFrame && marker <= kLastFrame) return read_frame(marker, content);
    if (marker == kExif && content.starts_with(kExifSignature) && !std::exchange(has_exif_, true)) {
      image_.orientation = exif_orientation(content);
    }
  }

  void read_huffman_tables(std::string_view content) {
    while (!content.empty()) {
      std::size_t codes = 0;
      for (std::size_t bits = 1; bits <= 16; ++bits) codes += number_at(content, bits, 1);
      require(codes <= 256 && 17 + codes <= content.size(), "a Huffman table is too long");
      has_huffman_.set(number_at(content, 0, 1));
      content.remove_prefix(17 + codes);
    }
  }

  void read_quantization_tables(std::string_view content) {
    while (!content.empty()) {
      const std::uint32_t head = number_at(content, 0, 1);
      const std::size_t size = head >> 4 != 0 ? 129 : 65;
      require(size <= content.size(), "a quantization table is too short");
      has_quantization_.set(head & 15);
      content.remove_prefix(size);
    }
  }

  void read_frame(int marker, std::string_view content) {
    if (marker > kProgressiveFrame || number_at(content, 0, 1) != 8) {
      file_.refuse("it is a lossless, arithmetic or 12-bit JPEG file. Convert it to PNG");
    }
    require(components_.empty(), "it has two frames");
    is_progressive_ = marker == kProgressiveFrame;
    image_.height = number_at(content, 1, 2);
    image_.width = number_at(content, 3, 2);
    const std::size_t count = number_at(content, 5, 1);
    for (std::size_t i = 0; i < count; ++i) {
      components_[number_at(content, 6 + 3 * i, 1)] = {number_at(content, 8 + 3 * i, 1)};
    }
    require(count != 0 && components_.size() == count, "its colours are not distinct");
  }

  void read_scan(std::string_view content) {
    const std::size_t count = number_at(content, 0, 1);
    // A progressive scan has either the means of the blocks or their details, and may refine them.
    const bool has_means = !is_progressive_ || number_at(content, 1 + 2 * count, 1) == 0;
    const bool has_details = !is_progressive_ || !has_means;
    const bool refines = is_progressive_ && number_at(content, 3 + 2 * count, 1) >> 4 != 0;
    for (std::size_t i = 0; i < count; ++i) {
      const auto found = components_.find(number_at(content, 1 + 2 * i, 1));
      require(found != components_.end(), "a scan is of an unknown colour");
      const std::uint32_t tables = number_at(content, 2 + 2 * i, 1);
      require((!has_means || refines || has_huffman_[tables >> 4]) &&
                  (!has_details || has_huffman_[16 | (tables & 15)]),
              "a Huffman table is missing");
      require(has_quantization_[found->second.quantization], "a quantization table is missing");
      found->second.has_data |= has_means && !refines;
    }
  }

  const io::Origin& file_;
  std::string_view rest_;
  CheckedImage image_;
  std::map<std::uint32_t, Component> components_;
  std::bitset<256> has_huffman_;
  std::bitset<256> has_quantization_;
  bool is_progressive_ = false;
  bool has_exif_ = false;
};

}  // namespace

int exif_orientation(std::string_view tiff) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  constexpr std::uint32_t kLongType = 4;
  constexpr std::size_t kEntryBytes = 12;
  if (tiff.starts_with(kExifSignature)) tiff.remove_prefix(kExifSignature.size());
  if (!tiff.starts_with("MM") && !tiff.starts_with("II")) return 1;
  const auto number = [&](std::size_t offset, std::size_t count) {
    return number_at(tiff, offset, count, tiff[0] == 'M');
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0, count = number(directory, 2); i < count; ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (entry >= tiff.size()) break;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::uint32_t value = number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

CheckedImage check_image(const io::Origin& file, std::string_view bytes) {
  if (bytes.starts_with(kPngSignature)) return check_png(file, bytes);
  if (bytes.starts_with(kJpegSignature)) return JpegCheck(file, bytes).run();
  if (bytes.empty()) file.refuse("it is empty");
  // Browsers and phones save these under the name of a JPEG file.
  const auto has_at = [&](std::size_t offset, std::string_view mark) {
    return bytes.substr(std::min(offset, bytes.size())).starts_with(mark);
  };
  const char* format = has_at(8, "WEBP")   ? "WebP"
                       : has_at(4, "ftyp") ? "HEIC or AVIF"
                       : has_at(0, "GIF8") ? "GIF"
                       : has_at(0, "BM")   ? "BMP"
                                           : nullptr;
  if (format != nullptr) file.refuse("it is {}. Convert it to PNG or JPEG", format);
  file.refuse("it is not a PNG or JPEG file");
}

}  // namespace catena::data
