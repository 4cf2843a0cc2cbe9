#include "plan/live_bytes.h"

#include <numeric>

namespace catena::plan {

std::int64_t bytes_in_arena(const Buffer& buffer) {
  return buffer.kind == Buffer::Kind::temporary ? aligned_bytes(buffer.device, buffer.bytes) : 0;
}

std::vector<std::int64_t> live_bytes(const Tape& tape) {
  std::vector<std::int64_t> changes(tape.tasks.size() + 1);
  std::vector<std::int32_t> last_use(tape.buffers.size(), kNone);
  for (std::int32_t position = 0; const Task& task : tape.tasks) {
    task.for_each_array([&](const Ref& ref) {
      const std::int64_t bytes = bytes_in_arena(tape.buffers[ref.buffer]);
      std::int32_t& last = last_use[ref.buffer];
      changes[last == kNone ? position : last + 1] += bytes;
      changes[(last = position) + 1] -= bytes;
    });
    ++position;
  }
  changes.pop_back();
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

}  // namespace catena::plan
