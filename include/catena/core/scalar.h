#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace catena {

/// A C++ number as an argument. It has no dtype: it takes that of the array it meets.
class Scalar {
 public:
  constexpr Scalar() = default;

  template <std::integral T>
  constexpr Scalar(T value) : bits_(static_cast<std::int64_t>(value)) {}

  template <std::floating_point T>
  constexpr Scalar(T value)
      : bits_(std::bit_cast<std::int64_t>(static_cast<double>(value))), is_integer_(false) {}

  /// Whether it is held as an integer.
  constexpr bool is_integer() const { return is_integer_; }

  /// An integer beyond 2^53 is rounded.
  constexpr double to_double() const {
    return is_integer_ ? static_cast<double>(bits_) : std::bit_cast<double>(bits_);
  }

  /// Rounds towards zero. NaN and values out of range give the lowest int64, as in NumPy.
  constexpr std::int64_t to_int64() const {
    if (is_integer_) return bits_;
    const double value = to_double();
    return value > -0x1p63 && value < 0x1p63 ? static_cast<std::int64_t>(value) : INT64_MIN;
  }

 private:
  std::int64_t bits_ = 0;
  bool is_integer_ = true;
};

}  // namespace catena
