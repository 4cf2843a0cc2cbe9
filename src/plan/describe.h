#pragma once

#include <string>

#include "plan/tape.h"

namespace catena::plan {

/// A line for each task, and for the start and the end of each region.
std::string describe(const Tape& tape);

/// The function that the task stems from: "tanh", "the gradient of tanh".
std::string origin_of(const Task& task);

}  // namespace catena::plan
