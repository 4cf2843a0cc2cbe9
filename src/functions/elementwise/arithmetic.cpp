#include "catena/functions/arithmetic.h"

#include "autograd/elementwise.h"
#include "functions/elementwise/constants.h"

namespace catena {
namespace {

Variable apply_operator(const Formula& formula, const Argument& a, const Argument& b) {
  Array cast;
  return apply(formula, beside(formula.name, a, b, cast), beside(formula.name, b, a, cast));
}

}  // namespace

Variable operator-(const Variable& x) {
  static const Formula formula{"negative", program_of(Op::negate), Takes::numbers,
                               Notation::fixed("__neg__")};
  return apply(formula, x);
}

Variable add(const Argument& a, const Argument& b) {
  static const Formula formula{"add", program_of(Op::add), Takes::numbers, Notation::infix("+")};
  return apply_operator(formula, a, b);
}

Variable subtract(const Argument& a, const Argument& b) {
  static const Formula formula{"subtract", program_of(Op::subtract), Takes::numbers,
                               Notation::infix("-")};
  return apply_operator(formula, a, b);
}

Variable multiply(const Argument& a, const Argument& b) {
  static const Formula formula{"multiply", program_of(Op::multiply), Takes::numbers,
                               Notation::infix("*")};
  return apply_operator(formula, a, b);
}

Variable divide(const Argument& a, const Argument& b) {
  static const Formula formula{"divide", program_of(Op::divide), Takes::floats,
                               Notation::infix("/")};
  return apply_operator(formula, a, b);
}

Variable floor_divide(const Argument& a, const Argument& b) {
  static const Formula formula{"floor_divide",
                               program_of([](Expr x, Expr y) { return floor_divide(x, y); }),
                               Takes::floats, Notation::infix("//")};
  return apply_operator(formula, a, b);
}

Variable power(const Argument& base, const Argument& exponent) {
  static const Formula general{"pow", program_of(Op::pow), Takes::floats, Notation::infix("**")};
  static const Formula squared{"pow", program_of([](Expr x, Expr /*two*/) { return square(x); }),
                               Takes::floats, Notation::infix("**")};
  const bool is_square = exponent.array() == nullptr && exponent.scalar().to_double() == 2;
  return apply_operator(is_square ? squared : general, base, exponent);
}

Variable add(const Variables& xs) {
  if (xs.empty()) fail<ValueError>("add", "needs at least one variable");
  Variable total = xs[0];
  for (const Variable& x : std::span(xs).subspan(1)) total += x;
  return total;
}

}  // namespace catena
