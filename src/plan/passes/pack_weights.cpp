#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "core/rounding.h"
#include "kernels/program.h"
#include "plan/live_bytes.h"
#include "plan/passes.h"
#include "plan/products.h"

namespace catena::plan {
namespace {

/// The kernels copy a larger factor block by block in any case.
constexpr std::int64_t kLargestPacked = 512 << 10;
constexpr int kFewestPackedUses = 3;

bool would_be_transposed(const Task& task) {
  const auto* gemm = single_product(task);
  if (gemm == nullptr || !task.device().is_cpu()) return false;
  const Layout& w = *task.inputs[1].layout;
  const int columns = gemm->transpose_b ? 0 : 1;
  return w.dtype >= float32 && w.shape[0] > 1 && w.shape[1] > 1 && w.shape[columns] >= 8 &&
         w.strides[columns] != 1 && !repeats(w) && distinct_bytes(w) <= kLargestPacked;
}

}  // namespace

void pack_weights(Tape& tape, std::int64_t most_bytes) {
  struct Weight {
    int uses = 0;
    std::size_t last_use = 0;
    Ref packed;
  };
  std::map<std::tuple<BufferId, std::int32_t, std::int64_t, const Layout*, bool>, Weight> weights;
  std::vector<Weight*> weight_of(tape.tasks.size());
  std::vector<std::int32_t> versions(tape.buffers.size());
  for (std::size_t position = 0; position < tape.tasks.size(); ++position) {
    const Task& task = tape.tasks[position];
    if (would_be_transposed(task)) {
      const Ref& w = task.inputs[1];
      weight_of[position] = &weights[{w.buffer, versions[w.buffer], w.offset, w.layout,
                                      single_product(task)->transpose_b}];
      ++weight_of[position]->uses;
      weight_of[position]->last_use = position;
    }
    for (const Ref& output : task.outputs) ++versions[output.buffer];
  }

  // A copy has to fit beside all that is live until its last use.
  std::vector<std::int64_t> live = live_bytes(tape);
  const auto make_room = [&](std::size_t first, std::size_t last, std::int64_t bytes) {
    const std::span during(live.begin() + first, live.begin() + last + 1);
    if (std::ranges::max(during) + bytes > most_bytes) return false;
    for (std::int64_t& each : during) each += bytes;
    return true;
  };
  std::vector<Task> old = std::exchange(tape.tasks, {});
  tape.tasks.reserve(old.size() + weights.size());
  for (std::size_t position = 0; position < old.size(); ++position) {
    Task& task = old[position];
    Weight* weight = weight_of[position];
    if (weight != nullptr && std::exchange(weight->uses, 0) >= kFewestPackedUses) {
      const Ref w = oriented(*tape.layouts, task.inputs[1], single_product(task)->transpose_b);
      // Each row starts a cache line.
      const std::int64_t pitch = round_up(w.layout->shape[1], 64 / item_size(w.layout->dtype));
      const Layout* packed = tape.layouts->like(*w.layout, w.layout->shape, {pitch, 1});
      if (make_room(position, weight->last_use, extent_of(*packed).end)) {
        weight->packed = tape.add_temporary(packed);
        tape.tasks.push_back(
            {primitive::Map{&identity_program()}, {w}, {weight->packed}, task.origin});
      }
    }
    if (weight != nullptr && weight->packed.is_array()) {
      task.inputs[1] = weight->packed;
      std::get<primitive::Gemm>(task.primitive).transpose_b = false;
    }
    tape.tasks.push_back(std::move(task));
  }
}

}  // namespace catena::plan
