#include <algorithm>
#include <optional>
#include <utility>

#include "plan/passes.h"

namespace catena::plan {
namespace {

/// Regions need memory for all their rows at once, or else save it on all but a few. Only the arena
/// can tell which, so they are tried from the longest down to none.
Arena split_rows_within(Tape& tape, int threads, std::int64_t most_bytes) {
  const auto is_on_cpu = [](const Task& task) { return task.device().is_cpu(); };
  if (std::ranges::none_of(tape.tasks, is_on_cpu)) return plan_arena(tape);
  std::optional<Arena> whole;
  for (const std::int64_t allowance : {2 * most_bytes, most_bytes, std::int64_t{0}}) {
    Tape split = tape;
    split_rows(split, threads, allowance);
    if (split.regions.empty()) break;
    Arena arena = plan_arena(split);
    if (arena.bytes() > most_bytes && !whole) whole = plan_arena(tape);
    if (arena.bytes() > most_bytes && arena.bytes() > whole->bytes()) continue;
    tape = std::move(split);
    return arena;
  }
  return whole ? *std::move(whole) : plan_arena(tape);
}

}  // namespace

Arena optimize(Tape& tape, int threads, std::int64_t eager_bytes) {
  normalize_maps(tape);
  rename_buffers(tape);
  fold_constants(tape);
  fold_views(tape);
  share_common_work(tape);
  drop_dead_code(tape);
  join_products(tape);
  fuse_maps(tape);
  fuse_broadcasts(tape);
  recompute_cheap_values(tape);
  drop_dead_code(tape);
  fuse_maps(tape);
  fuse_reductions(tape);
  drop_dead_code(tape);
  fuse_product_ends(tape);
  // The rest is for the gaps of the arena.
  pack_weights(tape, eager_bytes - eager_bytes / 64);
  hoist_draws(tape);
  return split_rows_within(tape, threads, eager_bytes);
}

}  // namespace catena::plan
