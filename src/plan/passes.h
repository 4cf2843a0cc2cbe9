#pragma once

#include <cstdint>

#include "plan/arena.h"
#include "plan/tape.h"

// Each pass leaves a tape that gives the same results, to rounding, and takes time in step with the
// tape's length. All but the first two need normalised Maps.
namespace catena::plan {

/// Gives Maps the form that Task describes, and turns sums and copies on one device into Maps.
void normalize_maps(Tape& tape);
/// Gives a buffer a new number wherever it is filled anew, so that most are written once.
void rename_buffers(Tape& tape);
/// Computes what depends on constants alone, and reads a filled array as a number.
void fold_constants(Tape& tape);
/// Reads the source of a copy, through a view, instead of the copy.
void fold_views(Tape& tape);
/// Drops tasks, and outputs of Maps, that nothing needs.
void drop_dead_code(Tape& tape);
/// Keeps the first of tasks that compute the same.
void share_common_work(Tape& tape);
/// Makes one product of many small ones with the same right factor, or the same total.
void join_products(Tape& tape);
/// Makes one Map of those over one shape that feed each other, sums included.
void fuse_maps(Tape& tape);
/// Computes a Map inside the one that reads it through a broadcast or another view.
void fuse_broadcasts(Tape& tape);
/// Computes a Map inside the mean, product, maximum or minimum that alone reads it.
void fuse_reductions(Tape& tape);
/// Computes a large, cheap value again instead of keeping it for a distant Map.
void recompute_cheap_values(Tape& tape);
/// Lets a product add what is added to it, and run the Map that follows on each finished block.
void fuse_product_ends(Tape& tape);
/// Lays a transposed factor of several products out once, as the CPU's kernels read it, as
/// far as `most_bytes` of temporaries allow.
void pack_weights(Tape& tape, std::int64_t most_bytes);
/// Orders the tasks into regions of independent rows, as far as `most_bytes` of temporaries allow.
void split_rows(Tape& tape, int threads, std::int64_t most_bytes);
/// Lets a tape that is otherwise all on one GPU take its random numbers from `Tape::draws`.
void hoist_draws(Tape& tape);

/// All of them, in their order. `eager_bytes` is the peak of the step as it was recorded, which
/// the arena is not to exceed.
Arena optimize(Tape& tape, int threads, std::int64_t eager_bytes);

}  // namespace catena::plan
