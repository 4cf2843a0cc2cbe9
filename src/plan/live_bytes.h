#pragma once

#include <cstdint>
#include <vector>

#include "plan/tape.h"

namespace catena::plan {

/// What a buffer takes of the arena.
std::int64_t bytes_in_arena(const Buffer& buffer);

/// For each task, the size of the temporaries that it uses or that wait while it runs.
std::vector<std::int64_t> live_bytes(const Tape& tape);

}  // namespace catena::plan
