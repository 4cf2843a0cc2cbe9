#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "catena/links/link.h"
#include "catena/optimizers/schedules.h"

namespace catena {

namespace detail {
class MapBatch;
struct OptimizerSlot;
}  // namespace detail

/// Changes gradients before an update. Every parameter that it gets has a value and a gradient.
class OptimizerHook {
 public:
  OptimizerHook() = default;
  /// A function of the parameters.
  template <std::invocable<std::span<const Parameter>> F>
  OptimizerHook(F hook) : plain_(std::move(hook)) {}
  /// One that also takes the number of earlier updates, as a float64 array without axes on the
  /// first parameter's device. Unlike a number, that stays right under `static_graph`.
  template <std::invocable<std::span<const Parameter>, const Array&> F>
  OptimizerHook(F hook) : counting_(std::move(hook)) {}

 private:
  friend class Optimizer;
  std::function<void(std::span<const Parameter>)> plain_;
  std::function<void(std::span<const Parameter>, const Array&)> counting_;
};

/// Stands for a hook that was added.
enum class OptimizerHookId : std::uint64_t {};  // NOLINT(performance-enum-size)

/// One parameter's turn in an update, as a rule sees it.
class ParameterUpdate {
 public:
  /// The array to change in place: the parameter's own, or its float32 copy.
  const Array& value() const;
  const Array& grad() const { return grad_; }
  /// How many updates this parameter has had, this one included.
  std::int64_t t() const;
  /// An array that lasts from update to update. It starts as `initial`, laid out like the
  /// parameter, in float32 at least.
  const Array& state(std::string_view name, double initial = 0) const;

 private:
  friend class Optimizer;
  friend struct UpdateAccess;
  ParameterUpdate(detail::OptimizerSlot& slot, Array grad, detail::MapBatch& batch)
      : slot_(&slot), grad_(std::move(grad)), batch_(&batch) {}

  detail::OptimizerSlot* slot_;
  Array grad_;
  detail::MapBatch* batch_;
};

struct LossScalingOptions {
  /// The factor to start with.
  double scale = 65536;
  /// It halves at each overflow, and doubles after this many updates without one.
  std::int64_t interval = 1000;
  /// Off, it never changes.
  bool dynamic = true;
};

/// Updates the parameters of a link, those added or given a shape later too. The link may move.
/// A parameter that is shared is updated once.
class Optimizer {
 public:
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;
  virtual ~Optimizer();

  /// Runs the hooks and moves the parameters by their gradients, which it does not clear. No
  /// gradient counts as zeros. A bad hyperparameter throws ValueError before anything changes.
  void update();
  /// Clears the gradients, goes backward from the loss while releasing its graph, and updates.
  /// Returns the loss, which must have one element and a graph.
  Variable minimize(const Variable& loss);

  /// The number of updates so far. It cannot be read inside a `static_graph`.
  std::int64_t t() const;
  /// The number of calls of `new_epoch`. It is saved, and has no effect on updates.
  std::int64_t epoch() const;
  void new_epoch();

  /// Hooks run in the order in which they were added, on frozen parameters too.
  OptimizerHookId add_hook(OptimizerHook hook);
  /// A hook for one parameter of the link.
  OptimizerHookId add_hook(OptimizerHook hook, const Parameter& param);
  /// Throws ValueError if the optimizer has no such hook.
  void remove_hook(OptimizerHookId hook);

  /// Keeps a float32 copy of each half parameter, so that small steps add up.
  void use_fp32_update(bool enable = true);

  /// Keeps small gradients from vanishing in float16: `minimize` multiplies the loss by a factor,
  /// and an update divides the gradients by it before the hooks run. If one is not finite, the
  /// update leaves all parameters and their state as they were, though `t` counts it.
  void loss_scaling(const LossScalingOptions& options = {});
  /// The loss times that factor, to go backward from before `update`.
  Variable scaled(const Variable& loss);
  /// The factor, as a float32 array without axes: 1 without loss scaling.
  Array loss_scale() const;

