#pragma once

#include "catena/array/creation.h"
#include "functions/loss/labels.h"

namespace catena {

/// The labels as int64. One that is not from 0 to `count - 1` throws IndexError.
inline Array labels_below(const char* function, const Array& labels, std::int64_t count) {
  return look_up(function, arange(count, int64, labels.device()), labels);
}

/// Integers with one element for each row of x, which has an axis.
inline void require_row_labels(const char* function, const char* what, const Array& labels,
                               const Variable& x) {
  require_integer(function, what, labels.dtype());
  require_same_device(function, x.device(), labels.device());
  if (labels.shape() != Shape{x.shape()[0]}) {
    fail<ShapeError>(function, "{} of shape {} do not fit a batch of {}", what, labels.shape(),
                     x.shape()[0]);
  }
}

}  // namespace catena
