#include "kernels/random_stream.h"
#include "plan/passes.h"

namespace catena::plan {

// A graph of launches repeats its arguments, so the counter has to reach it through memory.
void hoist_draws(Tape& tape) {
  if (tape.tasks.empty() || tape.tasks[0].device().is_cpu()) return;
  const Device device = tape.tasks[0].device();
  std::int64_t count = 0;
  for (const Task& task : tape.tasks) {
    const bool draws = task.as<primitive::Random>() != nullptr;
    bool stays = task.device() == device;
    if (!draws) task.for_each_array([&](const Ref& ref) { stays &= ref.layout->device == device; });
    if (!stays) return;
    count += draws ? 1 : 0;
  }
  if (count == 0) return;

  constexpr std::int64_t kStateBytes = 16;
  tape.drawn = tape.add({Buffer::Kind::outside, device, count * kStateBytes});
  const Layout* state = tape.layouts->of(int64, device, {2}, {1});
  for (Task& task : tape.tasks) {
    if (task.as<primitive::Random>() == nullptr) continue;
    const Ref own{tape.drawn, std::ssize(tape.draws) * kStateBytes, state};
    tape.draws.push_back({task.inputs[0], random_blocks_for(*task.output().layout)});
    task.inputs[0] = own;
    task.outputs.pop_back();
  }
}

}  // namespace catena::plan
