#pragma once

#include <algorithm>

#include "array/routines.h"
#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/functions/loss.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"

// Losses of half types are computed in float32. Each term is divided before the terms are summed,
// so that a total cannot overflow where the mean fits.
namespace catena {

/// What each term is divided by, as a 0-d array: at least 1.
inline Array divisor_of_terms(const Array& counts, bool normalize, Reduce reduction, Dtype dtype) {
  if (reduction == Reduce::no) return ones({}, dtype, counts.device());
  if (!normalize) {
    return full({}, counts.ndim() == 0 ? 1 : std::max<std::int64_t>(counts.shape()[0], 1), dtype,
                counts.device());
  }
  return maximum(
      reduce("count", primitive::Fold::sum, counts, (1U << counts.ndim()) - 1, false, dtype), 1);
}

inline Variable total_of_terms(const Variable& terms, Reduce reduction, Dtype dtype) {
  return cast(reduction == Reduce::no ? terms : sum(terms), raised(dtype));
}

}  // namespace catena
