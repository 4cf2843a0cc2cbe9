#pragma once

#include <optional>

#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// x is (batch, channels, height, width). The stride defaults to the window's size.
namespace catena {

struct MaxPoolingOptions {
  std::optional<Size2> stride = {};
  Size2 pad = 0;
  /// Add windows at the far edges until every input position is covered.
  bool cover_all = true;
};

/// Padding is never selected. NaN wins, and a tie goes to the first element of the window.
Variable max_pooling_2d(const Variable& x, Size2 ksize, const MaxPoolingOptions& options = {});

/// The maxima of the windows, and where they were.
struct PooledWithIndices {
  Variable y;
  /// The int64 row-major position of each maximum within its window.
  Array indices;
};

/// Chainer's `return_indices=True`.
PooledWithIndices max_pooling_2d_with_indices(const Variable& x, Size2 ksize,
                                              const MaxPoolingOptions& options = {});

struct AveragePoolingOptions {
  std::optional<Size2> stride = {};
  Size2 pad = 0;
};

/// Padding counts as zeros, in the divisor too.
Variable average_pooling_2d(const Variable& x, Size2 ksize,
                            const AveragePoolingOptions& options = {});

}  // namespace catena
