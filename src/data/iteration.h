#pragma once

#include <cstdint>

#include "array/step_recording.h"

// What the iterators share.
namespace catena::data {

/// The most that a loaded position may be, which leaves room to count on.
inline constexpr std::int64_t kLastPosition = std::int64_t{1} << 62;

inline void refuse_inside_step(const char* iterator) {
  if (this_thread.step == nullptr) return;
  this_thread.step->refuse(iterator, "a replay would not take another batch",
                           "call next() outside the step, and pass the arrays as arguments");
}

}  // namespace catena::data
