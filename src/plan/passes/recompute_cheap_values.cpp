#include <algorithm>

#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/through.h"

namespace catena::plan {
namespace {

/// From this size and distance on, a value has left the cache by the time it is read.
constexpr std::int64_t kLeastRecomputedBytes = 64 << 10;
constexpr std::int32_t kLeastRecomputedDistance = 4;
/// About what the processor does while an element comes from memory.
constexpr std::int64_t kMostRecomputedCost = 6;

/// Whether it reads no more than the value would, and keeps nothing large that would have gone.
bool saves_memory(const Tape& tape, const Uses& uses, const Producers::Found& producer,
                  std::int32_t position) {
  const Effort effort = effort_of(formula_of(producer.map), producer.output);
  const std::int64_t bytes = distinct_bytes(*producer.map.outputs[producer.output].layout);
  const Task& reader = tape.tasks[position];
  std::int64_t more_read = 0;
  std::int64_t more_kept = 0;
  for (std::size_t index = 0; index < producer.map.inputs.size(); ++index) {
    const Ref& source = producer.map.inputs[index];
    if ((effort.inputs >> index & 1) == 0 || !source.is_array()) continue;
    if (std::ranges::count(reader.inputs, source.buffer, &Ref::buffer) != 0) continue;
    more_read += distinct_bytes(*source.layout);
    if (tape.is_temporary(source.buffer) && uses[source.buffer].last_read < position) {
      more_kept += tape.buffers[source.buffer].bytes;
    }
  }
  return effort.cost <= kMostRecomputedCost && more_read <= bytes + bytes / 8 &&
         more_kept <= bytes / 8;
}

}  // namespace

void recompute_cheap_values(Tape& tape) {
  // Another primitive cannot compute its input, so what it reads is kept until then anyway.
  std::vector<std::int32_t> kept_until(tape.buffers.size(), kNone);
  for (std::int32_t position = 0; const Task& task : tape.tasks) {
    if (task.as<primitive::Map>() == nullptr) {
      task.for_each_read([&](const Ref& input) { kept_until[input.buffer] = position; });
    }
    ++position;
  }
  Producers producers(tape);
  producers.compute_inside_readers(
      [&](std::int32_t position, const Ref& view, const Producers::Found& producer) {
        return tape.buffers[view.buffer].bytes >= kLeastRecomputedBytes &&
               position - producer.position >= kLeastRecomputedDistance && !repeats(*view.layout) &&
               kept_until[view.buffer] < position - kLeastRecomputedDistance &&
               saves_memory(tape, producers.uses(), producer, position);
      });
}

}  // namespace catena::plan
