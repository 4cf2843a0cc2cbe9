// The links of a row add up to at most 1, so no more than K of them reach 1 / K. Each row keeps K
// values with their columns, and no (rows, rows) array is ever made.

#include <algorithm>

#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/indexing.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"
#include "models/dnc_memory.h"

namespace catena::dnc {
namespace {

TopK strongest(const Variable& weights, std::int64_t count) {
  const TopK top = top_k(weights, count);
  const Variable total = sum(top.values, 1, {.keepdims = true});
  return {top.values / where(total.array() < kEps, 1, total), top.indices};
}

void update_sparse_links(DNCState& state, std::int64_t kept) {
  const Shape shape = state.links.shape();
  const Array columns = state.link_columns.array();
  const TopK written = strongest(state.write_weights, shape[2]);
  const TopK preceding = strongest(state.precedence, shape[2]);
  const Variable w = scatter_along_axis(written.values, written.indices, 1, shape[1]);
  const Variable wi = expand_dims(w, 2);
  const Variable wj =
      take_along_axis(w, columns.reshape({shape[0], shape[1] * shape[2]}), 1).reshape(shape);
  const Variable decayed = (1 - wi - wj) * state.links;

  // An old link to one of the new columns moves there.
  const Array new_columns = broadcast_to(expand_dims(preceding.indices, 1), shape);
  const Array is_same = expand_dims(columns, 3) == expand_dims(new_columns, 2);
  const Variable added =
      wi * expand_dims(preceding.values, 1) + sum(where(is_same, expand_dims(decayed, 3), 0), 2);
  const Array rows = expand_dims(arange(shape[1], int32, w.device()), 1);
  const Variable all =
      concat({where(any(is_same, 3), 0, decayed), where(new_columns == rows, 0, added)}, 2);
  const TopK top = top_k(where(all.array() < 1.0 / static_cast<double>(kept), 0, all), shape[2]);
  state.links = top.values;
  state.link_columns = take_along_axis(concatenate({columns, new_columns}, 2), top.indices, 2);
}

}  // namespace

Followed follow_sparse_links(DNCState& state, std::int64_t kept) {
  update_sparse_links(state, kept);
  const Shape& shape = state.links.shape();
  const Variable& before = state.read_weights;
  const Shape flat{shape[0], before.shape()[1], shape[1] * shape[2]};
  const Array columns = state.link_columns.array().reshape({shape[0], 1, flat[2]});
  const Variable links = expand_dims(state.links, 1);
  const Variable reached =
      take_along_axis(before, columns, 2).reshape({flat[0], flat[1], shape[1], shape[2]});
  return {scatter_along_axis((expand_dims(before, 3) * links).reshape(flat),
                             broadcast_to(columns, flat), 2, shape[1]),
          sum(reached * links, 3)};
}

}  // namespace catena::dnc
