// The activations of single elements, from which those of variables are made.

#include <numbers>

#include "catena/functions/activation.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

/// Past this a sigmoid is 0 or 1, even in float64. Limiting a gate's argument changes no value,
/// and keeps an infinite x from meeting the gate's slope of 0.
Expr short_of_saturation(Expr x, double limit = 800) { return clip(x, -limit, limit); }

}  // namespace

Expr leaky_relu(Expr x, Expr slope) { return where(x > 0, x, slope * x); }
Expr log_sigmoid(Expr x) { return -softplus(-x); }
Expr hard_sigmoid(Expr x) { return where(x >= 2.5, 1, where(x <= -2.5, 0, 0.2 * (x + 2.5))); }
Expr clipped_relu(Expr x, Expr z) { return where(x >= z, z, relu(x)); }
Expr relu6(Expr x) { return clipped_relu(x, 6); }
Expr prelu(Expr x, Expr W) { return where(x < 0, multiply_or_zero(W, x), x); }
// The library's expm1 is slow where it overflows.
Expr elu(Expr x, Expr alpha) { return where(x < 0, alpha * expm1(minimum(x, 0)), x); }
Expr selu(Expr x, const SeluOptions& options) { return options.scale * elu(x, options.alpha); }

Expr gelu(Expr x, const GeluOptions& options) {
  if (!options.approximate) return multiply_or_zero(x, ndtr(x));
  // (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel on the left.
  constexpr double kGain = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Expr v = short_of_saturation(x, 25);
  return multiply_or_zero(x, sigmoid(v * (kGain + kGain * 0.044715 * square(v))));
}

Expr silu(Expr x) { return multiply_or_zero(x, sigmoid(short_of_saturation(x))); }

Expr swish(Expr x, Expr beta) {
  return multiply_or_zero(x, sigmoid(short_of_saturation(multiply_or_zero(beta, x))));
}

Expr mish(Expr x) { return multiply_or_zero(x, tanh(softplus(short_of_saturation(x)))); }

}  // namespace catena
