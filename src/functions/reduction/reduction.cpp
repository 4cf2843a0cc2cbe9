#include "catena/functions/reduction.h"

#include <vector>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/reduction/axes.h"

namespace catena {
namespace {

using primitive::Fold;

AxisMask checked(const char* function, const Variable& x, const Axes& axes) {
  require_floating(function, x.dtype());
  return checked_axes(function, axes, x.ndim());
}

std::int64_t reduced_count(const Shape& shape, AxisMask axes) {
  return reduced_shape(shape, ~axes, false).elements();
}

Variable extreme(const char* function, Fold fold, const Variable& x, const Axes& axis,
                 ReduceOptions options) {
  const AxisMask axes = checked(function, x, axis);
  return record(
      function, {&x}, reduce(function, fold, x.array(), axes, options.keepdims, x.dtype()),
      {.inputs = 1, .outputs = 1}, [axes](Backward& pass) {
        static const auto at_ties =
            fuse("select_ties", [](Expr v, Expr best, Expr g) { return where(v == best, g, 0); });
        const Array& input = pass.input_array(0);
        pass.add(0, at_ties(input, expand(pass.output_array(), axes, input.shape()),
                            expanded(pass.grad(), axes, input.shape())));
      });
}

/// For each element, the product of all the others over the axes. It never divides.
Variable product_of_others(const Variable& x, AxisMask axes) {
  std::vector<int> order;
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (has_bit(axes, axis) == reduced) order.push_back(axis);
    }
  }
  std::vector<int> inverse(order.size());
  for (int axis = 0; axis < x.ndim(); ++axis) inverse[order[axis]] = axis;

  const Variable moved = transpose(x, Axes(order));
  const Variable rows = reshape(
      moved, {reduced_shape(x.shape(), axes, false).elements(), reduced_count(x.shape(), axes)});
  const Variable others = cumprod(rows, 1, {.exclusive = true}) *
                          cumprod(rows, 1, {.exclusive = true, .reverse = true});
  return transpose(reshape(others, moved.shape()), Axes(inverse));
}

}  // namespace

Variable sum_over(const Variable& x, AxisMask axes, bool keepdims) {
  return record("sum", {&x}, reduce("sum", Fold::sum, x.array(), axes, keepdims, x.dtype()), {},
                [axes, shape = x.shape()](Backward& pass) {
                  pass.add(0, expanded(pass.grad(), axes, shape));
                });
}

Variable mean_over(const Variable& x, AxisMask axes, bool keepdims) {
  return record("mean", {&x}, reduce("mean", Fold::mean, x.array(), axes, keepdims, x.dtype()), {},
                [axes, shape = x.shape()](Backward& pass) {
                  const std::int64_t count = std::max<std::int64_t>(reduced_count(shape, axes), 1);
                  pass.add(0, expanded(pass.grad() / count, axes, shape));
                });
}

Variable expanded(const Variable& reduced, AxisMask axes, const Shape& shape) {
  return record("broadcast_to", {&reduced}, expand(reduced.array(), axes, shape), {},
                [axes, keepdims = reduced.ndim() == shape.ndim()](Backward& pass) {
                  pass.add(0, sum_over(pass.grad(), axes, keepdims));
                });
}

Variable sum(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("sum");
  if (is_lowered(x.dtype())) return sum(raised(x), axis, options);
  return sum_over(x, checked("sum", x, axis), options.keepdims);
}

Variable mean(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("mean");
  if (is_lowered(x.dtype())) return mean(raised(x), axis, options);
  return mean_over(x, checked("mean", x, axis), options.keepdims);
}

Variable average(const Variable& x, const Axes& axis, const Variable& weights,
                 const ReduceOptions& options) {
  const Composite name("average");
  const AxisMask axes = checked("average", x, axis);
  require_mixable("average", x.dtype(), weights.dtype());
  const bool is_along_axis =
      weights.ndim() == 1 && weights.shape() == reduced_shape(x.shape(), ~axes, false);
  if (!is_along_axis && weights.shape() != x.shape()) {
    fail<ShapeError>("average", "weights of shape {} fit neither {} nor the one axis of the mean",
                     weights.shape(), x.shape());
  }
  const Variable aligned =
      is_along_axis ? reshape(weights, reduced_shape(x.shape(), ~axes, true)) : weights;
  const Variable wide = cast(aligned, float64);
  const Variable total = sum_over(cast(x, float64) * wide, axes, options.keepdims);
  return cast(total / sum_over(wide, axes, options.keepdims), raised(x.dtype()));
}

Variable prod(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("prod");
  if (is_lowered(x.dtype())) return prod(raised(x), axis, options);
  const AxisMask axes = checked("prod", x, axis);
  return record("prod", {&x},
                reduce("prod", Fold::prod, x.array(), axes, options.keepdims, x.dtype()),
                {.inputs = 1}, [axes](Backward& pass) {
                  // A partial product may leave the range of a narrower dtype.
                  const Variable input = cast(pass.input(0), float64);
                  const Variable g = expanded(cast(pass.grad(), float64), axes, input.shape());
                  pass.add(0, cast(g * product_of_others(input, axes), pass.grad().dtype()));
                });
}

Variable max(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  return extreme("max", Fold::max, x, axis, options);
}

Variable min(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  return extreme("min", Fold::min, x, axis, options);
}

Variable argmax(const Variable& x, std::optional<Axis> axis) {
  require_floating("argmax", x.dtype());
  return argmax(x.array(), axis);
}

Variable argmin(const Variable& x, std::optional<Axis> axis) {
  require_floating("argmin", x.dtype());
  return argmin(x.array(), axis);
}

}  // namespace catena
