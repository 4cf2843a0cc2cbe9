#include "catena/kernels/expr.h"

#include <numbers>

#include "kernels/tracer.h"

namespace catena {

Expr::Expr(double literal) : Expr(Tracer::current().literal(literal)) {}

Expr operator-(Expr a) { return operation(Op::negate, a); }
Expr operator+(Expr a, Expr b) { return operation(Op::add, a, b); }
Expr operator-(Expr a, Expr b) { return operation(Op::subtract, a, b); }
Expr operator*(Expr a, Expr b) { return operation(Op::multiply, a, b); }
Expr operator/(Expr a, Expr b) { return operation(Op::divide, a, b); }
Expr operator==(Expr a, Expr b) { return operation(Op::equal, a, b); }
Expr operator!=(Expr a, Expr b) { return operation(Op::not_equal, a, b); }
Expr operator<(Expr a, Expr b) { return operation(Op::less, a, b); }
Expr operator<=(Expr a, Expr b) { return operation(Op::less_equal, a, b); }
Expr operator>(Expr a, Expr b) { return b < a; }
Expr operator>=(Expr a, Expr b) { return b <= a; }

Expr abs(Expr x) { return operation(Op::abs, x); }
Expr square(Expr x) { return operation(Op::square, x); }
Expr sqrt(Expr x) { return operation(Op::sqrt, x); }
Expr rsqrt(Expr x) { return operation(Op::rsqrt, x); }
Expr exp(Expr x) { return operation(Op::exp, x); }
Expr log(Expr x) { return operation(Op::log, x); }
Expr tanh(Expr x) { return operation(Op::tanh, x); }
Expr sigmoid(Expr x) { return operation(Op::sigmoid, x); }
Expr softplus(Expr x) { return operation(Op::softplus, x); }
Expr relu(Expr x) { return operation(Op::relu, x); }
Expr sin(Expr x) { return operation(Op::sin, x); }
Expr cos(Expr x) { return operation(Op::cos, x); }
Expr sign(Expr x) { return operation(Op::sign, x); }
Expr floor(Expr x) { return operation(Op::floor, x); }
Expr ceil(Expr x) { return operation(Op::ceil, x); }
Expr round(Expr x) { return operation(Op::round, x); }
Expr tan(Expr x) { return operation(Op::tan, x); }
Expr arcsin(Expr x) { return operation(Op::arcsin, x); }
Expr arccos(Expr x) { return operation(Op::arccos, x); }
Expr arctan(Expr x) { return operation(Op::arctan, x); }
Expr sinh(Expr x) { return operation(Op::sinh, x); }
Expr cosh(Expr x) { return operation(Op::cosh, x); }
Expr arcsinh(Expr x) { return operation(Op::arcsinh, x); }
Expr arccosh(Expr x) { return operation(Op::arccosh, x); }
Expr arctanh(Expr x) { return operation(Op::arctanh, x); }
Expr expm1(Expr x) { return operation(Op::expm1, x); }
Expr log1p(Expr x) { return operation(Op::log1p, x); }
Expr log2(Expr x) { return operation(Op::log2, x); }
Expr log10(Expr x) { return operation(Op::log10, x); }
Expr erf(Expr x) { return operation(Op::erf, x); }
Expr erfc(Expr x) { return operation(Op::erfc, x); }
Expr erfcx(Expr x) { return operation(Op::erfcx, x); }
Expr ndtr(Expr x) { return operation(Op::ndtr, x); }
Expr log_ndtr(Expr x) { return operation(Op::log_ndtr, x); }
Expr lgamma(Expr x) { return operation(Op::lgamma, x); }
Expr polygamma(Expr n, Expr x) { return operation(Op::polygamma, n, x); }
Expr zeta(Expr x, Expr q) { return operation(Op::zeta, x, q); }
Expr arctan2(Expr y, Expr x) { return operation(Op::arctan2, y, x); }
Expr hypot(Expr a, Expr b) { return operation(Op::hypot, a, b); }
Expr fmod(Expr x, Expr divisor) { return operation(Op::fmod, x, divisor); }
Expr pow(Expr base, Expr exponent) { return operation(Op::pow, base, exponent); }
Expr maximum(Expr a, Expr b) { return operation(Op::maximum, a, b); }
Expr minimum(Expr a, Expr b) { return operation(Op::minimum, a, b); }
Expr where(Expr condition, Expr a, Expr b) { return operation(Op::where, condition, a, b); }

Expr fix(Expr x) { return sign(x) * floor(abs(x)); }
Expr floor_divide(Expr a, Expr b) { return floor(a / b); }
Expr clip(Expr x, Expr x_min, Expr x_max) { return minimum(maximum(x, x_min), x_max); }
Expr linear_interpolate(Expr p, Expr x, Expr y) { return p * x + (1 - p) * y; }
Expr erfinv(Expr x) { return operation(Op::erfinv, x, 1 - abs(x)); }
Expr erfcinv(Expr x) { return operation(Op::erfinv, 1 - x, minimum(x, 2 - x)); }
Expr ndtri(Expr x) {
  return std::numbers::sqrt2 * operation(Op::erfinv, 2 * x - 1, 2 * minimum(x, 1 - x));
}
Expr digamma(Expr x) { return polygamma(0, x); }

}  // namespace catena
