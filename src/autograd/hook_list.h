#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "catena/autograd/function_hook.h"
#include "catena/autograd/variable.h"
#include "core/function_scope.h"

namespace catena {

/// The function hooks of a thread. It is `this_thread.watcher` while it has any.
struct HookList final : FunctionWatcher {
  void begin(const char* function) override;

  std::vector<FunctionHook*> hooks;
  /// The function that was announced last, unless it is known to have ended.
  std::string_view announced;
};

/// While it lives the thread has no hooks, so that they see neither themselves nor each other.
class HookTurn {
 public:
  template <class Function>
  void each(const Function& function) const {
    for (FunctionHook* hook : list.hooks) function(*hook);
  }

  HookList& list = static_cast<HookList&>(*this_thread.watcher);

 private:
  ConfigScope<FunctionWatcher*> suspended_{this_thread.watcher, nullptr};
};

/// Whether there are hooks, and the thread is not in a backward pass.
inline bool is_forward_watched() {
  return this_thread.watcher != nullptr && !this_thread.in_backward;
}

void show_forward(const std::string& label, Arrays inputs, std::span<const Variable> outputs);

}  // namespace catena
