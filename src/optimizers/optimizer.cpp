#include "catena/optimizers/optimizer.h"

#include <atomic>

#include "core/denormals.h"
#include "core/small_vector.h"
#include "optimizers/host_numbers.h"
#include "optimizers/impl.h"
#include "optimizers/map_batch.h"

namespace catena {

using detail::MapBatch;
using detail::OptimizerSlot;

const Array& ParameterUpdate::value() const { return slot_->value(); }

std::int64_t ParameterUpdate::t() const { return slot_->t(); }

const Array& ParameterUpdate::state(std::string_view name, double initial) const {
  return slot_->find_or_make(name, initial);
}

Optimizer::Optimizer(const Link& target) : impl_(std::make_unique<Impl>()) {
  impl_->target = LinkAccess::members(target);
  impl_->self = std::make_shared<Optimizer*>(this);
}

Optimizer::Optimizer(Optimizer&& other) noexcept { *this = std::move(other); }

Optimizer& Optimizer::operator=(Optimizer&& other) noexcept {
  impl_ = std::move(other.impl_);
  if (impl_) *impl_->self = this;
  return *this;
}

Optimizer::~Optimizer() = default;

Optimizer::Impl& Optimizer::impl() const {
  if (!impl_) fail<ValueError>("Optimizer", "it was moved from");
  return *impl_;
}

void Optimizer::prepare() {
  impl().refresh();
  impl_->watch();
  impl_->require_writable();
  prepare_hyperparams(impl_->t);
}

void Optimizer::apply_rule(std::span<OptimizerSlot* const> slots,
                           std::span<const Array> grads) const {
  MapBatch batch;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    update_one(slots[index]->param(), ParameterUpdate(*slots[index], grads[index], batch));
  }
  batch.flush();
}

void Optimizer::try_rule(const Parameter& param, OptimizerSlot& slot) const {
  MapBatch batch;
  update_one(param, ParameterUpdate(slot, zeros_like(slot.value()), batch));
  batch.flush();
}

void Optimizer::apply_gradients() {
  const FunctionScope scope("update");
  const Array overflows = impl_->scaler ? impl_->scaler->unscale(impl_->params) : Array();
  impl_->run_hooks();
  ++impl_->t;
  // The state of a parameter whose gradient stays 0 decays into denormals.
  const DenormalScope flush(true);
  MapBatch batch;
  const auto for_each_enabled = [&](const auto& step) {
    for (OptimizerSlot* slot : impl_->ordered) {
      if (slot->param().update_enabled()) step(*slot);
    }
    batch.flush();
  };
  for_each_enabled([&](OptimizerSlot& slot) { slot.begin_update(impl_->fp32_update); });
  if (overflows.defined()) for_each_enabled([&](OptimizerSlot& slot) { slot.back_up(batch); });
  SmallVector<OptimizerSlot*, 32> slots;
  SmallVector<Array, 32> grads;
  for_each_enabled([&](OptimizerSlot& slot) {
    const Parameter& param = slot.param();
    slots.emplace_back(&slot);
    grads.emplace_back(gradient_for_rule(param.array(), param.grad()));
  });
  if (this_thread.step == nullptr) {
    apply_rule(slots, grads);
  } else {
    this_thread.step->repeat(std::make_unique<RecordedUpdate>(*impl_, slots, grads),
                             [&] { apply_rule(slots, grads); });
  }
  if (overflows.defined())
    for_each_enabled([&](OptimizerSlot& slot) { slot.restore_if(overflows, batch); });
  for_each_enabled([](OptimizerSlot& slot) { slot.end_update(); });
}

void Optimizer::update() {
  prepare();
  if (impl_->partners) impl_->partners->average(impl_->params);
  apply_gradients();
}

