#pragma once

#include <limits>

#include "catena/array/array.h"
#include "catena/kernels/expr.h"
#include "core/checks.h"

namespace catena {

/// `x - peak`, where a peak of inf meets itself as 0, and a peak of -inf leaves all masked.
inline Expr shifted(Expr x, Expr peak) {
  return where(x == peak, where(peak > -std::numeric_limits<double>::infinity(), 0, x), x - peak);
}

/// The maximum over some axes, and the sum of `exp(x - peak)`, in at least float32. Both keep the
/// axes, at length 1.
struct Normalizer {
  Normalizer(const char* function, const Array& x, AxisMask axes);

  /// `log_softmax` of an element of x.
  static Expr log_share(Expr x, Expr peak, Expr total) {
    return shifted(x, peak) - where(total == 0, 0, log(total));
  }

  Array peak;
  Array total;
};

}  // namespace catena
