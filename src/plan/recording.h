#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/hold.h"
#include "plan/live_numbers.h"
#include "plan/tape.h"

namespace catena::plan {

/// A storage behind an outside buffer. Several share a buffer if they overlap and one is written.
struct Source {
  BufferId buffer;
  /// From the buffer's start to the storage's `data`.
  std::int64_t offset;
  bool is_written;
  /// Which input of the step it is. For those, the rest says nothing.
  std::int32_t input;
  Storage* storage;
  std::uint64_t id;
  std::uint32_t desertions;
};

/// All that the recorder learnt from one run of a step.
struct Recording {
  Tape tape;
  std::vector<Source> sources;
  /// The arrays through which the step reached its sources.
  std::vector<Hold> holds;
  std::vector<Ref> results;
  LiveNumbers numbers;
  /// The peak size of the arrays that the step made, as long as it kept them.
  std::int64_t eager_bytes = 0;
  /// The shapes of the arrays that it made and left behind, such as lazy parameters.
  std::vector<Shape> left_behind;
  /// The identities of those among them that its launches computed.
  std::vector<std::uint64_t> computed_and_left;
};

/// How a second recording differs from the first, live numbers aside, if it does.
std::optional<std::string> difference(const Recording& first, const Recording& second);

[[noreturn]] void refuse_left_behind(const Shape& shape);

}  // namespace catena::plan
