#pragma once

#include <string>

#include "io/file.h"
#include "kernels/profile.h"

// Chrome's trace-event JSON.
namespace catena::io {

inline std::string event_name(const std::string& function, bool is_backward) {
  return is_backward ? function + " (backward)" : function;
}

/// Replaces the file with the profile's events, on one track for each device.
void write_trace(const Origin& file, const Profile& profile);

}  // namespace catena::io
