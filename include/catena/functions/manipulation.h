#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "catena/array/index.h"
#include "catena/autograd/argument.h"
#include "catena/autograd/variable.h"

// These take every dtype. Where an array's routine gives a view, so does the function.
namespace catena {

/// Broadcasts one or more variables against each other.
Variables broadcast(const Variables& xs);
/// Repeats x to fill a shape, without a copy.
Variable broadcast_to(const Variable& x, const Shape& shape);
/// The adjoint of `broadcast_to`, for floats.
Variable sum_to(const Variable& x, const Shape& shape);

/// One length may be -1.
Variable reshape(const Variable& x, const Shape& shape);
/// Removes the given axes, which must have length 1, or by default all of length 1.
Variable squeeze(const Variable& x, const Axes& axis = all_axes);
/// Adds an axis of length 1.
Variable expand_dims(const Variable& x, Axis axis);
/// Puts the axes in the given order, or reverses them.
Variable transpose(const Variable& x, const Axes& axes = all_axes);
/// Exchanges two axes.
Variable swapaxes(const Variable& x, Axis axis1, Axis axis2);

/// Joins along an existing axis. The default is 1, as in Chainer.
Variable concat(const Variables& xs, Axis axis = 1);
/// Joins along a new axis.
Variable stack(const Variables& xs, Axis axis = 0);

/// Cuts into equal parts.
Variables split_axis(const Variable& x, std::int64_t sections, Axis axis);
/// Cuts before each position. The positions must not decrease.
Variables split_axis(const Variable& x, const std::vector<std::int64_t>& positions, Axis axis);
inline Variables split_axis(const Variable& x, std::initializer_list<std::int64_t> positions,
                            Axis axis) {
  return split_axis(x, std::vector(positions), axis);
}
/// The inverse of `stack`.
Variables separate(const Variable& x, Axis axis = 0);

/// NumPy's indexing, also written `x[{...}]`. Gradients of repeated indices add up.
Variable get_item(const Variable& x, const std::vector<Index>& indices);
/// As for arrays.
Variable take_along_axis(const Variable& x, const Array& indices, Axis axis);
/// The adjoint of `take_along_axis`: zeros, `length` long on the axis, to which each element of x
/// is added at its index. With the result of `argsort` it undoes a sort.
Variable scatter_along_axis(const Variable& x, const Array& indices, Axis axis,
                            std::int64_t length);

/// `a` where the bool condition holds, else `b`. The other side gets a gradient of exactly 0.
Variable where(const Variable& condition, const Argument& a, const Argument& b);

/// Gradients pass between float dtypes only.
Variable cast(const Variable& x, Dtype dtype);

}  // namespace catena
