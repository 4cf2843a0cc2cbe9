#pragma once

#include <optional>

#include "catena/array/array.h"

// Floats accumulate in float64 and keep their dtype. A repeated or out-of-range axis throws
// AxisError.
namespace catena {

struct ReduceOptions {
  /// Keep the reduced axes, with length 1.
  bool keepdims = false;
};

/// Integers and bools give int64.
Array sum(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
Array prod(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// Integers and bools give float64. The mean of nothing is NaN.
Array mean(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// NaN wins. Throws ShapeError along an axis of length 0.
Array max(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
Array min(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// Whether any, or all, of the elements are true.
Array any(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
Array all(const Array& x, const Axes& axis = all_axes, const ReduceOptions& options = {});

/// Sums over the axes along which `shape` would be broadcast to x's.
Array sum_to(const Array& x, const Shape& shape);

/// The first position of the extreme, or of the first NaN; without an axis, in the flattened
/// array. Positions are int32, or int64 where the axis is too long for that.
Array argmax(const Array& x, std::optional<Axis> axis = {});
Array argmin(const Array& x, std::optional<Axis> axis = {});

struct ScanOptions {
  /// Leave each element out of its own result, so that the first is 0 or 1.
  bool exclusive = false;
  /// Run from the last element to the first.
  bool reverse = false;
};

/// Without an axis, over the flattened array. Integers and bools give int64.
Array cumsum(const Array& x, std::optional<Axis> axis = {}, const ScanOptions& options = {});
Array cumprod(const Array& x, std::optional<Axis> axis = {}, const ScanOptions& options = {});

struct SortOptions {
  bool descending = false;
};

/// A stable sort, in which NaN is the largest value. Positions are typed as by `argmax`.
Array argsort(const Array& x, Axis axis = -1, const SortOptions& options = {});
Array sort(const Array& x, Axis axis = -1, const SortOptions& options = {});

}  // namespace catena
