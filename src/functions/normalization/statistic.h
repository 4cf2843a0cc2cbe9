#pragma once

#include "catena/autograd/variable.h"
#include "kernels/launch.h"

namespace catena {

/// Checks a parameter or a statistic that belongs to x. Half inputs may have float32 ones.
inline void require_statistic(const char* function, const char* what, const Array& value,
                              const Shape& shape, const Variable& x) {
  if (!value.defined()) fail<ValueError>(function, "{} is missing", what);
  if (value.dtype() != compute_dtype(x.dtype())) {
    require_same_dtype(function, x.dtype(), value.dtype());
  }
  require_same_device(function, x.device(), value.device());
  if (value.shape() != shape) {
    fail<ShapeError>(function, "{} has the shape {}, but x of shape {} needs {}", what,
                     value.shape(), x.shape(), shape);
  }
}

/// The channels in each group of floats x (batch, channels, ...).
inline std::int64_t channels_per_group(const char* function, const Variable& x,
                                       std::int64_t groups) {
  require_floating(function, x.dtype());
  if (groups < 1) fail<ValueError>(function, "groups must be positive, not {}", groups);
  if (x.ndim() < 2 || x.shape()[1] % groups != 0) {
    fail<ShapeError>(function, "x of shape {} has no channels that divide into {} groups",
                     x.shape(), groups);
  }
  return x.shape()[1] / groups;
}

}  // namespace catena
