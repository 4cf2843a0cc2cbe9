#include "catena/links/link_hook.h"

#include <algorithm>

#include "autograd/stopwatch.h"
#include "core/checks.h"
#include "links/members.h"

namespace catena {
namespace {

double seconds_after_variables(const Variables& variables) {
  Arrays arrays;
  for (const Variable& variable : variables) arrays.push_back(variable.array());
  return seconds_after(arrays);
}

}  // namespace

HookedBase::HookedBase(std::shared_ptr<Link> link) : link_(std::move(link)) {
  LinkAccess::share_members(*this, *link_);
}

Link& HookedBase::inner() const {
  if (!link_) fail<ValueError>("Hooked", "it was moved from");
  return *link_;
}

void HookedBase::attach(const std::shared_ptr<LinkHook>& hook) {
  hook->added(inner());
  hooks_.push_back(hook);
  ++LinkAccess::members(*this)->revision;
}

void HookedBase::delete_hook(const LinkHook& hook) {
  const auto found = std::ranges::find(hooks_, &hook, [](const auto& own) { return own.get(); });
  if (found == hooks_.end()) fail<ValueError>("delete_hook", "the link has no such hook");
  (*found)->deleted(inner());
  hooks_.erase(found);
  ++LinkAccess::members(*this)->revision;
}

void HookedBase::run(const Variables& inputs, const std::function<Variables()>& call) const {
  watch_link(LinkAccess::members(*this));
  // Each hook that has started must end, whatever throws.
  const auto from = [&](const auto& self, std::size_t index) -> Variables {
    if (index == hooks_.size()) return call();
    LinkHook& hook = *hooks_[index];
    hook.forward_preprocess(*link_, inputs);
    Variables outputs;
    try {
      outputs = self(self, index + 1);
    } catch (...) {
      hook.forward_postprocess(*link_, {});
      throw;
    }
    hook.forward_postprocess(*link_, outputs);
    return outputs;
  };
  from(from, 0);
}

void LinkTimerHook::forward_preprocess(Link& /*link*/, const Variables& inputs) {
  started_ = seconds_after_variables(inputs);
}

void LinkTimerHook::forward_postprocess(Link& /*link*/, const Variables& outputs) {
  seconds_ += seconds_after_variables(outputs) - started_;
  ++calls_;
}

Parameter& WeightHook::weight_of(Link& link) const {
  auto& params = LinkAccess::members(link)->params;
  const auto found = params.find(weight_name_);
  if (found == params.end()) {
    fail<ValueError>("add_hook", "the link has no parameter \"{}\"", weight_name_);
  }
  return found->second;
}

void WeightHook::added(Link& link) { weight_of(link); }

void WeightHook::forward_preprocess(Link& link, const Variables& /*inputs*/) {
  Parameter& param = weight_of(link);
  const auto replace = [this, &weight = static_cast<Variable&>(param)] {
    Variable used = transform(weight);
    require_same_shape("WeightHook", used.shape(), weight.shape());
    original_ = std::exchange(weight, std::move(used));
  };
  if (param.is_initialized()) return replace();
  // Only the link knows the shape, and it uses the weight as soon as it has made it.
  std::function<void()>& pending = LinkAccess::after_initialize(param);
  pending = [replace, earlier = pending] {
    if (earlier) earlier();
    replace();
  };
}

void WeightHook::forward_postprocess(Link& link, const Variables& /*outputs*/) {
  Parameter& param = weight_of(link);
  LinkAccess::after_initialize(param) = nullptr;
  if (original_.defined()) static_cast<Variable&>(param) = std::exchange(original_, {});
}

}  // namespace catena
