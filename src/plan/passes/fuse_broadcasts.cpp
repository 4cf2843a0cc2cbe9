#include "plan/map_builder.h"
#include "plan/passes.h"
#include "plan/through.h"

namespace catena::plan {
namespace {

// The repeated work that saves a task: in all on the CPU, and for each element on a GPU.
constexpr std::int64_t kMostRepeatedWork = 256;
constexpr std::int64_t kMostRepeatedCost = 8;

bool is_worth_repeating(const Task& reader, const Producers::Found& producer) {
  const std::int64_t extra = reader.output().layout->size - producer.map.output().layout->size;
  const std::int64_t cost = effort_of(formula_of(producer.map), producer.output).cost;
  return reader.device().is_cpu() ? extra * cost <= kMostRepeatedWork
                                  : extra <= 0 || cost <= kMostRepeatedCost;
}

}  // namespace

void fuse_broadcasts(Tape& tape) {
  Producers producers(tape);
  // A value that a Map takes over from its producer gains no reader: the producer goes.
  for (std::int32_t position = 0; const Task& task : tape.tasks) {
    for (std::size_t input = 0;
         task.as<primitive::Map>() != nullptr && input < task.inputs.size();) {
      const Ref& view = task.inputs[input];
      const auto producer = producers.behind(view, task);
      const bool is_fused = producer && producer->map.outputs.size() == 1 &&
                            producers.uses()[view.buffer].reads == 1 &&
                            view.layout != producer->map.output().layout &&
                            is_worth_repeating(task, *producer) &&
                            producers.compute_inside(position, input, *producer);
      input = is_fused ? 0 : input + 1;
    }
    producers.pass(position++);
  }
}

}  // namespace catena::plan
