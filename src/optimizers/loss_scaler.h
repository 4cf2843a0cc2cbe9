#pragma once

#include <span>

#include "catena/optimizers/optimizer.h"

namespace catena {

/// The state of loss scaling. It stays on the device, and nothing here branches on it.
class LossScaler {
 public:
  /// Throws ValueError.
  explicit LossScaler(const LossScalingOptions& options);

  /// float32, without axes.
  const Array& scale() const { return scale_; }
  const Array& streak() const { return streak_; }
  /// Takes both from a file. Returns false if the scale is out of range.
  bool resume(const Array& scale, const Array& streak);
  Variable scaled(const Variable& loss);

  /// Divides the gradients by the scale and adapts it. Returns how many of their elements were not
  /// finite, as an array without axes.
  Array unscale(std::span<const Parameter> params);

 private:
  void move_to(Device device);

  LossScalingOptions options_;
  Array scale_;
  /// The updates since the scale last changed.
  Array streak_;
};

}  // namespace catena
