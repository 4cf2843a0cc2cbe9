#pragma once

#include <optional>

#include "catena/array/reduction.h"
#include "catena/autograd/variable.h"

// These take floats. A repeated or out-of-range axis throws AxisError.
namespace catena {

/// The sum and the mean over the given axes, or by default over all.
Variable sum(const Variable& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
Variable mean(const Variable& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// The weighted mean. `weights` has x's shape, or is 1-D along the one axis given.
Variable average(const Variable& x, const Axes& axis, const Variable& weights,
                 const ReduceOptions& options = {});
/// Gradients of every order are right with zeros among the factors.
Variable prod(const Variable& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// Every tied element gets the whole gradient, as in Chainer. NaN wins.
Variable max(const Variable& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
Variable min(const Variable& x, const Axes& axis = all_axes, const ReduceOptions& options = {});
/// `log(sum(exp(x)))`, without overflow.
Variable logsumexp(const Variable& x, const Axes& axis = all_axes,
                   const ReduceOptions& options = {});

/// Constants, as for arrays.
Variable argmax(const Variable& x, std::optional<Axis> axis = {});
Variable argmin(const Variable& x, std::optional<Axis> axis = {});

/// Without an axis, over the flattened variable.
Variable cumsum(const Variable& x, std::optional<Axis> axis = {}, const ScanOptions& options = {});
/// Gradients of every order are right with zeros among the factors, and take linear time.
Variable cumprod(const Variable& x, std::optional<Axis> axis = {}, const ScanOptions& options = {});

/// A stable sort, in which NaN is the largest value. The order counts as a constant.
Variable sort(const Variable& x, Axis axis = -1, const SortOptions& options = {});

}  // namespace catena
