#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// A snapshot holds only the seed of an order, so a change to what these return breaks the exact
// resumption of older snapshots.
namespace catena::data {

/// The seed that was given, or one from the random stream.
std::uint64_t seed_or_draw(std::optional<std::uint64_t> seed);

/// Word `number` of the SplitMix64 sequence of a seed, fit to be a seed in turn.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t number) {
  std::uint64_t word = seed + (number + 1) * 0x9E3779B97F4A7C15ULL;
  word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL;
  word = (word ^ word >> 27) * 0x94D049BB133111EBULL;
  return word ^ word >> 31;
}

/// The numbers from 0 to count - 1, in an order that depends on the seed alone.
std::vector<std::int64_t> shuffled_order(std::int64_t count, std::uint64_t seed);

}  // namespace catena::data
