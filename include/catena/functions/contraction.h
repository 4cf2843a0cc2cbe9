#pragma once

#include <concepts>
#include <string_view>

#include "catena/autograd/variable.h"

// Sums of products over any axes, for floats of one dtype.
namespace catena {

/// NumPy's `einsum`: `einsum("bij,bjk->bik", {a, b})`. Without `->` the result has the letters that
/// occur once, in alphabetical order. `...` stands for the other axes, and lengths of 1 broadcast.
/// It multiplies two operands at a time, the cheapest pair first. Throws ValueError for bad
/// subscripts, and ShapeError if the operands do not fit them.
Variable einsum(std::string_view subscripts, const Variables& operands);

/// The same without braces.
template <std::convertible_to<Variable>... Operands>
Variable einsum(std::string_view subscripts, const Operands&... operands) {
  return einsum(subscripts, Variables{operands...});
}

/// Sums over the last `axes` axes of a and the first of b. The result has a's other axes, and then
/// b's. Throws ShapeError if the lengths differ.
Variable tensordot(const Variable& a, const Variable& b, int axes = 2);
/// Sums over the listed axes, paired in order.
Variable tensordot(const Variable& a, const Variable& b, const Axes& a_axes, const Axes& b_axes);

}  // namespace catena
