#include "catena/functions/statistics.h"

#include <limits>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/reduction/axes.h"
#include "kernels/program.h"

namespace catena {
namespace {

/// The sum of squares in one pass, in which half types are squared as float32.
Variable sum_of_squares_over(const char* function, const Variable& x, AxisMask axes) {
  const Array total = allocate(reduced_shape(x.shape(), axes, true), x.dtype(), x.device());
  launch(primitive::Map{&program_of(Op::square), 0, true}, {x.array()}, {total});
  return record(function, {&x}, total.reshape(reduced_shape(x.shape(), axes, false)), {.inputs = 1},
                [axes](Backward& pass) {
                  static const auto twice =
                      fuse("sum_of_squares_grad", [](Expr v, Expr g) { return 2 * (g * v); });
                  const Variable input = pass.input(0);
                  pass.add(0, twice(input, expanded(pass.grad(), axes, input.shape())));
                });
}

/// For each group, a length by which its distances can be divided so that their squares fit.
Array unit_of_distance(const char* function, const Array& distances, AxisMask axes) {
  const Array largest = reduce(function, primitive::Fold::max, abs(distances), axes, true, float64);
  return where(largest > 0, largest, 1);
}

Variable spread_about_mean(const char* function, const Variable& x, const Axes& axis,
                           const VarianceOptions& options, bool takes_root) {
  static const auto root =
      fuse("standard_deviation", [](Expr v) { return where(v == 0, 0, sqrt(v)); });
  const Composite name(function);
  require_floating(function, x.dtype());
  const AxisMask axes = checked_axes(function, axis, x.ndim());
  const auto count = static_cast<double>(reduced_shape(x.shape(), ~axes, false).elements());
  const double divisor =
      count > options.ddof ? count - options.ddof : std::numeric_limits<double>::quiet_NaN();
  const Variable wide = cast(x, float64);
  const Variable distances = wide - mean_over(wide, axes, true);
  Variable y;
  if (takes_root && x.dtype() == float64 && x.size() != 0) {
    // The squares of a narrower dtype always fit.
    const Array unit = unit_of_distance(function, distances.array(), axes);
    y = root(sum_of_squares_over(function, distances / unit, axes) / divisor);
    y *= unit.reshape(y.shape());
  } else {
    y = sum_of_squares_over(function, distances, axes) / divisor;
    if (takes_root) y = root(y);
  }
  return cast(reshape(y, reduced_shape(x.shape(), axes, options.keepdims)), raised(x.dtype()));
}

}  // namespace

Variable variance(const Variable& x, const Axes& axis, const VarianceOptions& options) {
  return spread_about_mean("variance", x, axis, options, false);
}

Variable standard_deviation(const Variable& x, const Axes& axis, const VarianceOptions& options) {
  return spread_about_mean("standard_deviation", x, axis, options, true);
}

Variable batch_l2_norm_squared(const Variable& x) {
  const FunctionScope scope("batch_l2_norm_squared");
  require_floating("batch_l2_norm_squared", x.dtype());
  if (x.ndim() < 2) {
    fail<ShapeError>("batch_l2_norm_squared", "x needs at least 2 dimensions, but its shape is {}",
                     x.shape());
  }
  return sum_of_squares_over("batch_l2_norm_squared", raised(x), (1U << x.ndim()) - 2);
}

}  // namespace catena
