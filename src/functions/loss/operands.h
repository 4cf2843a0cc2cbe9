#pragma once

#include "array/routines.h"
#include "autograd/precision.h"
#include "catena/functions/manipulation.h"

// Checks and casts for functions that are composed in at least float32.
namespace catena {

/// Floats of one dtype on one device.
inline void require_float_pair(const char* function, const Variable& a, const Variable& b) {
  require_floating(function, a.dtype());
  require_mixable(function, a.dtype(), b.dtype());
  require_same_device(function, a.device(), b.device());
}

/// The same, of one shape.
inline void require_matching_floats(const char* function, const Variable& a, const Variable& b) {
  require_float_pair(function, a, b);
  require_same_shape(function, a.shape(), b.shape());
}

inline Variable in_compute_dtype(const Variable& x) { return cast(x, compute_dtype(x.dtype())); }

/// The result y in the dtype that a function of `input` returns.
inline Variable as_result_of(const Variable& input, const Variable& y) {
  return cast(y, raised(input.dtype()));
}

/// For products whose totals a half type would spoil. Call `raised` outside its scope.
inline auto without_mixed_precision() { return using_config(&Config::product_dtype, {}); }

/// x (batch, ...) as (batch, features). Throws ShapeError for fewer than two axes.
inline Variable as_feature_rows(const char* function, const Variable& x) {
  if (x.ndim() < 2) {
    fail<ShapeError>(function, "an input of shape {} does not fit (batch, features...)", x.shape());
  }
  return reshape(x, {x.shape()[0], reduced_shape(x.shape(), 1, false).elements()});
}

}  // namespace catena