Variable Optimizer::minimize(const Variable& loss) {
  if (loss.size() != 1) {
    fail<ShapeError>("minimize", "the loss must have one element, but its shape is {}",
                     loss.shape());
  }
  if (!loss.requires_grad()) {
    fail<ValueError>("minimize", "the loss is a constant; was it made in no_backprop_mode?");
  }
  prepare();
  // A hook could write to a gradient unseen, and a plan cannot keep count of rows.
  UsedRows& used = impl_->used_rows;
  const bool counts_rows = impl_->hooks.empty() && this_thread.step == nullptr && !impl_->partners;
  const ConfigScope counting(UsedRows::current, counts_rows ? &used : nullptr);
  for (const Parameter& param : impl_->params) {
    Array old = counts_rows && used.knows_any() ? param.grad() : Array();
    param.cleargrad();
    if (old.defined()) used.recycle(std::move(old));
  }
  used.start_step();
  if (impl_->partners) {
    impl_->partners->go_backward(impl_->params, scaled(loss));
  } else {
    scaled(loss).backward({.release_graph = true});
  }
  used.end_backward();
  apply_gradients();
  return loss;
}

std::int64_t Optimizer::t() const {
  if (this_thread.step != nullptr) {
    this_thread.step->refuse(
        "Optimizer::t", "the count would stay as it is now",
        "read it between the steps, and set `hyperparam()` there or pass a number as an argument");
  }
  return impl().t;
}

std::int64_t Optimizer::epoch() const {
  refuse_in_step("Optimizer::epoch", "the count would stay as it is now");
  return impl().epoch;
}

void Optimizer::new_epoch() {
  refuse_in_step("new_epoch", "a replay would not count");
  ++impl().epoch;
}

OptimizerHookId Optimizer::add_hook(OptimizerHook hook) {
  if (!hook.plain_ && !hook.counting_) fail<ValueError>("add_hook", "the hook is empty");
  static std::atomic<std::uint64_t> added = 0;
  const OptimizerHookId id{++added};
  impl().hooks.push_back({id, std::move(hook), {}});
  ++impl_->revision;
  return id;
}

OptimizerHookId Optimizer::add_hook(OptimizerHook hook, const Parameter& param) {
  require_target("add_hook", param);
  const OptimizerHookId id = add_hook(std::move(hook));
  impl_->hooks.back().only = param;
  return id;
}

void Optimizer::remove_hook(OptimizerHookId hook) {
  if (impl().hooks.remove_if([&](const Impl::Hook& each) { return each.id == hook; }) == 0) {
    fail<ValueError>("remove_hook", "the optimizer has no such hook");
  }
  ++impl_->revision;
}

void Optimizer::use_fp32_update(bool enable) {
  impl().fp32_update = enable;
  ++impl_->revision;
}

void Optimizer::loss_scaling(const LossScalingOptions& options) {
  impl().scaler = LossScaler(options);
  ++impl_->revision;
}

Variable Optimizer::scaled(const Variable& loss) {
  const FunctionScope scope("scaled");
  impl().watch();
  if (!impl_->scaler) return loss;
  const auto recording = force_backprop_mode();
  return impl_->scaler->scaled(loss);
}

Array Optimizer::loss_scale() const {
  impl().watch();
  return impl().scaler ? impl_->scaler->scale().copy() : ones({}, float32);
}

Array Optimizer::state(const Parameter& param, std::string_view name) const {
  const auto slot = impl().slots.find(LinkAccess::identity(param));
  if (slot == impl_->slots.end()) {
    require_target("state", param);
    return {};
  }
  const Array* found = slot->second.find(name);
  return found != nullptr ? *found : Array();
}

const std::shared_ptr<Partners>& OptimizerAccess::partners(const Optimizer& optimizer) {
  return optimizer.impl().partners;
}

void OptimizerAccess::set_partners(Optimizer& optimizer, std::shared_ptr<Partners> partners) {
  optimizer.impl().partners = std::move(partners);
  ++optimizer.impl().revision;
}

void Optimizer::require_target(const char* function, const Parameter& param) const {
  bool found = false;
  impl().target->for_each_param([&](const Parameter& own) { found = found || own.is(param); });
  if (!found) fail<ValueError>(function, "the parameter is not one of the optimizer's link");
}

}  // namespace catena
