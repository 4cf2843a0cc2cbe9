#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace catena::schedules {

/// A value that depends on t, the number of updates before the present one. It has no state, so a
/// run that is resumed goes on where it was. A number or a function converts to one.
class Schedule {
 public:
  /// A value that never changes.
  Schedule(double value);
  template <class F>
  requires(!std::derived_from<F, Schedule> && std::is_invocable_r_v<double, const F&, std::int64_t>)
      Schedule(F value_at)
      : value_at_(std::move(value_at)) {}

  /// Throws ValueError for a negative t.
  double operator()(std::int64_t t) const;

 private:
  std::function<double(std::int64_t)> value_at_;
};

// All but Cosine are Chainer's "Shift" extensions. One with a `target` stays there once it gets
// there. They throw ValueError for a number that is not finite or is out of range.

/// Half a wave of a cosine, from `init` to `target` over `steps`, and then `target`.
struct Cosine : Schedule {
  Cosine(double init, std::int64_t steps, double target = 0);
};

/// A straight line over `steps`, from `start` to the first value of `then`, which follows and
/// counts from 0: `Warmup(0, 100, Cosine(1e-3, 900))`.
struct Warmup : Schedule {
  Warmup(double start, std::int64_t steps, const Schedule& then);
};

/// A straight line between two values over a range of t, and level before and after it:
/// `Linear({0.1, 0}, {1000, 2000})`.
struct Linear : Schedule {
  Linear(std::pair<double, double> values, std::pair<std::int64_t, std::int64_t> times);
};

/// `init rate^t`.
struct Exponential : Schedule {
  Exponential(double init, double rate, std::optional<double> target = {});
};

/// `init gamma^floor(t / step)`.
struct Step : Schedule {
  Step(double init, double gamma, std::int64_t step, std::optional<double> target = {});
};

/// `init`, times gamma for each of the `steps` that t has reached.
struct Multistep : Schedule {
  Multistep(double init, double gamma, std::vector<std::int64_t> steps);
};

/// `init max(1 - t / max_count, 0)^rate`.
struct Polynomial : Schedule {
  Polynomial(double init, double rate, std::int64_t max_count, std::optional<double> target = {});
};

/// `init (1 + gamma t)^-power`.
struct Inverse : Schedule {
  Inverse(double init, double gamma, double power, std::optional<double> target = {});
};

}  // namespace catena::schedules
