#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>

#include "catena/core/shape.h"

namespace catena {

/// A size along the height and the width of an image: `3`, or `{3, 1}`.
struct Size2 {
  std::int64_t height;
  std::int64_t width;

  template <std::integral T>
  constexpr Size2(T both) : Size2(both, both) {}
  constexpr Size2(std::int64_t rows, std::int64_t columns) : height(rows), width(columns) {}
};

/// A size along each spatial axis, of which there may be any number: `3` for all, or `{3, 1, 1}`.
/// A function throws ValueError for a list that does not fit its input.
class SizeN {
 public:
  /// Left out.
  SizeN() = default;
  template <std::integral T>
  SizeN(T all) : list_{static_cast<std::int64_t>(all)} {}
  SizeN(std::initializer_list<std::int64_t> each) : list_(each) {}
  SizeN(Size2 both) : list_{both.height, both.width} {}
  SizeN(const Shape& each) : list_(each) {}

  /// False if it was left out.
  bool is_given() const { return list_.ndim() != 0; }
  /// The sizes as they were given.
  const Shape& list() const { return list_; }

 private:
  Shape list_;
};

struct OutsizeOptions {
  /// Count a last window that reaches past the padding.
  bool cover_all = false;
  std::int64_t dilate = 1;
};

/// How many windows fit along an axis of this size, which is the length of a convolution's or a
/// pooling's result. It is below 1 if none does. Throws ValueError for a size out of range.
std::int64_t get_conv_outsize(std::int64_t size, std::int64_t ksize, std::int64_t stride,
                              std::int64_t pad, const OutsizeOptions& options = {});

/// The shortest axis along which `size` windows fit, which is the default length of a
/// deconvolution's or an unpooling's result. Throws ValueError for a size out of range.
std::int64_t get_deconv_outsize(std::int64_t size, std::int64_t ksize, std::int64_t stride,
                                std::int64_t pad, const OutsizeOptions& options = {});

}  // namespace catena
