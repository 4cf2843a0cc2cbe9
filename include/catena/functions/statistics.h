#pragma once

#include "catena/autograd/variable.h"
#include "catena/core/axes.h"

// Sums of squares. These take floats. A repeated or out-of-range axis throws AxisError.
namespace catena {

struct VarianceOptions {
  /// The sum is divided by the count less this. 0 is NumPy's default; 1 is PyTorch's, and unbiased.
  double ddof = 0;
  bool keepdims = false;
};

/// The mean of the squared distances from the mean. NaN if the count does not exceed `ddof`.
Variable variance(const Variable& x, const Axes& axis = all_axes,
                  const VarianceOptions& options = {});
/// The root of `variance`, which itself need not fit the dtype. Where it is 0, so is its gradient.
Variable standard_deviation(const Variable& x, const Axes& axis = all_axes,
                            const VarianceOptions& options = {});

/// The sum of the squares of each example: (batch, ...) gives (batch,). Throws ShapeError for fewer
/// than two axes.
Variable batch_l2_norm_squared(const Variable& x);

}  // namespace catena
