#pragma once

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

#include "catena/core/half.h"

namespace catena {

/// The type of an array's elements. Each is a name of the namespace too: `catena::float32`.
enum class Dtype : std::uint8_t {
  bool_,  // NOLINT(readability-identifier-naming): NumPy's spelling
  int8,
  uint8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
};
using enum Dtype;

/// Bool is neither.
constexpr bool is_floating(Dtype dtype) { return dtype >= float16; }
constexpr bool is_integer(Dtype dtype) { return dtype >= int8 && dtype <= int64; }

/// The size of one element in bytes.
constexpr std::int64_t item_size(Dtype dtype) {
  // One hexadecimal digit for each dtype, with bool on the right.
  return 0x8422842111 >> (4 * static_cast<int>(dtype)) & 0xF;
}

/// NumPy's name for the dtype: "float32", "bool".
std::string to_string(Dtype dtype);
std::ostream& operator<<(std::ostream& out, Dtype dtype);

/// The inverse of `to_string`. Throws DtypeError for any other name.
Dtype parse_dtype(std::string_view name);

/// A C++ type that one of the dtypes stores.
template <class T>
concept Element = std::same_as<T, bool> || std::same_as<T, std::uint8_t> ||
                  (std::signed_integral<T> && !std::same_as<T, char>) ||
                  std::same_as<T, Float16> || std::same_as<T, BFloat16> || std::same_as<T, float> ||
                  std::same_as<T, double>;

/// The dtype whose elements have this C++ type.
template <Element T>
constexpr Dtype dtype_of() {
  if constexpr (std::same_as<T, bool>) return bool_;
  if constexpr (std::same_as<T, std::uint8_t>) return uint8;
  if constexpr (std::same_as<T, Float16>) return float16;
  if constexpr (std::same_as<T, BFloat16>) return bfloat16;
  if constexpr (std::same_as<T, float>) return float32;
  if constexpr (std::same_as<T, double>) return float64;
  if constexpr (sizeof(T) == 1) return int8;
  if constexpr (sizeof(T) == 2) return int16;
  return sizeof(T) == 4 ? int32 : int64;
}

}  // namespace catena
