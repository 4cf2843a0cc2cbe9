#pragma once

#include <optional>

#include "catena/autograd/argument.h"
#include "catena/autograd/variable.h"

// Elementwise functions of floats. Shapes broadcast, and outside its domain a function gives NaN.
namespace catena {

/// The slope at 0 is 0.
Variable absolute(const Variable& x);
inline Variable abs(const Variable& x) { return absolute(x); }

/// `x * x`, and the square root.
Variable square(const Variable& x);
Variable sqrt(const Variable& x);
/// `1 / sqrt(x)`.
Variable rsqrt(const Variable& x);
/// `e` to the power `x`.
Variable exp(const Variable& x);
/// `exp(x) - 1`, accurate near 0.
Variable expm1(const Variable& x);
/// The natural logarithm.
Variable log(const Variable& x);
/// `log(1 + x)`, accurate near 0.
Variable log1p(const Variable& x);
/// The logarithm to base 2.
Variable log2(const Variable& x);
/// The logarithm to base 10.
Variable log10(const Variable& x);

// Angles are in radians.
Variable sin(const Variable& x);
Variable cos(const Variable& x);
Variable tan(const Variable& x);
/// From -pi/2 to pi/2.
Variable arcsin(const Variable& x);
/// From 0 to pi.
Variable arccos(const Variable& x);
/// From -pi/2 to pi/2.
Variable arctan(const Variable& x);
/// The angle of the point (x, y), from -pi to pi. At the origin the gradients are 0.
Variable arctan2(const Variable& y, const Variable& x);
/// `sqrt(a * a + b * b)`, where the squares need not fit the dtype. At the origin the gradients are
/// 0.
Variable hypot(const Variable& a, const Variable& b);

// The hyperbolic functions and their inverses. `tanh` is in activation.h.
Variable sinh(const Variable& x);
Variable cosh(const Variable& x);
Variable arcsinh(const Variable& x);
/// For x from 1.
Variable arccosh(const Variable& x);
/// For x from -1 to 1.
Variable arctanh(const Variable& x);

// These five are constant between their steps, and pass no gradient.
/// -1, 0 or 1. NaN stays NaN.
Variable sign(const Variable& x);
/// Rounds down.
Variable floor(const Variable& x);
/// Rounds up.
Variable ceil(const Variable& x);
/// Rounds toward 0.
Variable fix(const Variable& x);
/// Rounds to the nearest whole number, and a half to the even one.
Variable round(const Variable& x);

/// The exact remainder of `x / divisor`, with the sign of x.
Variable fmod(const Variable& x, const Argument& divisor);
/// Limits x to a range, of which one end may be `std::nullopt`. The slope at the ends is 1. Throws
/// ValueError if the range is empty.
Variable clip(const Variable& x, std::optional<double> x_min, std::optional<double> x_max);
/// `p * x + (1 - p) * y`.
Variable linear_interpolate(const Argument& p, const Variable& x, const Variable& y);

/// The error function.
Variable erf(const Variable& x);
/// `1 - erf(x)`, accurate for large x.
Variable erfc(const Variable& x);
/// `exp(x * x) * erfc(x)`, which does not underflow.
Variable erfcx(const Variable& x);
/// The inverse of `erf`, for x from -1 to 1.
Variable erfinv(const Variable& x);
/// The inverse of `erfc`, for x from 0 to 2.
Variable erfcinv(const Variable& x);
/// The probability that a standard normal variable is under x.
Variable ndtr(const Variable& x);
/// `log(ndtr(x))`, accurate in both tails.
Variable log_ndtr(const Variable& x);
/// The inverse of `ndtr`, for x from 0 to 1.
Variable ndtri(const Variable& x);

/// `log(abs(gamma(x)))`.
Variable lgamma(const Variable& x);
/// The derivative of `lgamma`.
Variable digamma(const Variable& x);
/// The n-th derivative of `digamma`. n is an integer or an array of them. A negative number throws
/// ValueError, and a negative element gives NaN.
Variable polygamma(const Argument& n, const Variable& x);
/// Hurwitz's zeta function, the sum of `(q + k) ** -x` over k from 0, for x over 1. Only q has a
/// gradient: throws ValueError if x requires one.
Variable zeta(const Argument& x, const Variable& q);

/// Shapes broadcast. NaN on either side gives NaN, and a tie gives the gradient to `a`.
Variable maximum(const Variable& a, const Variable& b);
Variable minimum(const Variable& a, const Variable& b);

/// `x + y`, where y's axes meet those of x from `axis` on. Throws ShapeError if they do not fit.
Variable bias(const Variable& x, const Variable& y, Axis axis = 1);
/// `x * y`, aligned as for `bias`.
Variable scale(const Variable& x, const Variable& y, Axis axis = 1);

/// A new variable, of any dtype, with x's array and a node of its own in the graph.
Variable identity(const Variable& x);
Variables identity(const Variables& xs);

}  // namespace catena
