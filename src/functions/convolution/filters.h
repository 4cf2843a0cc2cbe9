#pragma once

#include "autograd/precision.h"
#include "catena/autograd/variable.h"

// Checks of the operands that go with images.
namespace catena {

/// Throws unless the operand has so many axes, and can be computed with x.
inline void require_beside(const char* function, const char* what, const Variable& operand,
                           const Variable& x, int ndim) {
  require_mixable(function, x.dtype(), operand.dtype());
  require_same_device(function, x.device(), operand.device());
  require_ndim(function, what, operand.shape(), ndim);
}

/// Throws unless this axis of W runs over x's channels.
inline void require_channels(const char* function, const Variable& x, const Variable& w, int axis) {
  if (w.shape()[axis] != x.shape()[1]) {
    fail<ShapeError>(function, "x of shape {} has {} channels, but W of shape {} takes {}",
                     x.shape(), x.shape()[1], w.shape(), w.shape()[axis]);
  }
}

/// Throws unless b is absent or has the shape.
inline void require_bias(const char* function, const Variable& b, const Variable& x,
                         const Variable& w, const Shape& shape) {
  if (!b.defined()) return;
  if (b.shape() != shape) {
    fail<ShapeError>(function, "b must have the shape {} for W of shape {}, but it has {}", shape,
                     w.shape(), b.shape());
  }
  require_beside(function, "b", b, x, shape.ndim());
}

}  // namespace catena
