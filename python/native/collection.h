#pragma once

#include "autograd/node.h"
#include "interpreter.h"

// What Python's garbage collector is told of graphs. A FunctionNode that keeps its own output, or a
// link whose state it made, closes a cycle that runs through the library's nodes.
namespace catena::python {

/// A Python object that a node of the library keeps, as `forget` does its function.
class NodeProperty {
 public:
  explicit NodeProperty(nb::handle object) : held_(object) {}
  NodeProperty(const NodeProperty&) = delete;
  NodeProperty& operator=(const NodeProperty&) = delete;
  ~NodeProperty();

  nb::handle get() const { return held_.get(); }
  /// The node must be its only owner by the time that the collector runs.
  void assign_to(const Node& node);

 private:
  Held held_;
  const Node* node_ = nullptr;
};

/// Visits the Python functions in that part of the graph which nothing but this variable keeps.
int visit_owned_functions(const Variable& variable, visitproc visit, void* arg) noexcept;

void add_collection(nb::module_& module);

}  // namespace catena::python
