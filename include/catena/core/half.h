#pragma once

#include <bit>
#include <cstdint>

namespace catena {

// The conversions are branch-free so that loops over them vectorise.

/// An IEEE binary16 value. It is a storage type: arithmetic happens in float.
struct Float16 {
  std::uint16_t bits = 0;

  Float16() = default;

  explicit Float16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = word & 0x7FFFFFFFU;
    // Adding 0.5 rounds a value under 2^-14 to a multiple of 2^-24, the subnormal spacing.
    const std::uint32_t subnormal =
        std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000U;
    const std::uint32_t normal = (magnitude - 0x38000000U + 0xFFFU + (magnitude >> 13 & 1U)) >> 13;
    std::uint32_t result = magnitude < 0x38800000U ? subnormal : normal;
    result = magnitude >= 0x47800000U ? 0x7C00U : result;
    result = magnitude > 0x7F800000U ? 0x7E00U : result;
    bits = static_cast<std::uint16_t>(result | (word >> 16 & 0x8000U));
  }

  /// Exact.
  operator float() const {
    const std::uint32_t magnitude = bits & 0x7FFFU;
    const auto subnormal = std::bit_cast<std::uint32_t>(
        static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F);
    const std::uint32_t rebias = magnitude >= 0x7C00U ? 0x70000000U : 0x38000000U;
    const std::uint32_t result = magnitude < 0x400U ? subnormal : (magnitude << 13) + rebias;
    return std::bit_cast<float>(result | (bits & 0x8000U) << 16);
  }
};

/// The upper half of a float. It is a storage type: arithmetic happens in float.
struct BFloat16 {
  std::uint16_t bits = 0;

  BFloat16() = default;

  explicit BFloat16(float value) {
    const auto word = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t rounded = word + 0x7FFFU + (word >> 16 & 1U);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
    bits = static_cast<std::uint16_t>((is_nan ? word | 0x400000U : rounded) >> 16);
  }

  /// Exact.
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

}  // namespace catena
