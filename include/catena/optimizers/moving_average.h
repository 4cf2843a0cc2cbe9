#pragma once

#include <cstdint>
#include <memory>

#include "catena/links/link.h"
#include "catena/optimizers/schedules.h"

namespace catena {

struct ExponentialMovingAverageOptions {
  /// The weight of the old average, from 0 to 1. A schedule can let it start low.
  schedules::Schedule decay = 0.999;
};

/// Averages of a link's parameters over the course of training, in float32 at least. They often
/// make a better model than the last values do. Persistent values are not averaged.
///
///     sgd.minimize(loss);  average.update();            // each step
///     average.apply();  evaluate();  average.restore();
class ExponentialMovingAverage {
 public:
  explicit ExponentialMovingAverage(const Link& target,
                                    const ExponentialMovingAverageOptions& options = {});
  ExponentialMovingAverage(ExponentialMovingAverage&&) noexcept = default;
  ExponentialMovingAverage& operator=(ExponentialMovingAverage&&) noexcept = default;
  ~ExponentialMovingAverage() = default;

  /// `average = decay average + (1 - decay) p`. A parameter's first update copies it. This works
  /// under `static_graph`. Throws ValueError between `apply` and `restore`.
  void update();

  // These two write into the parameters' arrays, and cannot be called inside a `static_graph`.

  /// Gives each parameter its average, if it has one. Throws ValueError if they have them already.
  void apply();
  /// Gives the parameters back what they had before `apply`. Throws ValueError without one.
  void restore();

  /// Not `defined()` before the parameter's first update.
  Array average(const Parameter& param) const;
  /// The number of updates so far. It cannot be read inside a `static_graph`.
  std::int64_t t() const;

 private:
  friend struct SavedState;
  struct Impl;
  Impl& impl() const;

  std::shared_ptr<Impl> impl_;
};

}  // namespace catena
