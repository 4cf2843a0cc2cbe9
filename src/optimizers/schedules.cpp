#include "catena/optimizers/schedules.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "optimizers/require.h"

namespace catena::schedules {
namespace {

/// How far t is along `steps`, from 0 to 1.
double progress_of(std::int64_t t, std::int64_t steps) {
  return t >= steps ? 1 : t <= 0 ? 0 : static_cast<double>(t) / static_cast<double>(steps);
}

/// `init * factor(t)`, for a factor that grows or shrinks from 1, held once it is at the target.
template <class Factor>
Schedule scaled_schedule(const char* name, double init, std::optional<double> target, bool grows,
                         Factor factor) {
  RequireSetting{name}.finite("init", init);
  RequireSetting{name}.finite("target", target.value_or(0));
  return [=](std::int64_t t) {
    const double value = init == 0 ? 0 : init * factor(t);
    if (!target || t == 0) return value;
    return grows == (init > 0) ? std::min(value, *target) : std::max(value, *target);
  };
}

Schedule cosine_schedule(double init, std::int64_t steps, double target) {
  const RequireSetting require{"Cosine"};
  require.finite("init", init);
  require.at_least("steps", steps, 1);
  require.finite("target", target);
  return [=](std::int64_t t) {
    return std::lerp(target, init, (1 + std::cos(std::numbers::pi * progress_of(t, steps))) / 2);
  };
}

Schedule warmup_schedule(double start, std::int64_t steps, const Schedule& then) {
  RequireSetting{"Warmup"}.finite("start", start);
  RequireSetting{"Warmup"}.at_least("steps", steps, 0);
  return [=](std::int64_t t) {
    return t < steps ? std::lerp(start, then(0), progress_of(t, steps)) : then(t - steps);
  };
}

Schedule linear_schedule(std::pair<double, double> values, std::int64_t begin, std::int64_t end) {
  const RequireSetting require{"Linear"};
  require.finite("the first value", values.first);
  require.finite("the last value", values.second);
  require.at_least("the first time", begin, 0);
  require.at_least("the last time", end, begin);
  return [=](std::int64_t t) {
    if (t <= begin) return values.first;
    return std::lerp(values.first, values.second, progress_of(t - begin, end - begin));
  };
}

Schedule stepped_schedule(const char* name, double init, double gamma, std::int64_t step,
                          std::optional<double> target) {
  RequireSetting{name}.not_negative("the factor", gamma);
  RequireSetting{name}.at_least("step", step, 1);
  return scaled_schedule(name, init, target, gamma > 1, [=](std::int64_t t) {
    const std::int64_t whole_steps = t / step;
    return std::pow(gamma, whole_steps);
  });
}

Schedule multistep_schedule(double init, double gamma, std::vector<std::int64_t> steps) {
  RequireSetting{"Multistep"}.not_negative("gamma", gamma);
  return scaled_schedule("Multistep", init, {}, false, [=, at = std::move(steps)](std::int64_t t) {
    return std::pow(gamma, std::ranges::count_if(at, [&](std::int64_t step) { return step <= t; }));
  });
}

Schedule polynomial_schedule(double init, double rate, std::int64_t max_count,
                             std::optional<double> target) {
  RequireSetting{"Polynomial"}.finite("rate", rate);
  RequireSetting{"Polynomial"}.at_least("max_count", max_count, 1);
  return scaled_schedule("Polynomial", init, target, rate < 0, [=](std::int64_t t) {
    return std::pow(1 - progress_of(t, max_count), rate);
  });
}

Schedule inverse_schedule(double init, double gamma, double power, std::optional<double> target) {
  RequireSetting{"Inverse"}.not_negative("gamma", gamma);
  RequireSetting{"Inverse"}.finite("power", power);
  return scaled_schedule("Inverse", init, target, power < 0, [=](std::int64_t t) {
    return std::pow(1 + gamma * static_cast<double>(t), -power);
  });
}

}  // namespace

Schedule::Schedule(double value) : value_at_([value](std::int64_t /*t*/) { return value; }) {}

double Schedule::operator()(std::int64_t t) const {
  if (!value_at_) fail<ValueError>("Schedule", "it has no function");
  RequireSetting{"Schedule"}.at_least("t", t, 0);
  return value_at_(t);
}

Cosine::Cosine(double init, std::int64_t steps, double target)
    : Schedule(cosine_schedule(init, steps, target)) {}

Warmup::Warmup(double start, std::int64_t steps, const Schedule& then)
    : Schedule(warmup_schedule(start, steps, then)) {}

Linear::Linear(std::pair<double, double> values, std::pair<std::int64_t, std::int64_t> times)
    : Schedule(linear_schedule(values, times.first, times.second)) {}

Exponential::Exponential(double init, double rate, std::optional<double> target)
    : Schedule(stepped_schedule("Exponential", init, rate, 1, target)) {}

Step::Step(double init, double gamma, std::int64_t step, std::optional<double> target)
    : Schedule(stepped_schedule("Step", init, gamma, step, target)) {}

Multistep::Multistep(double init, double gamma, std::vector<std::int64_t> steps)
    : Schedule(multistep_schedule(init, gamma, std::move(steps))) {}

Polynomial::Polynomial(double init, double rate, std::int64_t max_count,
                       std::optional<double> target)
    : Schedule(polynomial_schedule(init, rate, max_count, target)) {}

Inverse::Inverse(double init, double gamma, double power, std::optional<double> target)
    : Schedule(inverse_schedule(init, gamma, power, target)) {}

}  // namespace catena::schedules
