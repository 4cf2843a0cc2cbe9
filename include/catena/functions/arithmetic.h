#pragma once

#include <concepts>
#include <type_traits>

#include "catena/array/arithmetic.h"
#include "catena/autograd/argument.h"
#include "catena/autograd/variable.h"

// Shapes broadcast as in NumPy. Two variables must have one dtype; an array or a number is cast
// to the dtype of the variable that it meets.
namespace catena {

// Of two arguments at least one is not a number. Division and powers take floats only.
Variable add(const Argument& a, const Argument& b);
Variable subtract(const Argument& a, const Argument& b);
Variable multiply(const Argument& a, const Argument& b);
Variable divide(const Argument& a, const Argument& b);
/// `floor(a / b)`, the `//` operator. It passes no gradient.
Variable floor_divide(const Argument& a, const Argument& b);
/// `base ** exponent`. Where the function is smooth at a base of 0, so are its derivatives.
Variable power(const Argument& base, const Argument& exponent);

/// The sum of one or more variables.
Variable add(const Variables& xs);

namespace detail {
/// Two arguments of which at least one is a variable.
template <class A, class B>
concept VariablePair = std::convertible_to<const A&, Argument> &&
    std::convertible_to<const B&, Argument> &&
    (std::derived_from<A, Variable> || std::derived_from<B, Variable>);
}  // namespace detail

/// Negation, and `add`, `subtract`, `multiply` and `divide` with a variable on either side.
Variable operator-(const Variable& x);
template <class A, class B>
requires detail::VariablePair<A, B> Variable operator+(const A& a, const B& b) { return add(a, b); }
template <class A, class B>
requires detail::VariablePair<A, B> Variable operator-(const A& a, const B& b) {
  return subtract(a, b);
}
template <class A, class B>
requires detail::VariablePair<A, B> Variable operator*(const A& a, const B& b) {
  return multiply(a, b);
}
template <class A, class B>
requires detail::VariablePair<A, B> Variable operator/(const A& a, const B& b) {
  return divide(a, b);
}

/// The power operator, which C++ lacks.
template <class A, class B>
requires detail::VariablePair<A, B> Variable pow(const A& base, const B& exponent) {
  return power(base, exponent);
}

/// These rebind the handle to a new variable. On a Parameter that would cut it off from its link,
/// so they take plain Variables only.
template <std::same_as<Variable> V>
V& operator+=(V& a, const Argument& b) {
  return a = add(a, b);
}
template <std::same_as<Variable> V>
V& operator-=(V& a, const Argument& b) {
  return a = subtract(a, b);
}
template <std::same_as<Variable> V>
V& operator*=(V& a, const Argument& b) {
  return a = multiply(a, b);
}
template <std::same_as<Variable> V>
V& operator/=(V& a, const Argument& b) {
  return a = divide(a, b);
}

/// The `@` operator, which C++ lacks. Batch axes broadcast, and a 1-D operand is a row on the
/// left, a column on the right.
Variable matmul(const Variable& a, const Variable& b, const MatmulOptions& options = {});
Variable matmul(const Variable& a, const Array& b, const MatmulOptions& options = {});
Variable matmul(const Array& a, const Variable& b, const MatmulOptions& options = {});

/// Products along the first axis, which must be equally long. A 2-D operand is a batch of columns.
Variable batch_matmul(const Variable& a, const Variable& b, const MatmulOptions& options = {});

}  // namespace catena
