#pragma once

#include <cstdint>

#include "kernels/launch.h"

namespace catena {

/// The factor that the next stage of a Fourier transform takes from a length above 1; 0 if it has
/// none small enough.
constexpr std::int64_t next_radix(std::int64_t length) {
  if (length % 4 == 0) return 4;
  for (std::int64_t radix = 2; radix <= primitive::kLargestRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

/// How many stages a positive length takes; -1 if primitive::Fourier does not take it.
constexpr int fourier_stages(std::int64_t length) {
  int stages = 0;
  for (; length > 1; length /= next_radix(length), ++stages) {
    if (next_radix(length) == 0) return -1;
  }
  return stages;
}

}  // namespace catena
