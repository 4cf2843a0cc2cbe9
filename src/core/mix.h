#pragma once

#include <cstddef>
#include <cstdint>

namespace catena {

/// The hash of a sequence, one word longer.
constexpr std::size_t mix(std::size_t hash, std::uint64_t word) {
  hash = (hash + word + 1) * 0x9E3779B97F4A7C15ULL;
  return hash ^ (hash >> 29);
}

}  // namespace catena
