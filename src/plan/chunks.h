#pragma once

#include <cstdint>
#include <span>

#include "plan/tape.h"

// The costs by which rows are cut into chunks and shared among threads.
namespace catena::plan {

/// Whether chunks of a task's rows take about as long together as the task does in one piece.
bool suits_chunks(const Task& task, std::int64_t rows, int threads);

/// Sets the chunk and the threads of a region with these tasks. One chunk means no region.
void choose_chunks(Region& region, std::span<const Task> tasks, int threads);

}  // namespace catena::plan
