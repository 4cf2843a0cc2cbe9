// The activations of single elements, from which those of variables are made.

#include "catena/functions/activation.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

/// Past this a sigmoid is 0 or 1, even in float64. Limiting a gate's argument changes no value,
/// and keeps an infinite x from meeting the gate's slope of 0.
Expr short_of_saturation(Expr x) { return clip(x, -800, 800); }

}  // namespace

Expr leaky_relu(Expr x, Expr slope) { return where(x > 0, x, slope * x); }
Expr log_sigmoid(Expr x) { return -softplus(-x); }
Expr hard_sigmoid(Expr x) { return where(x >= 2.5, 1, where(x <= -2.5, 0, 0.2 * (x + 2.5))); }
Expr clipped_relu(Expr x, Expr z) { return where(x >= z, z, relu(x)); }
Expr relu6(Expr x) { return clipped_relu(x, 6); }
Expr prelu(Expr x, Expr w) { return where(x < 0, multiply_or_zero(w, x), x); }
// The library's expm1 is slow where it overflows.
Expr elu(Expr x, Expr alpha) { return where(x > 0, x, alpha * expm1(minimum(x, 0))); }
Expr selu(Expr x, const SeluOptions& options) { return options.scale * elu(x, options.alpha); }

Expr gelu(Expr x, const GeluOptions& options) {
  return operation(options.approximate ? Op::tanh_gelu : Op::gelu, x);
}

Expr silu(Expr x) { return multiply_or_zero(x, sigmoid(short_of_saturation(x))); }

Expr swish(Expr x, Expr beta) {
  return multiply_or_zero(x, sigmoid(short_of_saturation(multiply_or_zero(beta, x))));
}

Expr mish(Expr x) { return multiply_or_zero(x, tanh(softplus(short_of_saturation(x)))); }

}  // namespace catena
