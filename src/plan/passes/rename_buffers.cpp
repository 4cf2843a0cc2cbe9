#include <numeric>

#include "plan/passes.h"

namespace catena::plan {

// From the end, so that the last contents of a result keep its number.
void rename_buffers(Tape& tape) {
  std::vector<BufferId> names(tape.buffers.size());
  std::iota(names.begin(), names.end(), 0);
  const auto name_of = [&](BufferId buffer) {
    if (names[buffer] == kNone) {
      const Buffer& old = tape.buffers[buffer];
      names[buffer] = tape.add({.device = old.device, .bytes = old.bytes});
    }
    return names[buffer];
  };
  for (auto task = tape.tasks.rbegin(); task != tape.tasks.rend(); ++task) {
    for (Ref& output : task->outputs) {
      const BufferId buffer = output.buffer;
      const bool begins = !tape.is(buffer, Buffer::Kind::outside) && tape.replaces(*task, output);
      output.buffer = name_of(buffer);
      if (begins) names[buffer] = kNone;
    }
    for (Ref& input : task->inputs) {
      if (input.is_array()) input.buffer = name_of(input.buffer);
    }
  }
}

}  // namespace catena::plan
