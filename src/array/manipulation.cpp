#include "catena/array/manipulation.h"

#include <algorithm>

#include "array/routines.h"
#include "core/small_vector.h"

namespace catena {
namespace {

Shape resolved_shape(const Shape& wanted, const View& view) {
  Shape shape = wanted;
  int unknown = -1;
  bool is_valid = true;
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    if (shape[axis] >= 0) continue;
    is_valid &= shape[axis] == -1 && unknown < 0;
    unknown = axis;
    shape[axis] = 1;
  }
  const std::int64_t known = shape.elements();
  if (is_valid && unknown < 0 && known == view.size) return shape;
  if (!is_valid || unknown < 0 || known == 0 || view.size % known != 0) {
    fail<ShapeError>("reshape", "cannot reshape {} to {}", view.shape, wanted);
  }
  shape[unknown] = view.size / known;
  return shape;
}

/// Finds strides that show the view's elements in the same order at another shape, if any do.
bool find_strides(const View& view, const Shape& shape, Strides& strides) {
  int old_axis = view.shape.ndim();
  // The old axes are taken from the last, and merged while they continue each other.
  std::int64_t unspent = 1;
  std::int64_t step = 1;
  for (int axis = shape.ndim() - 1; axis >= 0; --axis) {
    while (unspent % shape[axis] != 0) {
      const std::int64_t length = view.shape[--old_axis];
      if (length == 1) continue;
      if (unspent == 1) step = view.strides[old_axis];
      if (view.strides[old_axis] != step * unspent) return false;
      unspent *= length;
    }
    strides[axis] = step;
    step *= shape[axis];
    unspent /= shape[axis];
  }
  return true;
}

}  // namespace

Array Array::reshape(const Shape& shape) const {
  if (shape == this->shape()) return *this;
  const Shape resolved = resolved_shape(shape, view());
  Strides strides = contiguous_strides(resolved);
  if (is_contiguous() || find_strides(view(), resolved, strides)) {
    return restride(*this, resolved, strides);
  }
  const FunctionScope scope("reshape");
  return restride(copy(), resolved, contiguous_strides(resolved));
}

Array Array::transpose(const Axes& axes) const {
  const int count = ndim();
  if (!axes.is_all() && axes.list().ndim() != count) {
    fail<AxisError>("transpose", "the axes {} do not fit the shape {}", axes.list(), shape());
  }
  checked_axes("transpose", axes, count);
  Shape lengths;
  Strides steps;
  for (int axis = 0; axis < count; ++axis) {
    const int source =
        axes.is_all() ? count - 1 - axis : checked_axis("transpose", axes.list()[axis], count);
    lengths.push_back(shape()[source]);
    steps.push_back(strides()[source]);
  }
  return restride(*this, lengths, steps);
}

Array broadcast_to(const Array& x, const Shape& shape) {
  if (!broadcasts_to(x.shape(), shape) ||
      std::ranges::any_of(shape, [](auto n) { return n < 0; })) {
    fail<ShapeError>("broadcast_to", "cannot broadcast {} to {}", x.shape(), shape);
  }
  shape.elements();  // refuses a shape past the limit
  Strides strides;
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    strides.push_back(broadcast_stride(view_of(x), axis, shape.ndim()));
  }
  return restride(x, shape, strides);
}

Array squeeze(const Array& x, const Axes& axis) {
  const AxisMask chosen = checked_axes("squeeze", axis, x.ndim());
  Shape shape;
  Strides strides;
  for (int each = 0; each < x.ndim(); ++each) {
    if (has_bit(chosen, each) && x.shape()[each] == 1) continue;
    if (has_bit(chosen, each) && !axis.is_all()) {
      fail<ShapeError>("squeeze", "axis {} of {} does not have length 1", each, x.shape());
    }
    shape.push_back(x.shape()[each]);
    strides.push_back(x.strides()[each]);
  }
  return restride(x, shape, strides);
}

