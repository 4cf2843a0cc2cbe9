#pragma once

#include "arrays.h"
#include "autograd/node.h"

// The base of `catena.Variable`. Its operators and its hottest attributes are slots.
namespace catena::python {

struct VariableObject {
  PyObject ob_base;
  /// Not `defined()` without an array, or with one that the library cannot compute with.
  Variable value;
  /// While a variable in a graph has no array: one like its last, without memory.
  Array layout;
  /// What `.array` gives, or null until it is asked for.
  PyObject* array;
  /// What `.grad_var` gave last. For a variable without a cell it is the gradient itself.
  PyObject* grad;
  /// `requires_grad`. Such a variable gets its cell when it first joins a graph.
  bool wants_grad;
  /// Whether `variable_at` finds it.
  bool is_listed;
};

void add_variable_type(nb::module_& module);

/// Null unless the object is a Variable.
VariableObject* as_variable_object(nb::handle object);
/// Throws DtypeError unless it is one.
VariableObject& variable_in(const char* function, nb::handle object);

/// A new `catena.Variable`, or None for a variable that is not `defined()`.
nb::object export_variable(Variable value, bool wants_grad = false);

/// The same for what a function returns, which may be one of its arguments.
nb::object export_result(Variable value, bool wants_grad);

/// The variable's place in the graph, made now if it wants a gradient and has none.
Cell* cell_of(VariableObject& variable);

/// For one run of a step's function. A frozen variable keeps a gradient that it gets there only so
/// long, since no replay would renew it.
struct StepGradients {
  StepGradients() = default;
  StepGradients(const StepGradients&) = delete;
  StepGradients& operator=(const StepGradients&) = delete;
  ~StepGradients();
};

/// A handle with an array of its own, which another thread cannot rebind while a function runs.
Variable pinned(VariableObject& variable);

/// Sets `.array` without making a view of it.
void take_array(VariableObject& variable, Array array);

/// Makes the object another handle of this variable.
void rebind(VariableObject& variable, Variable value);

/// From now on `variable_at` gives this very object for its cell.
void list_variable(VariableObject& variable);
/// The variable of a cell, or None if it is gone.
nb::object variable_at(Cell& cell);

}  // namespace catena::python
