#pragma once

#include <chrono>
#include <span>

#include "catena/array/array.h"
#include "catena/core/runtime.h"
#include "core/thread_state.h"

namespace catena {

/// The time in seconds, once the devices of these arrays have done their work.
inline double seconds_after(std::span<const Array> arrays) {
  for (const Array& array : arrays) {
    if (array.defined() && this_thread.step == nullptr) synchronize(array.device());
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace catena
