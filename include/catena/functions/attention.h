#pragma once

#include <cstdint>
#include <optional>

#include "catena/autograd/variable.h"

namespace catena {

/// Options of `scaled_dot_product_attention`.
struct AttentionOptions {
  /// Broadcasts to (..., queries, keys). A bool mask is true where a query may see a key. A float
  /// mask is added to the scores, and may have a gradient.
  Variable mask = {};
  /// Query i sees no key after `i + query_offset`. This applies together with any mask.
  bool causal = false;
  /// How many keys come before the first query's own, as when earlier keys are cached.
  std::int64_t query_offset = 0;
  /// The factor of the scores. The default is `1 / sqrt(features)`.
  std::optional<double> scale = {};
  /// The share of the weights that is dropped in training mode.
  double dropout = 0;
};

/// `softmax(scale q k^T + mask) v`, of shape (..., queries, values), for q (..., queries,
/// features), k (..., keys, features) and v (..., keys, values). The leading axes broadcast. A
/// query that sees no key gives zeros. Hidden keys and values must still be finite.
///
/// Memory is linear in the lengths, except with dropout, for a mask's own gradient, and for
/// gradients of higher order.
Variable scaled_dot_product_attention(const Variable& q, const Variable& k, const Variable& v,
                                      const AttentionOptions& options = {});

/// Options of `rotary_embedding`.
struct RotaryOptions {
  /// Numbers that broadcast to x's shape without its last axis. The default is 0, 1, 2... along
  /// the length.
  Array positions = {};
  /// Added to the positions.
  std::int64_t offset = 0;
  double base = 10000;
  /// Pair feature 2i with 2i + 1, rather than i with `i + features / 2`.
  bool interleaved = false;
};

/// Rotary positions: turns pair i of the features of x (..., length, features) by the angle
/// `position * base^(-2i / features)`. An odd number of features throws ShapeError.
Variable rotary_embedding(const Variable& x, const RotaryOptions& options = {});

}  // namespace catena
