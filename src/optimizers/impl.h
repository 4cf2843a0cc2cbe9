#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "array/step_recording.h"
#include "autograd/used_rows.h"
#include "catena/array/creation.h"
#include "catena/optimizers/optimizer.h"
#include "links/members.h"
#include "links/values.h"
#include "optimizers/loss_scaler.h"
#include "optimizers/partners.h"
#include "optimizers/slot.h"

namespace catena {

struct Optimizer::Impl {
  struct Hook {
    OptimizerHookId id;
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
    ++revision;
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
      if (hook.call.plain_) {
        hook.call.plain_(given);
      } else if (!given.empty()) {
        hook.call.counting_(given, count_on(given[0].device()));
      }
    }
  }

  /// `t` as an array, which each replay fills anew.
  Array count_on(Device device) const;

  /// Outdates a plan that is being recorded once an update would make other launches.
  void watch() const;

  /// Where the optimizer is now. Plans refer to it weakly.
  std::shared_ptr<Optimizer*> self;
  /// Rises with each change to the hooks, the slots or the settings below.
  std::uint64_t revision = 0;
  std::shared_ptr<detail::LinkMembers> target;
  /// The identities of the link's parameters that have a value, repeats included.
  std::vector<const void*> listed;
  std::unordered_map<const void*, detail::OptimizerSlot> slots;
  // Each of those parameters once, and its slot.
  Parameters params;
  std::vector<detail::OptimizerSlot*> ordered;
  /// A list, since assigning to a Parameter would count as rebinding it.
  std::list<Hook> hooks;
  std::int64_t t = 0;
  std::int64_t epoch = 0;
  bool fp32_update = false;
  std::optional<LossScaler> scaler;
  UsedRows used_rows;
  std::shared_ptr<Partners> partners;
};

/// What a replay does on the host for one update: it counts, and runs the rule for its numbers. So
/// any rule follows its settings and its `t`, with no code of its own for that.
class Optimizer::RecordedUpdate final : public HostWork {
 public:
  RecordedUpdate(const Impl& impl, std::span<detail::OptimizerSlot* const> slots,
                 std::span<const Array> grads);

  bool is_alive() const override { return !optimizer_.expired(); }
  void advance() override;
  void retreat() noexcept override { count(-1); }
  void relaunch() override;

 private:
  Optimizer& optimizer() const { return **optimizer_.lock(); }
  void count(std::int64_t updates);

  std::weak_ptr<Optimizer*> optimizer_;
  std::vector<detail::OptimizerSlot*> slots_;
  /// With the gradients' layouts, but no memory.
  Arrays stand_ins_;
};

}  // namespace catena
