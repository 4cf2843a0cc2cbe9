#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"

namespace catena {

struct LocalResponseOptions {
  /// The sum reaches `n / 2` channels to each side.
  std::int64_t n = 5;
  double k = 2;
  /// It is not divided by n.
  double alpha = 1e-4;
  double beta = 0.75;
};

/// `x / (k + alpha * s) ** beta`, where s sums the squares of the neighbouring channels of x
/// (batch, channels, ...). Throws ShapeError for fewer axes, and ValueError if n is below 1.
Variable local_response_normalization(const Variable& x, const LocalResponseOptions& options = {});

}  // namespace catena
