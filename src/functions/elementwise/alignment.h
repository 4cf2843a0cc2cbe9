#pragma once

#include <vector>

#include "catena/functions/manipulation.h"
#include "core/checks.h"

namespace catena {

/// y, with axes of length 1 after its own, so that its first meets `axis` when it is broadcast to
/// the shape.
inline Variable aligned_from_axis(const char* function, const Variable& y, const Shape& shape,
                                  Axis axis) {
  if (y.ndim() == 0) return y;
  const int first = checked_axis(function, axis, shape.ndim());
  std::vector<std::int64_t> lengths(y.shape().begin(), y.shape().end());
  lengths.resize(shape.ndim() - first, 1);
  const Shape padded(lengths);
  if (padded.ndim() < y.ndim() || !broadcasts_to(padded, shape)) {
    fail<ShapeError>(function, "the shape {} does not fit {} from axis {} on", y.shape(), shape,
                     first);
  }
  return padded.ndim() == y.ndim() ? y : reshape(y, padded);
}

}  // namespace catena
