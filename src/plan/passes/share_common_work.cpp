#include <algorithm>
#include <unordered_map>
#include <utility>

#include "plan/passes.h"

namespace catena::plan {
namespace {

/// A larger value is shared only while it is kept anyway.
constexpr std::int64_t kLargestKeptForSharing = 1024;

std::size_t hash_of(const Task& task) {
  std::size_t hash = task.primitive.index();
  if (const auto* map = task.as<primitive::Map>())
    hash = mix(hash, std::bit_cast<std::uintptr_t>(map->program));
  for (const Ref& input : task.inputs) {
    hash = mix(mix(mix(hash, input.buffer), input.offset + input.number_bits()),
               std::bit_cast<std::uintptr_t>(input.layout));
  }
  return hash;
}

bool computes_the_same(const Task& a, const Task& b) {
  return a.primitive == b.primitive && a.inputs == b.inputs &&
         std::ranges::equal(a.outputs, b.outputs, [](const Ref& x, const Ref& y) {
           return x.layout == y.layout && x.offset == y.offset;
         });
}

}  // namespace

void share_common_work(Tape& tape) {
  const Uses uses(tape);
  struct Earlier {
    std::size_t kept_at;
    std::int32_t position;
  };
  std::unordered_map<std::size_t, Earlier> seen(tape.tasks.size());
  std::vector<std::int32_t> written_at(tape.buffers.size(), kNone);
  std::vector<Ref> moves(tape.buffers.size());
  std::size_t kept = 0;

  const auto can_serve = [&](const Earlier& earlier, const Task& task, std::int32_t position) {
    const Task& first = tape.tasks[earlier.kept_at];
    const auto is_unchanged = [&](const Ref& input) {
      return !input.is_array() || written_at[input.buffer] < earlier.position;
    };
    const auto is_at_hand = [&](const Ref& output) {
      return tape.buffers[output.buffer].bytes <= kLargestKeptForSharing ||
             uses[output.buffer].last_read + 4 >= position;
    };
    return computes_the_same(first, task) && std::ranges::all_of(task.inputs, is_unchanged) &&
           std::ranges::all_of(first.outputs, is_at_hand);
  };
  for (std::int32_t position = 0; position < std::ssize(tape.tasks); ++position) {
    Task& task = tape.tasks[position];
    move_buffers(task, moves);
    if (std::ranges::all_of(task.outputs,
                            [&](const Ref& output) { return uses.is_value(output.buffer); })) {
      const auto [entry, is_new] = seen.try_emplace(hash_of(task));
      if (!is_new && can_serve(entry->second, task, position)) {
        for (std::size_t index = 0; index < task.outputs.size(); ++index) {
          moves[task.outputs[index].buffer] = {
              tape.tasks[entry->second.kept_at].outputs[index].buffer};
        }
        continue;
      }
      entry->second = {kept, position};
    }
    for (const Ref& output : task.outputs) written_at[output.buffer] = position;
    if (&tape.tasks[kept++] != &task) tape.tasks[kept - 1] = std::move(task);
  }
  tape.tasks.resize(kept);
}

}  // namespace catena::plan
