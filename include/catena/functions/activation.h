#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"
#include "catena/kernels/expr.h"

namespace catena {

/// `max(x, 0)`. The slope at 0 is 0, and NaN stays NaN.
Variable relu(const Variable& x);
/// `x` above 0, else `slope * x`.
Variable leaky_relu(const Variable& x, double slope = 0.2);
/// `1 / (1 + exp(-x))`.
Variable sigmoid(const Variable& x);
/// The hyperbolic tangent.
Variable tanh(const Variable& x);
/// `log(1 + exp(beta * x)) / beta`.
Variable softplus(const Variable& x, double beta = 1);
/// `log(sigmoid(x))`, accurate in both tails.
Variable log_sigmoid(const Variable& x);
/// `0.2 * x + 0.5`, limited to [0, 1]. The slope at both corners is 0.
Variable hard_sigmoid(const Variable& x);

/// x limited to [0, z]. The slope at both corners is 0. Throws ValueError unless z is over 0.
Variable clipped_relu(const Variable& x, double z = 20);
/// `clipped_relu(x, 6)`.
Variable relu6(const Variable& x);
/// `relu(x)` and `relu(-x)`, joined along the axis, which so becomes twice as long.
Variable crelu(const Variable& x, Axis axis = 1);
/// `W * x` under 0, else x. W's axes meet those of x from axis 1 on.
Variable prelu(const Variable& x, const Variable& w);

struct RReLUOptions {
  /// The slopes are uniform from `l` to `u`, where `0 <= l <= u < 1`.
  double l = 1. / 8;
  double u = 1. / 3;
  /// Slopes of x's shape to use in place of random ones.
  Array r = {};
};

/// `leaky_relu` with a random slope for each element in training mode, and their mean otherwise.
Variable rrelu(const Variable& x, const RReLUOptions& options = {});

/// x above 0, else `alpha * (exp(x) - 1)`.
Variable elu(const Variable& x, double alpha = 1);

struct SeluOptions {
  double alpha = 1.6732632423543772;
  double scale = 1.0507009873554805;
};

/// `scale * elu(x, alpha)`. The defaults keep a mean of 0 and a variance of 1 from layer to layer.
Variable selu(const Variable& x, const SeluOptions& options = {});

struct GeluOptions {
  /// Take `(1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x ** 3))) / 2` for `ndtr(x)`, as GPT-2 does.
  bool approximate = false;
};

/// `x * ndtr(x)`.
Variable gelu(const Variable& x, const GeluOptions& options = {});
/// `x * sigmoid(x)`.
Variable silu(const Variable& x);
/// `x * sigmoid(beta * x)`. beta's axes meet those of x from axis 1 on.
Variable swish(const Variable& x, const Variable& beta);
/// `x * tanh(softplus(x))`.
Variable mish(const Variable& x);

/// `a * sigmoid(b)`, of the first and second halves of the axis. Throws ShapeError if it is odd.
Variable glu(const Variable& x, Axis axis = -1);
/// The largest of each `pool_size` neighbours along the axis, whose length must be a multiple of
/// that. Of tied ones the first gets the gradient.
Variable maxout(const Variable& x, std::int64_t pool_size, Axis axis = 1);

// The default axis is 1, as in Chainer. An element of -inf is masked: it gets probability 0.
Variable softmax(const Variable& x, Axis axis = 1);
Variable log_softmax(const Variable& x, Axis axis = 1);

// The same inside a formula given to `fuse`.
Expr leaky_relu(Expr x, Expr slope = 0.2);
Expr log_sigmoid(Expr x);
Expr hard_sigmoid(Expr x);
Expr clipped_relu(Expr x, Expr z = 20);
Expr relu6(Expr x);
Expr prelu(Expr x, Expr w);
Expr elu(Expr x, Expr alpha = 1);
Expr selu(Expr x, const SeluOptions& options = {});
Expr gelu(Expr x, const GeluOptions& options = {});
Expr silu(Expr x);
Expr swish(Expr x, Expr beta);
Expr mish(Expr x);

}  // namespace catena
