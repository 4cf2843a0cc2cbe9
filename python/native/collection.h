#pragma once

#include "autograd/node.h"
#include "interpreter.h"

// What Python's garbage collector is told of graphs. A FunctionNode that keeps its own output, or a
// link whose state it made, closes a cycle that runs through the library's nodes.
namespace catena::python {

/// Visits the Python functions in that part of the graph which nothing but this variable keeps.
int visit_owned_functions(const Variable& variable, visitproc visit, void* arg) noexcept;

void add_collection(nb::module_& module);

}  // namespace catena::python
