#pragma once

#include "catena/array/creation.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"

namespace catena::distributions {

/// `diag(p) - p p^T` for vectors p (..., n): the covariance of one-hot vectors with that mean.
inline Variable covariance_of_shares(const Variable& p) {
  static const auto entry = fuse("covariance", [](Expr row, Expr column, Expr is_diagonal) {
    return row * (is_diagonal - column);
  });
  return entry(expand_dims(p, -1), expand_dims(p, -2), eye(p.shape().at(-1), bool_, p.device()));
}

}  // namespace catena::distributions
