#pragma once

#include <pthread.h>

#include <optional>
#include <vector>

#include "autograd/pass_manners.h"
#include "catena/autograd/function_hook.h"
#include "variable_type.h"

// Looking at a graph, cutting it, and going backward through it.
namespace catena::python {

/// A `_core.Creator`, or None for null.
nb::object export_creator(Node* node);

/// Open it, with the GIL, around whatever runs a backward pass.
class PassScope final : FunctionHook {
 public:
  PassScope();
  PassScope(const PassScope&) = delete;
  PassScope& operator=(const PassScope&) = delete;
  ~PassScope() override;

  /// Keeps the nodes that lead to this cell until all passes that are under way have ended. One
  /// that waits in a Python function has listed them already.
  static void spare_graph(const Cell& cell);
  bool is_on_this_thread() const { return pthread_equal(thread_, pthread_self()) != 0; }

 private:
  void backward_preprocess(const BackwardCall& call) override;
  void backward_postprocess(const BackwardCall& call) override;

  pthread_t thread_ = pthread_self();
  std::vector<Node*> spared_;
  ConfigScope<PassManners> manners_;
  std::optional<FunctionHookScope> hooked_;
};

void add_graph(nb::module_& module);

}  // namespace catena::python
