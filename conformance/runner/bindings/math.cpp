#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Functions math_functions() {
  using ct::Axis, ct::Variable;
  using Bound = std::optional<double>;
  return {
      {"absolute", unary(ct::absolute)},
      {"arccos", unary(ct::arccos)},
      {"arcsin", unary(ct::arcsin)},
      {"arctan", unary(ct::arctan)},
      {"arctan2", binary(ct::arctan2, "x1 x2")},
      {"arctanh", unary(ct::arctanh)},
      {"batch_l2_norm_squared", unary(ct::batch_l2_norm_squared)},
      {"bias", {"x y axis", positional<Variable, Variable, Axis>(OVERLOADS(bias))}},
      {"ceil", unary(ct::ceil)},
      {"clip", {"x x_min x_max", positional<Variable, Bound, Bound>(OVERLOADS(clip))}},
      {"cos", unary(ct::cos)},
      {"cosh", unary(ct::cosh)},
      {"digamma", unary(ct::digamma)},
      {"erf", unary(ct::erf)},
      {"erfc", unary(ct::erfc)},
      {"erfcinv", unary(ct::erfcinv)},
      {"erfcx", unary(ct::erfcx)},
      {"erfinv", unary(ct::erfinv)},
      {"exp", unary(ct::exp)},
      {"expm1", unary(ct::expm1)},
      {"fix", unary(ct::fix)},
      {"floor", unary(ct::floor)},
      {"fmod", {"x divisor", positional<Variable, Variable>(OVERLOADS(fmod))}},
      {"identity", {"*inputs", positional<ct::Variables>(OVERLOADS(identity))}},
      {"lgamma", unary(ct::lgamma)},
      {"linear_interpolate",
       {"p x y", positional<Variable, Variable, Variable>(OVERLOADS(linear_interpolate))}},
      {"log", unary(ct::log)},
      {"log10", unary(ct::log10)},
      {"log1p", unary(ct::log1p)},
      {"log2", unary(ct::log2)},
      {"log_ndtr", unary(ct::log_ndtr)},
      {"maximum", binary(ct::maximum, "x1 x2")},
      {"minimum", binary(ct::minimum, "x1 x2")},
      {"ndtr", unary(ct::ndtr)},
      {"ndtri", unary(ct::ndtri)},
      {"polygamma", {"n x", positional<Variable, Variable>(OVERLOADS(polygamma))}},
      {"rsqrt", unary(ct::rsqrt)},
      {"scale", {"x y axis", positional<Variable, Variable, Axis>(OVERLOADS(scale))}},
      {"sign", unary(ct::sign)},
      {"sin", unary(ct::sin)},
      {"sinh", unary(ct::sinh)},
      {"sqrt", unary(ct::sqrt)},
      {"square", unary(ct::square)},
      {"tan", unary(ct::tan)},
      {"zeta", {"x q", positional<Variable, Variable>(OVERLOADS(zeta))}},
  };
}

const Registration kMathFunctions(math_functions());

}  // namespace
}  // namespace conformance
