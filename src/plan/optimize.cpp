#include "plan/passes.h"

namespace catena::plan {

void optimize(Tape& tape, int threads, std::int64_t eager_bytes) {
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
  fuse_product_ends(tape);
  pack_weights(tape);
  split_rows(tape, threads, eager_bytes);
  hoist_draws(tape);
}

}  // namespace catena::plan
