#include "catena/training/trigger.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "training/console.h"

namespace catena {
namespace {

struct IntervalTrigger {
  /// 0.3 / 0.1 is a hair under 3.
  static constexpr double kSlack = 1e-9;

  IntervalTrigger(const char* name, double length, double (*counter)(const Position&))
      : period(length), count(counter) {
    if (!(period > 0)) fail<ValueError>(name, "the period must be positive, but is {}", period);
  }

  bool operator()(const Progress& progress) const {
    return std::floor(periods(progress.now())) > std::floor(periods(progress.before()));
  }
  std::optional<double> share(const Progress& progress) const { return periods(progress.now()); }
  double periods(const Position& at) const {
    return count(at) / period + kSlack / std::max(period, 1.0);
  }

  double period;
  double (*count)(const Position&);
};

struct EitherTrigger {
  bool operator()(const Progress& progress) const {
    // One that keeps state must see every update.
    const bool first_fires = first(progress);
    return second(progress) || first_fires;
  }
  std::optional<double> share(const Progress& progress) const {
    return std::max(first.share(progress), second.share(progress));
  }
  void serialize(Serializer& state) {
    state("first", first);
    state("second", second);
  }

  Trigger first;
  Trigger second;
};

/// Follows one value through the log.
class ValueWatch {
 public:
  ValueWatch(std::string name, bool maximize, double min_delta = 0)
      : name_(std::move(name)), sign_(maximize ? 1 : -1), min_delta_(min_delta) {}

  /// How many entries have followed the best, or nothing unless this iteration's has the value.
  std::optional<std::int64_t> entries_since_best(const Progress& progress) {
    if (!progress.has_new_entry()) return {};
    double best = -INFINITY;
    std::optional<std::int64_t> count;
    for (const LogEntry& entry : progress.log()) {
      const auto found = entry.values.find(name_);
      if (found == entry.values.end()) continue;
      const bool improves = sign_ * found->second > best + min_delta_;
      if (improves) best = sign_ * found->second;
      count = improves ? 0 : count.value_or(0) + 1;
    }
    const Observation& newest = progress.log().back().values;
    if (!count) warn_of_likely_slip(newest);
    return newest.contains(name_) ? count : std::nullopt;
  }

 private:
  /// The value may be yet to come, unless its siblings are here without it.
  void warn_of_likely_slip(const Observation& newest) {
    const std::string folder = name_.substr(0, name_.find('/'));
    std::string similar;
    for (const auto& [name, value] : newest) {
      if (name.starts_with(folder.substr(0, 3)) || name.ends_with("/" + name_)) {
        similar += fmt::format("{}\"{}\"", similar.empty() ? "" : ", ", name);
      }
    }
    if (similar.empty() || std::exchange(has_warned_, true)) return;
    console::warn(fmt::format("a trigger waits for \"{}\", but the log has {}", name_, similar));
  }

  std::string name_;
  double sign_;
  double min_delta_;
  bool has_warned_ = false;
};

Trigger at_best_value(ValueWatch watch) {
  return [watch = std::move(watch)](const Progress& progress) mutable {
    return watch.entries_since_best(progress) == 0;
  };
}

}  // namespace

Trigger operator||(const Trigger& first, const Trigger& second) {
  return EitherTrigger{first, second};
}

Trigger iterations(std::int64_t period) {
  return IntervalTrigger("iterations", static_cast<double>(period),
                         [](const Position& at) { return static_cast<double>(at.iteration); });
}

Trigger epochs(double period) {
  return IntervalTrigger("epochs", period, [](const Position& at) {
    if (!at.epoch && at.iteration > 0) {
      fail<ValueError>("epochs", "the run has no iterator to count them; use `iterations`");
    }
    return at.epoch.value_or(0);
  });
}

Trigger seconds(double period) {
  return IntervalTrigger("seconds", period, [](const Position& at) { return at.elapsed_time; });
}

Trigger max_value(const std::string& name) { return at_best_value({name, true}); }
Trigger min_value(const std::string& name) { return at_best_value({name, false}); }

Trigger early_stopping(const std::string& name, const EarlyStoppingOptions& options) {
  if (options.patience < 1 || !(options.min_delta >= 0)) {
    fail<ValueError>("early_stopping",
                     "patience must be at least 1 and min_delta at least 0, but they are {} and {}",
                     options.patience, options.min_delta);
  }
  const bool maximize = options.maximize.value_or(name.find("accuracy") != std::string::npos);
  return [watch = ValueWatch(name, maximize, options.min_delta),
          patience = options.patience](const Progress& progress) mutable {
    return watch.entries_since_best(progress) >= patience;
  };
}

}  // namespace catena
