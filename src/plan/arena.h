#pragma once

#include <cstdint>
#include <vector>

#include "plan/tape.h"

namespace catena::plan {

/// Where the temporaries of a tape lie. Those that are never needed together share memory.
struct Arena {
  struct Place {
    std::int64_t offset = 0;
    /// Not 0 for a buffer that begins and ends within a region. It holds one chunk of rows, and
    /// each thread has its own, this many bytes after the last thread's.
    std::int64_t thread_step = 0;
  };
  struct Part {
    Device device;
    std::int64_t bytes;
  };

  std::int64_t bytes() const;

  /// By buffer.
  std::vector<Place> places;
  std::vector<Part> parts;
};

Arena plan_arena(const Tape& tape);

}  // namespace catena::plan
