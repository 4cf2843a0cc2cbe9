#include "io/source.h"

#include <algorithm>
#include <array>

#include "catena/array/creation.h"

namespace catena::io {
namespace {

/// The libraries below count bytes in 32 bits.
constexpr std::size_t kLargestRead = std::size_t{1} << 30;

}  // namespace

void Source::read(const char* what, void* out, std::size_t count) {
  auto* next = static_cast<std::byte*>(out);
  while (count > 0) {
    const std::size_t got = count <= remaining_ ? read_(next, std::min(count, kLargestRead)) : 0;
    if (got == 0) origin_.refuse("it ends within its {}", what);
    next += got;
    count -= got;
    remaining_ -= got;
  }
}

std::uint64_t Source::read_number(const char* what, std::size_t bytes, std::endian order) {
  std::array<std::uint8_t, sizeof(std::uint64_t)> digits{};
  read(what, digits.data(), bytes);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes; ++i) {
    value = value << 8 | digits[order == std::endian::big ? i : bytes - 1 - i];
  }
  return value;
}

Array Source::read_array(const Shape& shape, Dtype dtype, std::endian order) {
  const std::int64_t size = item_size(dtype);
  const auto bytes = static_cast<std::size_t>(shape.elements() * size);
  if (bytes > remaining_) {
    origin_.refuse("the shape {} of {} needs {} bytes, but it holds {} at most", shape, dtype,
                   bytes, remaining_);
  }
  Array array = empty(shape, dtype, Device());
  auto* data = static_cast<std::byte*>(array.mutable_raw_data());
  read("data", data, bytes);
  if (order != std::endian::native && size > 1) {
    for (std::byte* item = data; item != data + bytes; item += size) {
      std::reverse(item, item + size);
    }
  }
  return array;
}

std::uint64_t Source::skip_rest() {
  std::array<std::byte, 4096> unused;
  std::uint64_t total = 0;
  while (const std::size_t got = read_(unused.data(), unused.size())) {
    total += got;
    if (total > remaining_) origin_.refuse("it holds more data than it declares");
  }
  return total;
}

Source file_source(const Origin& file) {
  const std::shared_ptr<std::FILE> in = open_to_read(file);
  return {file, regular_file_size(file), [file, in](void* out, std::size_t count) {
            const std::size_t got = std::fread(out, 1, count, in.get());
            if (std::ferror(in.get()) != 0) file.refuse_errno();
            return got;
          }};
}

Shape checked_shape(const Origin& origin, std::span<const std::int64_t> lengths) {
  try {
    const Shape shape(lengths);
    static_cast<void>(shape.elements());
    return shape;
  } catch (const ShapeError& error) {
    origin.refuse("no array can have its shape ({})", error.what());
  }
}

}  // namespace catena::io
