#include <algorithm>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"

namespace catena::plan {

void drop_dead_code(Tape& tape) {
  std::vector<bool> is_read(tape.buffers.size());
  const auto is_needed = [&](const Ref& output) {
    return !tape.is_temporary(output.buffer) || is_read[output.buffer];
  };
  std::size_t first_kept = tape.tasks.size();
  for (std::size_t position = tape.tasks.size(); position-- > 0;) {
    Task& task = tape.tasks[position];
    if (std::ranges::none_of(task.outputs, is_needed) && !may_refuse(task)) continue;
    if (task.as<primitive::Map>() != nullptr && !std::ranges::all_of(task.outputs, is_needed)) {
      std::uint32_t needed = 0;
      for (std::size_t index = 0; index < task.outputs.size(); ++index) {
        if (is_needed(task.outputs[index])) needed |= 1U << index;
      }
      task = rebuilt(tape, task, task.inputs, needed);
      is_read.resize(tape.buffers.size());
    }
    for (const Ref& output : task.outputs) {
      if (tape.replaces(task, output)) is_read[output.buffer] = false;
    }
    task.for_each_read([&](const Ref& input) { is_read[input.buffer] = true; });
    if (--first_kept != position) tape.tasks[first_kept] = std::move(task);
  }
  tape.tasks.erase(tape.tasks.begin(), tape.tasks.begin() + first_kept);
  for (std::size_t buffer = 0; buffer < is_read.size(); ++buffer) {
    if (!is_read[buffer]) tape.buffers[buffer].contents = nullptr;
  }
}

}  // namespace catena::plan