Array expand_dims(const Array& x, Axis axis) {
  const int at = checked_axis("expand_dims", axis, x.ndim() + 1);
  Shape shape = x.shape();
  Strides strides = x.strides();
  strides.insert(at, at < x.ndim() ? shape[at] * strides[at] : 1);
  shape.insert(at, 1);
  return restride(x, shape, strides);
}

Array swapaxes(const Array& x, Axis axis1, Axis axis2) {
  const int first = checked_axis("swapaxes", axis1, x.ndim());
  const int second = checked_axis("swapaxes", axis2, x.ndim());
  Shape shape = x.shape();
  Strides strides = x.strides();
  std::swap(shape[first], shape[second]);
  std::swap(strides[first], strides[second]);
  return restride(x, shape, strides);
}

Array moveaxis(const Array& x, Axis source, Axis destination) {
  const int from = checked_axis("moveaxis", source, x.ndim());
  const int to = checked_axis("moveaxis", destination, x.ndim());
  if (from == to) return x;
  const auto moved = [&](Shape values) {
    const std::int64_t value = values[from];
    values.erase(from);
    values.insert(to, value);
    return values;
  };
  return restride(x, moved(x.shape()), moved(x.strides()));
}

Array flip(const Array& x, Axis axis) {
  const int at = checked_axis("flip", axis, x.ndim());
  Strides strides = x.strides();
  strides[at] = -strides[at];
  return restride(x, x.shape(), strides, (x.shape()[at] - 1) * x.strides()[at]);
}

Array diagonal(const Array& x, std::int64_t offset, Axis axis1, Axis axis2) {
  const AxisMask both = checked_axes("diagonal", {axis1, axis2}, x.ndim());
  const int rows = checked_axis("diagonal", axis1, x.ndim());
  const int columns = checked_axis("diagonal", axis2, x.ndim());
  offset = std::clamp(offset, -x.shape()[rows], x.shape()[columns]);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  Shape shape = reduced_shape(x.shape(), both, false);
  Strides strides = reduced_shape(x.strides(), both, false);
  shape.push_back(std::min(x.shape()[rows] - row, x.shape()[columns] - column));
  strides.push_back(x.strides()[rows] + x.strides()[columns]);
  return restride(x, shape, strides, row * x.strides()[rows] + column * x.strides()[columns]);
}

Array join(const char* function, std::span<const Operand> parts, int axis) {
  const FunctionScope scope(function);
  const View& first = *parts[0].view;
  Shape shape = first.shape;
  std::int64_t length = 0;
  for (const Operand& part : parts) {
    const Shape& other = part.view->shape;
    require_same_dtype(function, first.dtype, part.view->dtype);
    require_same_device(function, first.device, part.view->device);
    if (other.ndim() == shape.ndim()) shape[axis] = other[axis];
    if (other != shape || __builtin_add_overflow(length, other[axis], &length)) {
      fail<ShapeError>(function, "cannot join {} and {} along axis {}", first.shape, other, axis);
    }
  }
  shape[axis] = length;
  Array result = allocate(shape, first.dtype, first.device);
  const View* output = &view_of(result);
  launch({primitive::Concat{axis}, parts, {&output, 1}});
  return result;
}

Array concatenate(const Arrays& xs, Axis axis) {
  if (xs.empty()) fail<ValueError>("concatenate", "needs at least one array");
  SmallVector<Operand, 8> parts;
  for (const Array& x : xs) parts.emplace_back(view_of(x));
  return join("concatenate", parts, checked_axis("concatenate", axis, xs[0].ndim()));
}

Array stack_arrays(const Arrays& xs, Axis axis) {
  if (xs.empty()) fail<ValueError>("stack_arrays", "needs at least one array");
  const int at = checked_axis("stack_arrays", axis, xs[0].ndim() + 1);
  Arrays expanded;
  SmallVector<Operand, 8> parts;
  for (const Array& x : xs) {
    require_same_shape("stack_arrays", xs[0].shape(), x.shape());
    parts.emplace_back(view_of(expanded.emplace_back(expand_dims(x, at))));
  }
  return join("stack_arrays", parts, at);
}

}  // namespace catena
