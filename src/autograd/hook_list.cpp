#include "autograd/hook_list.h"

#include <algorithm>
#include <memory>

namespace catena {

void HookList::begin(const char* function) {
  announced = function;
  HookTurn().each([&](FunctionHook& hook) { hook.forward_preprocess(function); });
}

void show_forward(const std::string& label, Arrays inputs, std::span<const Variable> outputs) {
  const HookTurn turn;
  const bool is_in_scope = this_thread.function != nullptr;
  ForwardCall call{is_in_scope ? std::string_view(this_thread.function) : label, label,
                   std::move(inputs)};
  for (const Variable& output : outputs) call.outputs.push_back(output.array());
  // A function that launches nothing opens no scope.
  if (turn.list.announced != call.function) {
    turn.each([&](FunctionHook& hook) { hook.forward_preprocess(call.function); });
  }
  turn.list.announced = is_in_scope ? call.function : std::string_view();
  turn.each([&](FunctionHook& hook) { hook.forward_postprocess(call); });
}

// The scopes own the list together, so a thread without hooks has nothing to destroy.

FunctionHookScope::FunctionHookScope(FunctionHook& hook) : hook_(hook) {
  auto* old = static_cast<HookList*>(this_thread.watcher);
  std::unique_ptr<HookList> made = old == nullptr ? std::make_unique<HookList>() : nullptr;
  (old != nullptr ? *old : *made).hooks.push_back(&hook);
  if (made) this_thread.watcher = made.release();
}

FunctionHookScope::~FunctionHookScope() {
  auto* list = static_cast<HookList*>(this_thread.watcher);
  list->hooks.erase(std::find(list->hooks.rbegin(), list->hooks.rend(), &hook_).base() - 1);
  if (!list->hooks.empty()) return;
  this_thread.watcher = nullptr;
  delete list;
}

}  // namespace catena
