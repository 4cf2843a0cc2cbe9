#include "catena/optimizers/optimizer.h"

#include <optional>
#include <unordered_map>

#include "array/internal.h"
#include "catena/array/creation.h"
#include "core/denormals.h"
#include "links/members.h"
#include "links/values.h"
#include "optimizers/loss_scaler.h"
#include "optimizers/map_batch.h"
#include "optimizers/slot.h"

namespace catena {

using detail::MapBatch;
using detail::OptimizerSlot;

const Array& ParameterUpdate::value() const { return slot_->value(); }

std::int64_t ParameterUpdate::t() const { return slot_->t(); }

const Array& ParameterUpdate::state(std::string_view name) const {
  return slot_->find_or_make(name);
}

struct Optimizer::Impl {
  struct Hook {
    OptimizerHook call;
    std::optional<Parameter> only;
  };

  /// Whether `listed` still describes the link. It runs at each step, so it allocates nothing.
  bool is_current() const {
    std::size_t count = 0;
    bool same = true;
    target->for_each_param([&](const Parameter& param) {
      if (!param.is_initialized()) return;
      same = same && count < listed.size() && LinkAccess::identity(param) == listed[count];
      ++count;
    });
    return same && count == listed.size();
  }

  void refresh() {
    if (is_current()) return;
    auto old_slots = std::exchange(slots, {});
    listed.clear();
    params.clear();
    ordered.clear();
    target->for_each_param([&](const Parameter& param) {
      if (!param.is_initialized()) return;
      const void* identity = listed.emplace_back(LinkAccess::identity(param));
      if (slots.contains(identity)) return;
      slots.insert(old_slots.extract(identity));
      ordered.push_back(&slots.try_emplace(identity, param).first->second);
      params.push_back(param);
    });
  }

  void require_writable() const {
    for (const Parameter& param : params) {
      if (param.update_enabled() && !is_writable(param.array())) {
        fail<ValueError>("update", "a parameter of shape {} is a broadcast view; copy its array",
                         param.shape());
      }
    }
  }

  void run_hooks() const {
    for (const Hook& hook : hooks) {
      if (hook.only && !hook.only->is_initialized()) continue;
      const auto given = hook.only ? std::span(&*hook.only, 1) : std::span(params);
      for (const Parameter& param : given) {
        if (!param.grad().defined()) param.set_grad(zeros_like(param.array()));
      }
      const OriginScope origin("hook");
      hook.call(given);
    }
  }

  std::shared_ptr<detail::LinkMembers> target;
  /// The identities of the link's parameters that have a value, repeats included.
  std::vector<const void*> listed;
  std::unordered_map<const void*, OptimizerSlot> slots;
  // Each of those parameters once, and its slot.
  Parameters params;
  std::vector<OptimizerSlot*> ordered;
  std::vector<Hook> hooks;
  std::int64_t t = 0;
  bool fp32_update = false;
  std::optional<LossScaler> scaler;
};

Optimizer::Optimizer(const Link& target) : impl_(std::make_unique<Impl>()) {
  impl_->target = LinkAccess::members(target);
}

Optimizer::Optimizer(Optimizer&& other) noexcept = default;
Optimizer& Optimizer::operator=(Optimizer&& other) noexcept = default;
Optimizer::~Optimizer() = default;

Optimizer::Impl& Optimizer::impl() const {
  if (!impl_) fail<ValueError>("Optimizer", "it was moved from");
  return *impl_;
}

void Optimizer::prepare() {
  impl().refresh();
  impl_->require_writable();
  check_all_hyperparams();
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
  for_each_enabled([&](OptimizerSlot& slot) {
    const Parameter& param = slot.param();
    Array grad = param.grad();
    if (!grad.defined()) grad = zeros_like(param.array());
    if (grad.shares_storage(param.array())) grad = grad.copy();
    update_one(param, ParameterUpdate(slot, std::move(grad), batch));
  });
  if (overflows.defined())
    for_each_enabled([&](OptimizerSlot& slot) { slot.restore_if(overflows, batch); });
  for_each_enabled([](OptimizerSlot& slot) { slot.end_update(); });
}

void Optimizer::update() {
  prepare();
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
  for (const Parameter& param : impl_->params) param.cleargrad();
  scaled(loss).backward({.release_graph = true});
  apply_gradients();
  return loss;
}

std::int64_t Optimizer::t() const { return impl().t; }

void Optimizer::add_hook(OptimizerHook hook) {
  if (!hook) fail<ValueError>("add_hook", "the hook is empty");
  impl().hooks.push_back({std::move(hook), {}});
}

void Optimizer::add_hook(OptimizerHook hook, const Parameter& param) {
  require_target("add_hook", param);
  add_hook(std::move(hook));
  impl_->hooks.back().only = param;
}

void Optimizer::use_fp32_update(bool enable) { impl().fp32_update = enable; }

void Optimizer::loss_scaling(const LossScalingOptions& options) {
  impl().scaler = LossScaler(options);
}

Variable Optimizer::scaled(const Variable& loss) {
  const FunctionScope scope("scaled");
  if (!impl().scaler) return loss;
  const auto recording = force_backprop_mode();
  return impl_->scaler->scaled(loss);
}

Array Optimizer::loss_scale() const {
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

void Optimizer::require_target(const char* function, const Parameter& param) const {
  bool found = false;
  impl().target->for_each_param([&](const Parameter& own) { found = found || own.is(param); });
  if (!found) fail<ValueError>(function, "the parameter is not one of the optimizer's link");
}

}  // namespace catena
