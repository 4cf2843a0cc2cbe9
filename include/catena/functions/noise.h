#pragma once

#include "catena/autograd/variable.h"

namespace catena {

struct DropoutOptions {
  /// Factors of x's shape to use in place of random ones, already scaled.
  Array mask = {};
};

/// In training mode, zeroes each element with probability `ratio`, in [0, 1), and scales the others
/// by `1 / (1 - ratio)`. Otherwise it returns x.
Variable dropout(const Variable& x, double ratio = 0.5, const DropoutOptions& options = {});

/// In training mode, takes each element from the old state h with probability `ratio`, in [0, 1],
/// and else from the new state x, of the same shape. Otherwise it returns x.
Variable zoneout(const Variable& h, const Variable& x, double ratio = 0.5);

struct GaussianOptions {
  /// Standard normal values of the mean's shape, to use in place of new ones.
  Array eps = {};
};

/// A draw from the normal distribution with this mean and the variance `exp(ln_var)`, of the same
/// shape. Gradients reach both. It draws outside training mode too.
Variable gaussian(const Variable& mean, const Variable& ln_var,
                  const GaussianOptions& options = {});

/// `softmax((log_pi + g) / tau)` for Gumbel noise g: a differentiable stand-in for a one-hot draw,
/// which it approaches as the positive `tau` falls. It draws outside training mode too.
Variable gumbel_softmax(const Variable& log_pi, double tau = 0.1, Axis axis = 1);

struct SimplifiedDropconnectFunctionOptions {
  /// The probability of dropping a weight, in [0, 1).
  double ratio = 0.5;
  /// If not, the ratio counts as 0. As in Chainer, `config().train` plays no part.
  bool train = true;
  /// Which weights to keep, in place of a random choice: (batch, out, in), or (out, in).
  Array mask = {};
  /// Whether each example has a mask of its own.
  bool use_batchwise_mask = true;
};

/// `linear`, with some weights dropped and the others scaled by `1 / (1 - ratio)`.
Variable simplified_dropconnect(const Variable& x, const Variable& w, const Variable& b = {},
                                const SimplifiedDropconnectFunctionOptions& options = {});

}  // namespace catena
