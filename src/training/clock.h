#pragma once

#include <chrono>

namespace catena {

/// A reading of a clock that never jumps.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace catena
