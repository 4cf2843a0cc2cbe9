// Functions that show the same elements at another shape, dtype or device.

#include <array>

#include "autograd/basic_functions.h"
#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

Variable record_reshape(const char* function, const Variable& x, Array y) {
  return record(function, {&x}, std::move(y), {}, [shape = x.shape()](Backward& pass) {
    pass.add(0, reshape(pass.take_grad(), shape));
  });
}

}  // namespace

Variable reshape(const Variable& x, const Shape& shape) {
  return shape == x.shape() ? x : record_reshape("reshape", x, x.array().reshape(shape));
}

Variable squeeze(const Variable& x, const Axes& axis) {
  return record_reshape("squeeze", x, squeeze(x.array(), axis));
}

Variable expand_dims(const Variable& x, Axis axis) {
  return record_reshape("expand_dims", x, expand_dims(x.array(), axis));
}

Variable transpose(const Variable& x, const Axes& axes) {
  return record("transpose", {&x}, x.array().transpose(axes), {}, [axes](Backward& pass) {
    const int ndim = axes.list().ndim();
    std::array<int, kMaxDims> inverse{};
    for (int axis = 0; axis < ndim; ++axis) inverse[(axes.list()[axis] + ndim) % ndim] = axis;
    pass.add(0, transpose(pass.take_grad(),
                          axes.is_all() ? all_axes : Axes(std::span(inverse).first(ndim))));
  });
}

Variable swapaxes(const Variable& x, Axis axis1, Axis axis2) {
  return record("swapaxes", {&x}, swapaxes(x.array(), axis1, axis2), {},
                [=](Backward& pass) { pass.add(0, swapaxes(pass.take_grad(), axis1, axis2)); });
}

Variable broadcast_to(const Variable& x, const Shape& shape) {
  return shape == x.shape() ? x : broadcast_view(x, shape);
}

Variables broadcast(const Variables& xs) {
  if (xs.empty()) fail<ValueError>("broadcast", "needs at least one variable");
  Shape shape;
  for (const Variable& x : xs) shape = broadcast_shapes("broadcast", shape, x.shape());
  Variables results;
  for (const Variable& x : xs) results.push_back(broadcast_to(x, shape));
  return results;
}

Variable sum_to(const Variable& x, const Shape& shape) {
  require_floating("sum_to", x.dtype());
  return shape == x.shape() ? x : summed_to(x, shape);
}

Variable cast(const Variable& x, Dtype dtype) {
  const FunctionScope scope("cast");
  return converted(x, dtype);
}

Variable Variable::to(Device device) const {
  if (device == this->device()) return *this;
  return record("to", {this}, array().to(device), {},
                [from = this->device()](Backward& pass) { pass.add(0, pass.grad().to(from)); });
}

Variable Variable::reshape(const Shape& shape) const { return catena::reshape(*this, shape); }

Variable Variable::transpose(const Axes& axes) const { return catena::transpose(*this, axes); }

}  // namespace catena
