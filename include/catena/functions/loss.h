#pragma once

#include <cstdint>
#include <optional>

#include "catena/autograd/variable.h"

namespace catena {

/// Whether a loss is averaged, or returned for each label.
enum class Reduce : std::uint8_t { mean, no };

/// The loss for targets that are probabilities. The divergence leaves out their own entropy.
enum class SoftTargetLoss : std::uint8_t { cross_entropy, kl_divergence };

struct SoftmaxCrossEntropyOptions {
  /// Divide by the number of labels that count, rather than by the batch size.
  bool normalize = true;
  /// A constant factor for each class, for integer labels. It does not change the divisor.
  Array class_weight = {};
  std::int64_t ignore_label = -1;
  Reduce reduce = Reduce::mean;
  SoftTargetLoss soft_target_loss = SoftTargetLoss::cross_entropy;
  /// The share of each target, from 0 to 1, that is spread evenly over all classes.
  double label_smoothing = 0;
};

/// The cross entropy of the softmax of x (batch, classes, ...) with integer labels t (batch, ...),
/// or with probabilities t of x's shape and dtype. A label that is no class and is not the ignored
/// one throws IndexError. If every label is ignored the loss is 0.
Variable softmax_cross_entropy(const Variable& x, const Variable& t,
                               const SoftmaxCrossEntropyOptions& options = {});

struct SigmoidCrossEntropyOptions {
  /// Divide by the number of labels that count, rather than by the batch size.
  bool normalize = true;
  Reduce reduce = Reduce::mean;
};

/// The cross entropy of the sigmoid of x with integer labels t of x's shape: 0, 1, or -1 to
/// ignore. Any other label throws IndexError.
Variable sigmoid_cross_entropy(const Variable& x, const Variable& t,
                               const SigmoidCrossEntropyOptions& options = {});

/// The mean over all elements of `(x0 - x1)^2`. Shapes must be equal.
Variable mean_squared_error(const Variable& x0, const Variable& x1);

struct AccuracyOptions {
  std::optional<std::int64_t> ignore_label = {};
};

/// The fraction of the integer labels t (batch, ...) that equal the argmax of y (batch, classes,
/// ...), as a constant. With no label that counts it is 0.
Variable accuracy(const Variable& y, const Variable& t, const AccuracyOptions& options = {});

/// The fraction of the labels t (0, 1, or -1 to ignore) that equal `y >= 0`, as a constant.
Variable binary_accuracy(const Variable& y, const Variable& t);

}  // namespace catena
