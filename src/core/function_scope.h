#pragma once

#include "core/thread_state.h"

// Scopes that say on whose behalf the thread launches. A name must live as long as the process.
namespace catena {

/// What the layers under autograd know of function hooks.
class FunctionWatcher {
 public:
  /// An outermost FunctionScope is about to open.
  virtual void begin(const char* function) = 0;

 protected:
  ~FunctionWatcher() = default;
};

/// Open it before a public function launches anything. The outermost one wins.
class FunctionScope {
 public:
  struct Unannounced {};

  explicit FunctionScope(const char* name) : outer_(this_thread.function) {
    if (outer_ != nullptr) return;
    if (this_thread.watcher != nullptr) [[unlikely]]
      this_thread.watcher->begin(name);
    this_thread.function = name;
  }
  /// For a function whose work is done, which hooks must not take for a new one.
  FunctionScope(const char* name, Unannounced /*tag*/) : outer_(this_thread.function) {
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
