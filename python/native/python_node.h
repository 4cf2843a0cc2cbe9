#pragma once

#include "autograd/node.h"
#include "interpreter.h"

// The one adapter that puts a FunctionNode written in Python into the graph.
namespace catena::python {

/// What such a node has for its `function`.
inline constexpr const char* kPythonFunction = "FunctionNode";

/// The FunctionNode, or null for a node of the library.
nb::handle function_of(const Node& node);
bool has_python_nodes();

void add_python_nodes(nb::module_& module);

}  // namespace catena::python
