#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/through.h"

namespace catena::plan {
namespace {

bool is_plain_copy(const Task& map) {
  return &formula_of(map) == &identity_program() && map.inputs[0].is_array() &&
         map.inputs[0].layout->dtype == map.output().layout->dtype;
}

/// Whether a task reads this layout without first making the copy that it replaces.
bool reads_in_place(const Task& task, std::size_t input, const Layout& layout) {
  if (task.as<primitive::Gemm>() == nullptr) {
    return task.as<primitive::Map>() != nullptr || task.as<primitive::Reduce>() != nullptr ||
           task.as<primitive::Concat>() != nullptr || checks_indices(task);
  }
  const int last = layout.shape.ndim() - 1;
  if (input == 2 || repeats(layout) || extent_of(layout).begin < 0) return false;
  return layout.strides[last] == 1 || layout.strides[last - 1] == 1;
}

}  // namespace

void fold_views(Tape& tape) {
  Producers producers(tape);
  for (std::int32_t position = 0; Task & task : tape.tasks) {
    for (std::size_t index = 0; index < task.inputs.size(); ++index) {
      Ref& input = task.inputs[index];
      const auto copy = producers.behind(input, task);
      if (!copy || !is_plain_copy(copy->map)) continue;
      const auto source =
          seen_through(*tape.layouts, input, copy->map.output(), copy->map.inputs[0]);
      if (!source) continue;
      // A copy that rearranges is worth keeping for several readers. Libraries may need alignment.
      const bool is_alike = source->layout == input.layout &&
                            source->offset % 16 == input.offset % 16 &&
                            (task.device().is_cpu() || tape.is_temporary(source->buffer));
      if (is_alike || (producers.uses()[input.buffer].reads == 1 &&
                       reads_in_place(task, index, *source->layout))) {
        input = *source;
      }
    }
    producers.pass(position++);
  }
}

}  // namespace catena::plan
