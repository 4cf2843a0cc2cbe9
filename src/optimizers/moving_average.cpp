#include "catena/optimizers/moving_average.h"

#include <limits>
#include <list>
#include <unordered_map>
#include <utility>

#include "array/routines.h"
#include "catena/array/creation.h"
#include "core/denormals.h"
#include "links/members.h"
#include "links/values.h"
#include "optimizers/host_numbers.h"
#include "optimizers/map_batch.h"
#include "optimizers/require.h"
#include "optimizers/saved_state.h"

namespace catena {
namespace {

constexpr const char* kAverageName = "ExponentialMovingAverage";
constexpr const char* kAverageCountKey = "average:t";

/// NaN stands for no value yet. So the first update is the same launch as the others.
Array unstarted_average(const Array& value) {
  const InitializationScope once;
  Array average = allocate_like(view_of(value), compute_dtype(value.dtype()));
  average.fill(std::numeric_limits<double>::quiet_NaN());
  return average;
}

}  // namespace

struct ExponentialMovingAverage::Impl {
  struct Entry {
    /// It keeps the identity from being used again.
    Parameter param;
    Array values;
  };
  /// Each parameter's array and its average.
  using Pairs = std::vector<std::pair<Array, Array>>;

  /// Null unless the parameter has an average of its present kind.
  const Array* find(const Parameter& param) const {
    const auto found = entries.find(LinkAccess::identity(param));
    if (found == entries.end()) return nullptr;
    const Array& average = found->second.values;
    const bool fits =
        average.shape() == param.shape() && average.dtype() == compute_dtype(param.dtype());
    return fits ? &average : nullptr;
  }

  /// Follows the link's parameters as they come, go, change and move.
  Pairs refresh() {
    watch_link_tree(target);
    Pairs pairs;
    std::unordered_map<const void*, Entry> current;
    target->for_each_param([&](const Parameter& param) {
      if (!param.is_initialized() || current.contains(LinkAccess::identity(param))) return;
      const Array* old = find(param);
      const InitializationScope once;
      const Array average =
          old != nullptr ? old->to(param.device()) : unstarted_average(param.array());
      current.try_emplace(LinkAccess::identity(param), Entry{param, average});
      pairs.emplace_back(param.array(), average);
    });
    entries = std::move(current);
    return pairs;
  }

  void advance() {
    if (is_applied) fail<ValueError>(kAverageName, "call restore() before the next update");
    const double value = decay(t);
    RequireSetting{kAverageName}.that(value >= 0 && value <= 1, "decay", "from 0 to 1", value);
    weight = 1 - value;
    ++t;
  }

  void launch_update(const Pairs& pairs) const {
    // The two products keep the average from drifting, and their difference from overflowing.
    const Program& follow = program_of([](Expr p, Expr average, Expr by) {
      return where((average != average) + (average == p), p, average + (by * p - by * average));
    });
    const DenormalScope flush(true);
    detail::MapBatch batch;
    for (const auto& [value, average] : pairs)
      batch.add(follow, {value, average, weight}, {average});
    batch.flush();
  }

  std::shared_ptr<detail::LinkMembers> target;
  schedules::Schedule decay;
  std::unordered_map<const void*, Entry> entries = {};
  std::int64_t t = 0;
  /// Of the parameters, in the update that was counted last.
  double weight = 0;
  /// Rises when a load replaces the averages.
  std::size_t revision = 1;
  bool is_applied = false;
  std::list<Entry> backups = {};
};

ExponentialMovingAverage::ExponentialMovingAverage(const Link& target,
                                                   const ExponentialMovingAverageOptions& options)
    : impl_(std::make_shared<Impl>(Impl{LinkAccess::members(target), options.decay})) {}

ExponentialMovingAverage::Impl& ExponentialMovingAverage::impl() const {
  if (!impl_) fail<ValueError>(kAverageName, "it was moved from");
  return *impl_;
}

void ExponentialMovingAverage::update() {
  const FunctionScope scope(kAverageName);
  Impl* own = &impl();
  if (this_thread.step != nullptr) {
    this_thread.step->watch(own, "a moving average was loaded", [weak = std::weak_ptr(impl_)] {
      const auto alive = weak.lock();
      return alive != nullptr ? alive->revision : 0;
    });
  }
  const std::function<void()> launches = [own, pairs = own->refresh()] {
    own->launch_update(pairs);
  };
  repeat_on_host({impl_, launches, [own] { own->advance(); }, [own] { --own->t; }}, launches);
}

void ExponentialMovingAverage::apply() {
  const FunctionScope scope(kAverageName);
  refuse_in_step("apply", "a replay would not note that the averages are applied");
  if (impl().is_applied) fail<ValueError>("apply", "the averages are applied already");
  // All values are kept before any is written, since parameters may share an array.
  std::list<Impl::Entry> backups;
  for (const auto& [identity, entry] : impl_->entries) {
    if (impl_->find(entry.param) == nullptr) continue;
    require_writable("apply", entry.param.array());
    backups.push_back({entry.param, entry.param.array().copy()});
  }
  impl_->backups = std::move(backups);
  impl_->is_applied = true;
  for (const auto& [param, old] : impl_->backups) {
    param.array().assign(impl_->find(param)->to(param.device()));
  }
}

void ExponentialMovingAverage::restore() {
  const FunctionScope scope(kAverageName);
  refuse_in_step("restore", "a replay would not note that the values are restored");
  if (!impl().is_applied) fail<ValueError>("restore", "the averages are not applied");
  for (const auto& [param, old] : impl_->backups) param.array().assign(old.to(param.device()));
  impl_->backups.clear();
  impl_->is_applied = false;
}

Array ExponentialMovingAverage::average(const Parameter& param) const {
  const Array* found = impl().find(param);
  return found != nullptr ? *found : Array();
}

std::int64_t ExponentialMovingAverage::t() const {
  refuse_in_step("ExponentialMovingAverage::t", "the count would stay as it is now");
  return impl().t;
}

StateArrays SavedState::of(const ExponentialMovingAverage& average) {
  StateArrays arrays{{kAverageCountKey, saved_count(average.impl().t)}};
  for (const LinkValue& value : values_of(average.impl_->target)) {
    const Array* found =
        value.parameter() != nullptr ? average.impl_->find(*value.parameter()) : nullptr;
    arrays[value.name()] = found != nullptr ? *found : value.array();
  }
  return arrays;
}

Commit SavedState::read(const StateSource& source, ExponentialMovingAverage& average) {
  ExponentialMovingAverage::Impl& impl = average.impl();
  const std::int64_t t = source.read_count(kAverageCountKey, impl.t);
  decltype(impl.entries) entries;
  for (const LinkValue& value : parameter_values_of(impl.target)) {
    const Parameter& param = *value.parameter();
    if (t == 0 && source.has(kAverageCountKey)) break;
    const Array present = source.value_of(param);
    if (!present.defined()) {
      if (!source.has(value.name())) continue;
      source.refuse("the parameter \"" + value.name() + "\" has no shape yet; load the link first");
    }
    const Array saved = source.read(value.name(), present.shape(), compute_dtype(param.dtype()));
    const Array* kept = saved.defined() ? &saved : impl.find(param);
    if (kept == nullptr) continue;
    const Array loaded = unstarted_average(present);
    loaded.assign(kept->to(param.device()));
    entries.try_emplace(LinkAccess::identity(param),
                        ExponentialMovingAverage::Impl::Entry{param, loaded});
  }
  return [&impl, entries = std::move(entries), t]() mutable {
    impl.entries = std::move(entries);
    impl.t = t;
    ++impl.revision;
  };
}

}  // namespace catena
