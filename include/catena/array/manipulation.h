#pragma once

#include "catena/array/array.h"

namespace catena {

// These return views and compute nothing.
Array broadcast_to(const Array& x, const Shape& shape);
/// Removes the given axes, which must have length 1, or by default all of length 1.
Array squeeze(const Array& x, const Axes& axis = all_axes);
/// Adds an axis of length 1.
Array expand_dims(const Array& x, Axis axis);
/// Exchanges two axes.
Array swapaxes(const Array& x, Axis axis1, Axis axis2);
/// Moves an axis to a new position.
Array moveaxis(const Array& x, Axis source, Axis destination);
/// Reverses the order of the elements.
Array flip(const Array& x, Axis axis);
/// Removes the two axes and appends their diagonal; a positive offset lies above the main one.
Array diagonal(const Array& x, std::int64_t offset = 0, Axis axis1 = 0, Axis axis2 = 1);

// These are named as in NumPy, and `concat` and `stack` take Variables. Two names keep a list in
// braces from being ambiguous.

/// Joins arrays of one dtype along an existing axis.
Array concatenate(const Arrays& xs, Axis axis = 0);
/// Joins arrays of one shape and dtype along a new axis.
Array stack_arrays(const Arrays& xs, Axis axis = 0);

}  // namespace catena
