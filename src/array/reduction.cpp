#include "catena/array/reduction.h"

#include "array/routines.h"

namespace catena {
namespace {

using primitive::Fold;

void require_choice(const char* function, const Shape& shape, AxisMask axes) {
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    if (has_bit(axes, axis) && shape[axis] == 0) {
      fail<ShapeError>(function, "axis {} of {} has no element to select", axis, shape);
    }
  }
}

Array fold(const char* function, Fold how, const Array& x, const Axes& axes, ReduceOptions options,
           Dtype dtype_for_integers) {
  return reduce(function, how, x, checked_axes(function, axes, x.ndim()), options.keepdims,
                is_floating(x.dtype()) ? x.dtype() : dtype_for_integers);
}

Array arg_reduce(const char* function, bool largest, const Array& x, std::optional<Axis> axis) {
  const FunctionScope scope(function);
  const Array lines = axis ? x : x.reshape({-1});
  const int along = axis ? checked_axis(function, *axis, x.ndim()) : 0;
  require_choice(function, lines.shape(), 1U << along);
  Array result = allocate(reduced_shape(lines.shape(), 1U << along, false),
                          position_dtype(lines.shape()[along]), x.device());
  launch(primitive::ArgReduce{along, largest}, {lines.contiguous()}, {result});
  return result;
}

}  // namespace

Shape reduced_shape(const Shape& shape, AxisMask axes, bool keepdims) {
  Shape result;
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    if (!has_bit(axes, axis) || keepdims) result.push_back(has_bit(axes, axis) ? 1 : shape[axis]);
  }
  return result;
}

Array reduce(const char* function, Fold fold, const Array& x, AxisMask axes, bool keepdims,
             Dtype dtype) {
  const FunctionScope scope(function);
  if (fold >= Fold::max) require_choice(function, x.shape(), axes);
  // Leading axes need no place in the output, since broadcasting puts them back.
  const bool only_leading = (axes & (axes + 1)) == 0;
  const Shape shape = reduced_shape(x.shape(), axes, keepdims || !only_leading);
  const bool keeps_order = !x.is_contiguous() && shape.ndim() == x.ndim();
  Array result = keeps_order ? allocate(shape, strides_like(shape, x.strides()), dtype, x.device())
                             : allocate(shape, dtype, x.device());
  launch(primitive::Reduce{fold}, {x}, {result});
  if (keepdims || only_leading) return result;
  return restride(result, reduced_shape(shape, axes, false),
                  reduced_shape(result.strides(), axes, false));
}

Array expand(const Array& reduced, AxisMask axes, const Shape& shape) {
  const bool has_all_axes = reduced.ndim() == shape.ndim();
  Strides strides;
  for (int axis = 0, own = 0; axis < shape.ndim(); ++axis) {
    strides.push_back(has_bit(axes, axis) ? 0 : reduced.strides()[has_all_axes ? axis : own++]);
  }
  return restride(reduced, shape, strides);
}

Array sum(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return fold("sum", Fold::sum, x, axis, options, int64);
}

Array prod(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return fold("prod", Fold::prod, x, axis, options, int64);
}

Array mean(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return fold("mean", Fold::mean, x, axis, options, float64);
}

Array max(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return fold("max", Fold::max, x, axis, options, x.dtype());
}

Array min(const Array& x, const Axes& axis, const ReduceOptions& options) {
  return fold("min", Fold::min, x, axis, options, x.dtype());
}

Array any(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("any");
  return fold("any", Fold::sum, x.astype(bool_), axis, options, bool_);
}

Array all(const Array& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("all");
  return fold("all", Fold::prod, x.astype(bool_), axis, options, bool_);
}

Array sum_to(const Array& x, const Shape& shape) {
  const FunctionScope scope("sum_to");
  if (!broadcasts_to(shape, x.shape())) {
    fail<ShapeError>("sum_to", "cannot sum {} to {}", x.shape(), shape);
  }
  Array result = allocate(shape, is_floating(x.dtype()) ? x.dtype() : int64, x.device());
  launch(primitive::Reduce{Fold::sum}, {x}, {result});
  return result;
}

Array argmax(const Array& x, std::optional<Axis> axis) {
  return arg_reduce("argmax", true, x, axis);
}

Array argmin(const Array& x, std::optional<Axis> axis) {
  return arg_reduce("argmin", false, x, axis);
}

}  // namespace catena
