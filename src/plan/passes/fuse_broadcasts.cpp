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
  producers.compute_inside_readers(
      [&](std::int32_t position, const Ref& view, const Producers::Found& producer) {
        return producer.map.outputs.size() == 1 && producers.uses()[view.buffer].reads == 1 &&
               view.layout != producer.map.output().layout &&
               is_worth_repeating(tape.tasks[position], producer);
      });
}

}  // namespace catena::plan
