#include "plan/tape.h"

#include <algorithm>

namespace catena::plan {

bool updates(const Task& task) {
  if (const auto* map = task.as<primitive::Map>()) return map->accumulate != 0;
  if (const auto* gemm = task.as<primitive::Gemm>()) return gemm->accumulate;
  return task.as<primitive::Scatter>() != nullptr;
}

bool Tape::replaces(const Task& task, const Ref& output) const {
  // A draw advances its state in place, and under `forget` that state is a temporary.
  const bool advances = task.as<primitive::Random>() != nullptr && task.outputs.size() > 1 &&
                        output.buffer == task.outputs[1].buffer;
  return covers(output) && !updates(task) && !advances;
}

bool Tape::writes_outside(const Task& task) const {
  return std::ranges::any_of(
      task.outputs, [&](const Ref& output) { return is(output.buffer, Buffer::Kind::outside); });
}

Dtype compute_dtype_of(const Task& task) {
  Dtype widest = bool_;
  task.for_each_array([&](const Ref& ref) { widest = std::max(widest, ref.layout->dtype); });
  return compute_dtype(widest);
}

Uses::Uses(const Tape& tape) : uses_(tape.buffers.size()), is_value_(tape.buffers.size()) {
  for (std::int32_t position = 0; const Task& task : tape.tasks) {
    task.for_each_read([&](const Ref& input) {
      Use& use = uses_[input.buffer];
      if (use.reads++ == 0) use.first_read = position;
      use.last_read = position;
    });
    for (const Ref& output : task.outputs) {
      Use& use = uses_[output.buffer];
      is_value_[output.buffer] = use.writes++ == 0 && use.reads == 0 &&
                                 tape.is_temporary(output.buffer) && tape.replaces(task, output);
      use.last_write = position;
    }
    ++position;
  }
}

bool Uses::inputs_last(const Task& task, std::int32_t position) const {
  return std::ranges::all_of(task.inputs, [&](const Ref& input) {
    return !input.is_array() || uses_[input.buffer].last_write < position;
  });
}

void move_buffers(Task& task, const std::vector<Ref>& moves) {
  for (std::vector<Ref>* refs : {&task.inputs, &task.outputs}) {
    for (Ref& ref : *refs) {
      if (!ref.is_array() || ref.buffer >= std::ssize(moves) || !moves[ref.buffer].is_array())
        continue;
      ref.offset += moves[ref.buffer].offset;
      ref.buffer = moves[ref.buffer].buffer;
    }
  }
}

}  // namespace catena::plan