  /// A parameter's state by Chainer's name ("v", "ms", "m"...); not `defined()` if it has
  /// none so far.
  Array state(const Parameter& param, std::string_view name) const;

 protected:
  explicit Optimizer(const Link& target);

  /// Throws ValueError unless the parameter is one of the link's.
  void require_target(const char* function, const Parameter& param) const;

 private:
  template <class Options>
  friend class GradientMethod;
  friend struct OptimizerAccess;
  friend struct SavedState;

  /// Ties the plan of a step that uses the settings itself to their present values.
  void expose(const void* settings, std::size_t bytes) const;
  /// Sets the scheduled ones for the update that follows `t` others, and checks all.
  virtual void prepare_hyperparams(std::int64_t t) = 0;
  virtual void update_one(const Parameter& param, const ParameterUpdate& step) const = 0;

  struct Impl;
  class RecordedUpdate;
  Impl& impl() const;
  void prepare();
  void apply_gradients();
  void apply_rule(std::span<detail::OptimizerSlot* const> slots,
                  std::span<const Array> grads) const;
  /// Runs the parameter's rule on another's slot, with a gradient of zeros.
  void try_rule(const Parameter& param, detail::OptimizerSlot& slot) const;

  std::unique_ptr<Impl> impl_;
};

/// An optimizer whose hyperparameters are the struct `Options`. A new rule derives from it.
template <class Options>
class GradientMethod : public Optimizer {
 public:
  /// They can change between updates: `adam.hyperparam().alpha *= 0.5`.
  Options& hyperparam() {
    expose(&options_, sizeof options_);
    return options_;
  }
  const Options& hyperparam() const {
    expose(&options_, sizeof options_);
    return options_;
  }

  /// From now on, each update first sets this hyperparameter to `values(t())`, also when a
  /// `static_graph` replays it: `adam.schedule(&AdamOptions::alpha, schedules::Cosine(1e-3, 500))`.
  void schedule(double Options::*setting, schedules::Schedule values) {
    unschedule(setting);
    schedules_.emplace_back(setting, std::move(values));
  }
  /// Leaves the hyperparameter at its last value.
  void unschedule(double Options::*setting) {
    std::erase_if(schedules_, [&](const auto& entry) { return entry.first == setting; });
  }

  /// Gives one parameter settings of its own. At each update the function edits a copy of the
  /// common ones: `sgd.adjust_hyperparam(b, [](auto& h) { h.lr *= 2; })`.
  void adjust_hyperparam(const Parameter& param, std::function<void(Options&)> adjust) {
    require_target("adjust_hyperparam", param);
    adjustments_.emplace_back(param, std::move(adjust));
  }

 protected:
  GradientMethod(const Link& target, const Options& options)
      : Optimizer(target), options_(options) {}

  /// Throws ValueError for settings that the rule cannot use.
  virtual void check_hyperparam(const Options& /*options*/) const {}
  /// Changes `step.value()` and the state in place.
  virtual void update_rule(const Options& options, const ParameterUpdate& step) const = 0;

 private:
  Options options_for(const Parameter& param) const {
    Options options = options_;
    for (const auto& [adjusted, adjust] : adjustments_) {
      if (adjusted.is(param)) adjust(options);
    }
    return options;
  }

  void prepare_hyperparams(std::int64_t t) final {
    for (const auto& [setting, values] : schedules_) options_.*setting = values(t);
    check_hyperparam(options_);
    for (const auto& adjustment : adjustments_) check_hyperparam(options_for(adjustment.first));
  }

  void update_one(const Parameter& param, const ParameterUpdate& step) const final {
    update_rule(options_for(param), step);
  }

  Options options_;
  std::vector<std::pair<double Options::*, schedules::Schedule>> schedules_;
  std::vector<std::pair<Parameter, std::function<void(Options&)>>> adjustments_;
};

}  // namespace catena
