#include <algorithm>
#include <utility>

#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/through.h"

namespace catena::plan {
namespace {

void take_in(Tape& tape, Task& task, const Task& map) {
  Task fused{task.primitive, {}, task.outputs, task.origin};
  for (const Ref& input : map.inputs) {
    const auto source = seen_through(*tape.layouts, task.inputs[0], map.output(), input);
    if (!source) return;
    fused.inputs.push_back(*source);
  }
  auto& reduce = std::get<primitive::Reduce>(fused.primitive);
  const Dtype compute = compute_dtype_of(map);
  if (std::ranges::none_of(fused.inputs, &Ref::is_array) || compute_dtype_of(fused) != compute ||
      compute_dtype_of(task) != compute ||
      (reduce.fold == primitive::Fold::mean && compute == float64)) {
    return;
  }
  reduce.program = &formula_of(map);
  task = std::move(fused);
}

}  // namespace

void fuse_reductions(Tape& tape) {
  Producers producers(tape);
  for (std::int32_t position = 0; Task & task : tape.tasks) {
    if (const auto* reduce = task.as<primitive::Reduce>();
        reduce != nullptr && reduce->program == nullptr) {
      const Ref& x = task.inputs[0];
      const auto producer = producers.behind(x, task);
      if (producer && producer->map.outputs.size() == 1 && producers.uses()[x.buffer].reads == 1 &&
          !repeats(*x.layout) && is_stored_exactly(producer->map, 0)) {
        take_in(tape, task, producer->map);
      }
    }
    producers.pass(position++);
  }
}

}  // namespace catena::plan
