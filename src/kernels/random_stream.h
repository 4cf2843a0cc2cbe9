#pragma once

#include <cstdint>

#include "catena/core/dtype.h"
#include "kernels/launch.h"

// What every back end's Random shares. Block n of the stream is Philox4x32-10 of the counter
// (n, 0), and gives four 32-bit words. An element takes the next word, or the next two (low, high)
// if it is float64 or an integer.
namespace catena {

/// The part of the stream that belongs to one launch.
struct RandomBlocks {
  std::uint64_t key;
  std::uint64_t first;
  std::int64_t count;
};

std::int64_t random_blocks_for(const View& out);

/// Advances the counter of a state. Threads that draw at once each get a range of their own.
RandomBlocks take_random_blocks(std::byte* state, std::int64_t count);

inline RandomBlocks take_random_blocks(const Launch& work) {
  return take_random_blocks(work.output(1).data, random_blocks_for(work.output()));
}

/// The values of a dtype that lie in [low, high). Rounding must not take a draw out of them.
struct UniformRange {
  UniformRange(double low, double high, Dtype dtype);

  double least;
  double most;
};

}  // namespace catena
