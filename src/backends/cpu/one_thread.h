#pragma once

#include "catena/core/config.h"

namespace catena::cpu {

inline constinit thread_local bool keeps_to_one_thread = false;

/// In this scope `num_threads()` is 1 for the calling thread, which so starts no others.
inline ConfigScope<bool> one_thread_mode() { return {keeps_to_one_thread, true}; }

}  // namespace catena::cpu
