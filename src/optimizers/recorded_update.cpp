// An optimizer's part in static_graph.

#include "core/mix.h"
#include "optimizers/host_numbers.h"
#include "optimizers/impl.h"

namespace catena {

void Optimizer::Impl::watch() const {
  if (this_thread.step == nullptr) return;
  watch_link_tree(target);
  const auto fingerprint = [weak = std::weak_ptr(self)]() -> std::size_t {
    const auto optimizer = weak.lock();
    if (optimizer == nullptr) return 0;
    const Impl& impl = *(*optimizer)->impl_;
    std::size_t print = mix(0, impl.revision);
    for (const Parameter& param : impl.params) print = mix(print, param.update_enabled() ? 1 : 0);
    return print;
  };
  this_thread.step->watch(this, "an optimizer was changed, or a parameter frozen or thawed",
                          fingerprint);
}

Array Optimizer::Impl::count_on(Device device) const {
  const auto make = [this, device] { return full({}, t, float64, device); };
  Array count;
  repeat_on_host({.owner = self, .launches = make}, [&] { count = make(); });
  return count;
}

void Optimizer::expose(const void* settings, std::size_t bytes) const {
  if (this_thread.step == nullptr) return;
  const auto start_of = [](const void* object) { return static_cast<const char*>(object); };
  const auto fingerprint = [=, weak = std::weak_ptr(impl().self),
                            offset = start_of(settings) - start_of(this)]() -> std::size_t {
    const auto optimizer = weak.lock();
    return optimizer != nullptr
               ? std::hash<std::string_view>()({start_of(*optimizer) + offset, bytes})
               : 0;
  };
  this_thread.step->watch(settings, "the step itself uses `hyperparam()`, which has changed",
                          fingerprint);
}

Optimizer::RecordedUpdate::RecordedUpdate(const Impl& impl,
                                          std::span<detail::OptimizerSlot* const> slots,
                                          std::span<const Array> grads)
    : optimizer_(impl.self), slots_(slots.begin(), slots.end()) {
  for (const Array& grad : grads) stand_ins_.push_back(layout_stand_in(grad));
}

void Optimizer::RecordedUpdate::count(std::int64_t updates) {
  optimizer().impl_->t += updates;
  for (detail::OptimizerSlot* slot : slots_) slot->count_updates(updates);
}

void Optimizer::RecordedUpdate::advance() {
  optimizer().prepare_hyperparams(optimizer().impl_->t);
  count(1);
}

void Optimizer::RecordedUpdate::relaunch() { optimizer().apply_rule(slots_, stand_ins_); }

}  // namespace catena
