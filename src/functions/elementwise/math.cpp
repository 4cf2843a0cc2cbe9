#include "catena/functions/math.h"

#include <limits>

#include "autograd/elementwise.h"
#include "autograd/record.h"
#include "catena/functions/fuse.h"
#include "functions/elementwise/alignment.h"
#include "functions/elementwise/constants.h"

namespace catena {

Variable absolute(const Variable& x) {
  static const Formula formula{"absolute", program_of(Op::abs), Takes::floats,
                               Notation::fixed("|_|")};
  return apply(formula, x);
}

Variable square(const Variable& x) { return apply<Op::square>("square", x); }
Variable sqrt(const Variable& x) { return apply<Op::sqrt>("sqrt", x); }
Variable rsqrt(const Variable& x) { return apply<Op::rsqrt>("rsqrt", x); }
Variable exp(const Variable& x) { return apply<Op::exp>("exp", x); }
Variable log(const Variable& x) { return apply<Op::log>("log", x); }
Variable sin(const Variable& x) { return apply<Op::sin>("sin", x); }
Variable cos(const Variable& x) { return apply<Op::cos>("cos", x); }
Variable sign(const Variable& x) { return apply<Op::sign>("sign", x); }
Variable floor(const Variable& x) { return apply<Op::floor>("floor", x); }
Variable ceil(const Variable& x) { return apply<Op::ceil>("ceil", x); }
Variable round(const Variable& x) { return apply<Op::round>("round", x); }
Variable tan(const Variable& x) { return apply<Op::tan>("tan", x); }
Variable arcsin(const Variable& x) { return apply<Op::arcsin>("arcsin", x); }
Variable arccos(const Variable& x) { return apply<Op::arccos>("arccos", x); }
Variable arctan(const Variable& x) { return apply<Op::arctan>("arctan", x); }
Variable sinh(const Variable& x) { return apply<Op::sinh>("sinh", x); }
Variable cosh(const Variable& x) { return apply<Op::cosh>("cosh", x); }
Variable arcsinh(const Variable& x) { return apply<Op::arcsinh>("arcsinh", x); }
Variable arccosh(const Variable& x) { return apply<Op::arccosh>("arccosh", x); }
Variable arctanh(const Variable& x) { return apply<Op::arctanh>("arctanh", x); }
Variable expm1(const Variable& x) { return apply<Op::expm1>("expm1", x); }
Variable log1p(const Variable& x) { return apply<Op::log1p>("log1p", x); }
Variable log2(const Variable& x) { return apply<Op::log2>("log2", x); }
Variable log10(const Variable& x) { return apply<Op::log10>("log10", x); }
Variable erf(const Variable& x) { return apply<Op::erf>("erf", x); }
Variable erfc(const Variable& x) { return apply<Op::erfc>("erfc", x); }
Variable erfcx(const Variable& x) { return apply<Op::erfcx>("erfcx", x); }
Variable ndtr(const Variable& x) { return apply<Op::ndtr>("ndtr", x); }
Variable log_ndtr(const Variable& x) { return apply<Op::log_ndtr>("log_ndtr", x); }
Variable lgamma(const Variable& x) { return apply<Op::lgamma>("lgamma", x); }

Variable fix(const Variable& x) {
  static const Formula formula{"fix", program_of([](Expr v) { return fix(v); })};
  return apply(formula, x);
}

Variable erfinv(const Variable& x) {
  static const Formula formula{"erfinv", program_of([](Expr v) { return erfinv(v); })};
  return apply(formula, x);
}

Variable erfcinv(const Variable& x) {
  static const Formula formula{"erfcinv", program_of([](Expr v) { return erfcinv(v); })};
  return apply(formula, x);
}

Variable ndtri(const Variable& x) {
  static const Formula formula{"ndtri", program_of([](Expr v) { return ndtri(v); })};
  return apply(formula, x);
}

Variable digamma(const Variable& x) {
  static const Formula formula{"digamma", program_of([](Expr v) { return digamma(v); })};
  return apply(formula, x);
}

Variable polygamma(const Argument& n, const Variable& x) {
  const FunctionScope scope("polygamma");
  require_floating("polygamma", x.dtype());
  if (n.array() != nullptr) {
    require_integer("polygamma", "the orders", n.array()->dtype());
    return apply<Op::polygamma>("polygamma", n.array()->astype(x.dtype()), x);
  }
  if (!n.scalar().is_integer() || n.scalar().to_int64() < 0) {
    fail<ValueError>("polygamma", "the order must be an integer from 0, not {}",
                     n.scalar().to_double());
  }
  return apply<Op::polygamma>("polygamma", n, x);
}

Variable zeta(const Argument& x, const Variable& q) {
  if (x.variable() != nullptr && x.variable()->requires_grad()) {
    fail<ValueError>("zeta", "only q has a gradient, so pass x as an array or a number");
  }
  Array cast;
  return apply<Op::zeta>("zeta", beside("zeta", x, q, cast), q);
}

Variable arctan2(const Variable& y, const Variable& x) {
  return apply<Op::arctan2>("arctan2", y, x);
}
Variable hypot(const Variable& a, const Variable& b) { return apply<Op::hypot>("hypot", a, b); }

Variable fmod(const Variable& x, const Argument& divisor) {
  Array cast;
  return apply<Op::fmod>("fmod", x, beside("fmod", divisor, x, cast));
}

Variable clip(const Variable& x, std::optional<double> x_min, std::optional<double> x_max) {
  static const Formula formula{
      "clip", program_of([](Expr v, Expr low, Expr high) { return clip(v, low, high); })};
  if (!x_min && !x_max) fail<ValueError>("clip", "needs x_min, x_max or both");
  const double low = x_min.value_or(-std::numeric_limits<double>::infinity());
  const double high = x_max.value_or(std::numeric_limits<double>::infinity());
  if (!(low <= high)) fail<ValueError>("clip", "x_min {} must not exceed x_max {}", low, high);
  return apply(formula, x, low, high);
}

Variable linear_interpolate(const Argument& p, const Variable& x, const Variable& y) {
  static const auto mix = fuse("linear_interpolate", [](Expr share, Expr a, Expr b) {
    return linear_interpolate(share, a, b);
  });
  Array cast;
  return mix(beside("linear_interpolate", p, x, cast), x, y);
}

Variable maximum(const Variable& a, const Variable& b) {
  return apply<Op::maximum>("maximum", a, b);
}

Variable minimum(const Variable& a, const Variable& b) {
  return apply<Op::minimum>("minimum", a, b);
}

Variable bias(const Variable& x, const Variable& y, Axis axis) {
  const Composite name("bias");
  static const Formula formula{"bias", program_of(Op::add)};
  return apply(formula, x, aligned_from_axis("bias", y, x.shape(), axis));
}

Variable scale(const Variable& x, const Variable& y, Axis axis) {
  const Composite name("scale");
  static const Formula formula{"scale", program_of(Op::multiply)};
  return apply(formula, x, aligned_from_axis("scale", y, x.shape(), axis));
}

Variable identity(const Variable& x) {
  if (!x.defined()) fail<ValueError>("identity", "the variable is not defined");
  return record("identity", {&x}, x.array(), {},
                [](Backward& pass) { pass.add(0, pass.take_grad()); });
}

Variables identity(const Variables& xs) {
  Variables ys;
  ys.reserve(xs.size());
  for (const Variable& x : xs) ys.push_back(identity(x));
  return ys;
}

}  // namespace catena
