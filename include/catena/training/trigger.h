#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "catena/io/snapshot.h"
#include "catena/training/progress.h"

namespace catena {

/// Says after each update whether it is time. Any callable that takes a `const Progress&` is one.
/// Those below keep nothing of their own, so they resume with the Progress. One that does needs a
/// `serialize`. Copies are the same trigger.
class Trigger {
 public:
  template <class F>
  requires(!std::same_as<F, Trigger> && std::predicate<F&, const Progress&>) Trigger(F fires) {
    const auto own = std::make_shared<F>(std::move(fires));
    fires_ = [own](const Progress& progress) -> bool { return (*own)(progress); };
    if constexpr (Serializable<F>) serialize_ = [own](Serializer& state) { own->serialize(state); };
    if constexpr (requires(const Progress& progress) { own->share(progress); }) {
      share_ = [own](const Progress& progress) { return own->share(progress); };
    }
  }

  /// Whether it fires now.
  bool operator()(const Progress& progress) const { return fires_(progress); }
  /// How far the run is on the way to its first firing, where that can be known: 1 is there.
  std::optional<double> share(const Progress& progress) const {
    return share_ ? share_(progress) : std::nullopt;
  }
  /// For a Snapshot.
  void serialize(Serializer& state) const {
    if (serialize_) serialize_(state);
  }

 private:
  std::function<bool(const Progress&)> fires_;
  std::function<std::optional<double>(const Progress&)> share_;
  std::function<void(Serializer&)> serialize_;
};

/// Fires when either does: `epochs(100) || early_stopping("validation/main/loss")`.
Trigger operator||(const Trigger& first, const Trigger& second);

// These fire each time that the count passes a multiple of the period, which must be positive.

/// Counts updates.
Trigger iterations(std::int64_t period);
/// Counts passes over the data. It throws ValueError in a run that has no iterator.
Trigger epochs(double period);
/// Counts the time of the run.
Trigger seconds(double period);

/// These fire at an entry of the log whose value beats all earlier ones. NaN never does.
Trigger max_value(const std::string& name);
Trigger min_value(const std::string& name);

struct EarlyStoppingOptions {
  /// How many entries in a row may fail to improve on the best.
  std::int64_t patience = 3;
  /// Whether higher is better. By default it is if the name contains "accuracy".
  std::optional<bool> maximize = {};
  /// A smaller gain does not count.
  double min_delta = 0;
};

/// Fires when the value has stopped improving. Only entries that have it count.
Trigger early_stopping(const std::string& name, const EarlyStoppingOptions& options = {});

}  // namespace catena
