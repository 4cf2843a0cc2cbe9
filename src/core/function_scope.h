#pragma once

#include "core/thread_state.h"

// Scopes that say on whose behalf the thread launches. A name must live as long as the process.
namespace catena {

/// Open it before a public function launches anything. The outermost one wins.
class FunctionScope {
 public:
  explicit FunctionScope(const char* name) : outer_(this_thread.function) {
    if (outer_ == nullptr) this_thread.function = name;
  }
  FunctionScope(const FunctionScope&) = delete;
  FunctionScope& operator=(const FunctionScope&) = delete;
  ~FunctionScope() { this_thread.function = outer_; }

 private:
  const char* outer_;
};

/// For work that keeps its own name whoever runs it: a gradient, an optimizer's hook.
class OriginScope {
 public:
  explicit OriginScope(const char* name, bool is_backward = false)
      : function_(this_thread.function, name),
        is_backward_(this_thread.function_is_backward, is_backward) {}

 private:
  ConfigScope<const char*> function_;
  ConfigScope<bool> is_backward_;
};

}  // namespace catena
