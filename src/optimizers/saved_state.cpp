#include "optimizers/saved_state.h"

#include <unordered_set>

#include "optimizers/impl.h"

namespace catena {
namespace {

// Chainer's files have no such keys, and Chainer ignores them.
constexpr const char* kMasterKey = "/fp32_value";
constexpr const char* kLossScaleKey = "loss_scaling:scale";
constexpr const char* kLossStreakKey = "loss_scaling:streak";

/// One parameter's part of a file, read and checked.
struct LoadedSlot {
  const void* identity;
  detail::OptimizerSlot state;
  std::int64_t t;
  Array master = {};
};

}  // namespace

Array saved_count(std::int64_t count) { return full({}, count, int64, Device()); }

std::int64_t StateSource::read_count(const std::string& key, std::int64_t otherwise) const {
  const Array value = read(key, {}, int64);
  const std::int64_t count = value.defined() ? value.item<std::int64_t>() : otherwise;
  if (count < 0 || count > INT64_MAX / 2) refuse("its count \"" + key + "\" is out of range");
  return count;
}

StateArrays SavedState::of(const Optimizer& optimizer) {
  const Optimizer::Impl& impl = optimizer.impl();
  StateArrays arrays{{"t", saved_count(impl.t)}, {"epoch", saved_count(impl.epoch)}};
  if (impl.scaler) {
    arrays[kLossScaleKey] = impl.scaler->scale();
    arrays[kLossStreakKey] = impl.scaler->streak();
  }
  for (const LinkValue& value : parameter_values_of(impl.target)) {
    const auto found = impl.slots.find(LinkAccess::identity(*value.parameter()));
    const bool is_started = found != impl.slots.end() && found->second.is_started();
    arrays[value.name() + "/t"] = saved_count(is_started ? found->second.t() : 0);
    if (!is_started) continue;
    const detail::OptimizerSlot& slot = found->second;
    slot.for_each_state([&](const std::string& name, const Array& state) {
      arrays[value.name() + "/" + name] = state;
    });
    if (slot.master().defined()) arrays[value.name() + kMasterKey] = slot.master();
  }
  return arrays;
}

std::shared_ptr<detail::LinkMembers> SavedState::target(const Optimizer& optimizer) {
  return optimizer.impl().target;
}

Commit SavedState::read(const StateSource& source, Optimizer& optimizer) {
  Optimizer::Impl& impl = optimizer.impl();
  const std::int64_t t = source.read_count("t", impl.t);
  const std::int64_t epoch = source.read_count("epoch", impl.epoch);
  std::optional<LossScaler> scaler = impl.scaler;
  if (scaler && source.has(kLossScaleKey) && source.has(kLossStreakKey) &&
      !scaler->resume(source.read(kLossScaleKey, {}, float32),
                      source.read(kLossStreakKey, {}, float64))) {
    source.refuse("its loss scale is out of range");
  }

  const auto loaded = std::make_shared<std::list<LoadedSlot>>();
  std::unordered_set<const void*> seen;
  for (const LinkValue& value : parameter_values_of(impl.target)) {
    const Parameter& param = *value.parameter();
    const std::string& path = value.name();
    const std::int64_t updates = source.read_count(path + "/t", 0);
    if (!source.has(path + "/t") || !seen.insert(LinkAccess::identity(param)).second) continue;
    if (!source.value_of(param).defined()) {
      if (updates == 0) continue;
      source.refuse("the parameter \"" + path + "\" has no shape yet; load the link first");
    }
    const Array zero = zeros_like(source.value_of(param));
    LoadedSlot& slot = loaded->emplace_back(
        LoadedSlot{LinkAccess::identity(param), detail::OptimizerSlot(Parameter(zero)), updates});
    if (updates == 0) continue;
    // An update of a stand-in shows which arrays the rule keeps.
    slot.state.begin_update(false);
    optimizer.try_rule(param, slot.state);
    slot.state.reset_state();
    slot.state.for_each_state([&](const std::string& name, const Array& state) {
      const Array saved =
          source.read(std::string(path).append("/").append(name), state.shape(), state.dtype());
      if (saved.defined()) state.assign(saved.to(state.device()));
    });
    if (source.has(path + kMasterKey)) {
      slot.master = allocate_like(view_of(zero), float32);
      slot.master.assign(source.read(path + kMasterKey, zero.shape(), float32).to(zero.device()));
    }
  }

  return [&impl, loaded, t, epoch, scaler] {
    impl.refresh();
    for (LoadedSlot& slot : *loaded) {
      impl.slots.at(slot.identity).resume(std::move(slot.state), slot.t, std::move(slot.master));
    }
    impl.t = t;
    impl.epoch = epoch;
    impl.scaler = scaler;
    ++impl.revision;
  };
}

}  // namespace catena
