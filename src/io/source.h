#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "catena/array/array.h"
#include "io/file.h"

namespace catena::io {

/// Bytes from a file or a member of one, read from first to last.
class Source {
 public:
  /// Reads up to the given count and returns how many it read: 0 at the end. Throws FileError.
  using Read = std::function<std::size_t(void*, std::size_t)>;

  /// `most_bytes` bounds what it can give, and so what is allocated for it.
  Source(Origin origin, std::uint64_t most_bytes, Read read)
      : origin_(std::move(origin)), remaining_(most_bytes), read_(std::move(read)) {}

  const Origin& origin() const { return origin_; }
  /// The most bytes that it can still give.
  std::uint64_t remaining() const { return remaining_; }

  /// `what` names the part in the error for a file that is too short.
  void read(const char* what, void* out, std::size_t count);
  /// An unsigned integer of up to 8 bytes.
  std::uint64_t read_number(const char* what, std::size_t bytes, std::endian order);
  /// Row-major elements. It refuses a shape that the rest cannot hold before allocating.
  Array read_array(const Shape& shape, Dtype dtype, std::endian order);
  /// Reads to the end, which is where checksums are compared, and returns the count of bytes.
  std::uint64_t skip_rest();

 private:
  Origin origin_;
  std::uint64_t remaining_;
  Read read_;
};

/// The bytes of the regular file at `file.name`.
Source file_source(const Origin& file);

/// Refuses more than kMaxDims axes, and more elements than an array can have.
Shape checked_shape(const Origin& origin, std::span<const std::int64_t> lengths);

}  // namespace catena::io
