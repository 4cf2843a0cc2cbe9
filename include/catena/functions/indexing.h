#pragma once

#include <cstdint>
#include <vector>

#include "catena/array/index.h"
#include "catena/autograd/variable.h"
#include "catena/core/config.h"

// Functions that pick or place elements by integer arrays. They take every dtype, and an index out
// of range throws IndexError.
namespace catena {

/// The slices of x at these positions along the axis, whose place the axes of `indices` take. A
/// negative index counts from the end.
Variable take(const Variable& x, const Array& indices, Axis axis);

/// `x[i, t[i]]` for each row of x (batch, classes). The labels t (batch,) must not be negative.
Variable select_item(const Variable& x, const Variable& t);

struct PermutateOptions {
  Axis axis = 0;
  /// Apply the inverse permutation.
  bool inv = false;
};

/// Slice i of the result is slice `indices[i]` of x. `indices` holds each position once; only debug
/// mode looks for repeats, and throws ValueError.
Variable permutate(const Variable& x, const Array& indices, const PermutateOptions& options = {});

/// A copy of a, with b added to `a[slices]`, to which it broadcasts. Repeated indices add up.
Variable scatter_add(const Variable& a, const std::vector<Index>& slices, const Variable& b);
/// A copy of a, with b in the place of `a[slices]`. Of repeated indices the last wins, and gets the
/// gradient.
Variable scatter_assign(const Variable& a, const std::vector<Index>& slices, const Variable& b);

/// A constant (..., classes) that is 1 at each label and 0 elsewhere. Labels must not be negative.
Variable one_hot(const Variable& labels, std::int64_t classes, Dtype dtype = config().dtype);

struct TopKOptions {
  Axis axis = -1;
  /// If not, the smallest, in ascending order.
  bool largest = true;
};

/// The result of `top_k`.
struct TopK {
  Variable values;
  /// Positions along the axis, typed as by `argmax`.
  Array indices;
};

/// The k largest elements along an axis, in descending order. Of equal ones the first comes first,
/// and NaN is the largest value. Throws ShapeError unless k is from 0 to the axis's length.
TopK top_k(const Variable& x, std::int64_t k, const TopKOptions& options = {});

}  // namespace catena
