#include "variable_type.h"

#include <array>
#include <new>
#include <unordered_map>

#include "array/step_recording.h"
#include "autograd/record.h"
#include "catena/functions/math.h"
#include "collection.h"
#include "operations.h"
#include "optimizers/host_numbers.h"

namespace catena::python {
namespace {

PyTypeObject* base_type = nullptr;
/// `catena.Variable`, which functions return.
PyTypeObject* result_type = nullptr;

std::unordered_map<const Cell*, VariableObject*>& listed() {
  static auto* const variables = new std::unordered_map<const Cell*, VariableObject*>;
  return *variables;
}

VariableObject& self_of(PyObject* object) { return *reinterpret_cast<VariableObject*>(object); }

/// The old object goes last, since that may run any Python code.
void replace(PyObject*& slot, nb::object object) {
  const nb::object old = nb::steal(std::exchange(slot, object.release().ptr()));
}

void unlist(VariableObject& self) {
  if (!self.is_listed) return;
  const auto found = listed().find(VariableAccess::cell(self.value));
  if (found != listed().end() && found->second == &self) listed().erase(found);
}

void set_value(VariableObject& self, Variable value) {
  unlist(self);
  self.value = std::move(value);
  if (self.is_listed) list_variable(self);
}

bool is_like(const Array& a, const Array& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() && a.device() == b.device();
}

nb::object array_of(VariableObject& self) {
  if (self.value.defined()) {
    check_host_access("array", self.value.array());
    if (self.array == nullptr) replace(self.array, export_array(Array(self.value.array())));
  }
  return self.array != nullptr ? nb::borrow(self.array) : nb::none();
}

/// For a result that is given an array of another kind. A gradient that came for it would not fit.
Variable cut_off(const Variable& result, Array array) {
  const auto recording = force_backprop_mode();
  return record("array", {&result}, std::move(array), {}, [](Backward& /*pass*/) {
    fail<GraphError>("backward",
                     "a result was given an array of another shape, dtype or device; use "
                     "`reshape`, `cast` or `copy` for that");
  });
}

/// Binds the array, keeping the variable's place in the graph where it can.
void bind(VariableObject& self, Array array) {
  Cell* cell = VariableAccess::cell(self.value);
  const Array before = self.value.defined() ? self.value.array() : std::exchange(self.layout, {});
  desert("array", before);
  const bool is_handle = cell != nullptr && &self.value.array() == &cell->array;
  if (is_handle) wait_until_quiet();
  if (is_handle && !array.defined()) {
    self.layout = layout_stand_in(before);
    cell->array = {};
  } else if (cell == nullptr || !array.defined() || !is_floating(array.dtype())) {
    set_value(self, std::move(array));
  } else if (is_handle && cell->creator == nullptr) {
    cell->array = before;
    self.value.set_array(std::move(array));
  } else if (!is_like(array, before)) {
    set_value(self, cut_off(VariableAccess::revive(before, cell), std::move(array)));
  } else if (is_handle) {
    cell->array = std::move(array);
  } else {
    set_value(self, VariableAccess::revive(array, cell));
  }
}

void set_array(VariableObject& self, nb::handle object, Lifetime lifetime) {
  if (object.ptr() == self.array) return;
  std::optional<Array> array = object.is_none() ? Array() : borrow_array(object, lifetime);
  if (!array) {
    bridge("refuse_as_array")(object);
    return;
  }
  // The library may have had to take a copy.
  const bool is_copied = array->defined() && is_numpy_array(object) && !is_usable_in_place(object);
  // An array that the library cannot hold has no place in a graph.
  if (!array->defined() && !object.is_none()) set_value(self, {});
  bind(self, *std::move(array));
  const nb::object stale = nb::steal(
      VariableAccess::cell(self.value) == nullptr ? std::exchange(self.grad, nullptr) : nullptr);
  replace(self.array, object.is_none() || is_copied ? nb::object() : nb::borrow(object));
}

nb::object grad_var_of(VariableObject& self) {
  if (VariableAccess::cell(self.value) != nullptr) {
    Variable grad = self.value.grad_var();
    const bool is_cached = self.grad != nullptr && grad.defined() &&
                           self_of(self.grad).value.defined() &&
                           Variable(grad.array()).is(self_of(self.grad).value.array()) &&
                           (!grad.requires_grad() || grad.is(self_of(self.grad).value));
    if (!is_cached) {
      nb::object made = export_variable(std::move(grad));
      // An array that outlived the recording would count as left behind.
      if (made.is_none() || this_thread.step != nullptr) {
        replace(self.grad, {});
        return made;
      }
      replace(self.grad, std::move(made));
    }
  }
  return self.grad != nullptr ? nb::borrow(self.grad) : nb::none();
}

/// The variables without a cell that got a gradient in each step that is being recorded.
std::unordered_map<const StepRecording*, std::vector<nb::object>>& holders_of_step_gradients() {
  static auto* const holders =
      new std::unordered_map<const StepRecording*, std::vector<nb::object>>;
  return *holders;
}

void set_grad_var(VariableObject& self, nb::handle object) {
  if (object.is_none()) {
    // static_graph must hear of it in its first run too.
    cell_of(self);
    self.value.cleargrad();
    return replace(self.grad, {});
  }
  VariableObject& grad = variable_in("grad_var", object);
  if (cell_of(self) != nullptr) {
    cell_of(grad);
    if (!grad.value.defined()) fail<ValueError>("grad_var", "the gradient has no array of floats");
    self.value.set_grad(pinned(grad));
  } else if (this_thread.step != nullptr) {
    holders_of_step_gradients()[this_thread.step].push_back(nb::borrow(&self.ob_base));
    return replace(self.grad, nb::borrow(object));
  }
  replace(self.grad, this_thread.step == nullptr ? nb::borrow(object) : nb::object());
}

void set_requires_grad(VariableObject& self, nb::handle flag) {
  const bool wants_grad = nb::cast<bool>(nb::bool_(flag));
  // Plans that took it for frozen or thawed are outdated.
  if (std::exchange(self.wants_grad, wants_grad) != wants_grad && self.is_listed &&
      this_thread.step == nullptr) {
    desert("requires_grad", self.value.array());
  }
  if (self.wants_grad || VariableAccess::cell(self.value) == nullptr) return;
  const nb::object grad = grad_var_of(self);
  set_value(self, self.value.detach());
  if (!grad.is_none()) replace(self.grad, grad);
}

/// An attribute that the array has too, which is asked only if the library cannot read it.
template <class Read>
nb::object described(VariableObject& self, const char* name, const Read& read) {
  return self.value.defined() ? read(self.value.array()) : array_of(self).attr(name);
}

nb::object shape_of(VariableObject& self) {
  return described(self, "shape", [](const Array& array) { return to_python(array.shape()); });
}
nb::object ndim_of(VariableObject& self) {
  return described(self, "ndim", [](const Array& x) -> nb::object { return nb::int_(x.ndim()); });
}
nb::object size_of(VariableObject& self) {
  return described(self, "size", [](const Array& x) -> nb::object { return nb::int_(x.size()); });
}
nb::object dtype_in(VariableObject& self) {
  return described(self, "dtype", [](const Array& array) { return export_dtype(array.dtype()); });
}
nb::object requires_grad_of(VariableObject& self) { return nb::bool_(self.wants_grad); }
nb::object has_array(VariableObject& self) {
  return nb::bool_(self.value.defined() || self.array != nullptr);
}
nb::object device_index_of(VariableObject& self) {
  if (!self.value.defined()) return nb::none();
  return nb::int_(self.value.device().is_cpu() ? -1 : self.value.device().index());
}
void set_any_array(VariableObject& self, nb::handle object) {
  set_array(self, object, Lifetime::unknown);
}

template <nb::object (*Get)(VariableObject&)>
PyObject* getter(PyObject* self, void* /*closure*/) {
  return as_slot([&] { return Get(self_of(self)); });
}

template <void (*Set)(VariableObject&, nb::handle)>
int setter(PyObject* self, PyObject* value, void* /*closure*/) {
  const nb::object done = nb::steal(as_slot([&] {
    Set(self_of(self), value != nullptr ? value : Py_None);
    return nb::none();
  }));
  return done.is_valid() ? 0 : -1;
}

PyObject* create(PyTypeObject* type, PyObject* /*args*/, PyObject* /*keywords*/) {
  PyObject* object = type->tp_alloc(type, 0);
  if (object != nullptr) {
    new (&self_of(object).value) Variable();
    new (&self_of(object).layout) Array();
  }
  return object;
}

int traverse(PyObject* object, visitproc visit, void* arg) {
  const VariableObject& self = self_of(object);
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(self.grad);
  return visit_owned_functions(self.value, visit, arg);
}

int clear(PyObject* object) {
  VariableObject& self = self_of(object);
  unlist(self);
  self.is_listed = false;
  self.value = {};
  self.layout = {};
  Py_CLEAR(self.array);
  Py_CLEAR(self.grad);
  drop_pending();
  return 0;
}

void destroy(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  clear(object);
  type->tp_free(object);
  Py_DECREF(type);
}

template <const Operation& Which>
PyObject* binary(PyObject* left, PyObject* right) {
  return as_slot([&] { return Which.call(std::array{left, right}); });
}

/// Leaves an operand of another kind to its own reflected method.
template <const Operation& Which>
PyObject* arithmetic(PyObject* left, PyObject* right) {
  return as_slot([&] {
    if (!is_operand(left) || !is_operand(right)) return nb::borrow(Py_NotImplemented);
    return Which.call(std::array{left, right});
  });
}

template <const Operation& Which>
PyObject* unary(PyObject* operand) {
  return as_slot([&] { return Which.call(std::array{operand}); });
}

PyObject* raise_to(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return arithmetic<kPower>(base, exponent);
}

/// It makes a variable a sequence, for `for` and `reversed`.
PyObject* item_at(PyObject* variable, Py_ssize_t position) {
  return as_slot([&] { return kGetItem.call(std::array{variable, nb::int_(position).ptr()}); });
}

template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}

nb::object make_base_type() {
  constexpr const char* kArray = "The values, as a NumPy or CuPy array that shares their memory.";
  static std::array attributes{
      PyGetSetDef{"array", getter<array_of>, setter<set_any_array>, kArray, nullptr},
      PyGetSetDef{"data", getter<array_of>, setter<set_any_array>, kArray, nullptr},
      PyGetSetDef{"_grad_var", getter<grad_var_of>, setter<set_grad_var>, nullptr, nullptr},
      PyGetSetDef{"requires_grad", getter<requires_grad_of>, setter<set_requires_grad>,
                  "Whether a backward pass gives it a gradient.", nullptr},
      PyGetSetDef{"shape", getter<shape_of>, nullptr, "The lengths of the axes.", nullptr},
      PyGetSetDef{"ndim", getter<ndim_of>, nullptr, "The number of axes.", nullptr},
      PyGetSetDef{"size", getter<size_of>, nullptr, "The number of elements.", nullptr},
      PyGetSetDef{"dtype", getter<dtype_in>, nullptr, "The type of the elements.", nullptr},
      PyGetSetDef{"_has_array", getter<has_array>, nullptr, nullptr, nullptr},
      PyGetSetDef{"_device_index", getter<device_index_of>, nullptr, nullptr, nullptr},
      PyGetSetDef{}};
  std::array slots{slot(Py_tp_new, create),
                   slot(Py_tp_dealloc, destroy),
                   slot(Py_tp_traverse, traverse),
                   slot(Py_tp_clear, clear),
                   slot(Py_nb_add, arithmetic<kAdd>),
                   slot(Py_nb_subtract, arithmetic<kSubtract>),
                   slot(Py_nb_multiply, arithmetic<kMultiply>),
                   slot(Py_nb_true_divide, arithmetic<kDivide>),
                   slot(Py_nb_floor_divide, arithmetic<kFloorDivide>),
                   slot(Py_nb_matrix_multiply, arithmetic<kMatrixProduct>),
                   slot(Py_nb_power, raise_to),
                   slot(Py_nb_negative, unary<kNegative>),
                   slot(Py_nb_absolute, unary<kAbsolute>),
                   slot(Py_mp_subscript, binary<kGetItem>),
                   slot(Py_sq_item, item_at),
                   PyType_Slot{Py_tp_getset, attributes.data()},
                   PyType_Slot{}};
  PyType_Spec spec{"catena._core.VariableBase", sizeof(VariableObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots.data()};
  return own(PyType_FromSpec(&spec));
}

}  // namespace

void add_variable_type(nb::module_& module) {
  const nb::object type = make_base_type();
  base_type = result_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("VariableBase") = type;

  module.def("set_result_type", [](const nb::type_object& given) {
    auto* subtype = reinterpret_cast<PyTypeObject*>(given.ptr());
    if (PyType_IsSubtype(subtype, base_type) == 0) throw nb::type_error("not a type of variables");
    result_type = reinterpret_cast<PyTypeObject*>(given.inc_ref().ptr());
  });
  module.def("set_lasting_array", [](nb::handle variable, nb::handle array) {
    set_array(variable_in("array", variable), array, Lifetime::outside);
  });
  module.def("list_variable",
             [](nb::handle variable) { list_variable(variable_in("name", variable)); });
}

VariableObject* as_variable_object(nb::handle object) {
  const bool is_one =
      Py_TYPE(object.ptr()) == result_type || PyObject_TypeCheck(object.ptr(), base_type);
  return is_one ? &self_of(object.ptr()) : nullptr;
}

VariableObject& variable_in(const char* function, nb::handle object) {
  VariableObject* variable = as_variable_object(object);
  if (variable == nullptr) {
    fail<DtypeError>(function, "expected a Variable, but got {}", Py_TYPE(object.ptr())->tp_name);
  }
  return *variable;
}

nb::object export_variable(Variable value, bool wants_grad) {
  if (!value.defined()) return nb::none();
  nb::object object = own(create(result_type, nullptr, nullptr));
  VariableObject& self = self_of(object.ptr());
  self.wants_grad = wants_grad || value.requires_grad();
  self.value = std::move(value);
  return object;
}

nb::object export_result(Variable value, bool wants_grad) {
  // A function may hand a pinned argument back, but two objects must not be one variable.
  const Cell* cell = VariableAccess::cell(value);
  const bool is_argument = cell != nullptr && &value.array() != &cell->array;
  return export_variable(is_argument ? identity(value) : std::move(value), wants_grad);
}

StepGradients::~StepGradients() {
  const auto found = holders_of_step_gradients().extract(this_thread.step);
  if (found.empty()) return;
  for (const nb::object& holder : found.mapped()) replace(self_of(holder.ptr()).grad, {});
}

Cell* cell_of(VariableObject& variable) {
  const bool lacks_cell = variable.wants_grad && !variable.value.requires_grad() &&
                          variable.value.defined() && is_floating(variable.value.dtype());
  if (lacks_cell) {
    set_value(variable, catena::variable(variable.value.array()));
    const Variable grad = variable.grad != nullptr ? self_of(variable.grad).value : Variable();
    if (grad.defined() && is_like(grad.array(), variable.value.array())) {
      variable.value.set_grad(grad);
    }
  }
  return VariableAccess::cell(variable.value);
}

Variable pinned(VariableObject& variable) {
  if (!variable.value.defined()) return {};
  Cell* cell = config().enable_backprop ? cell_of(variable) : VariableAccess::cell(variable.value);
  return cell != nullptr ? VariableAccess::revive(variable.value.array(), cell) : variable.value;
}

void take_array(VariableObject& variable, Array array) {
  bind(variable, std::move(array));
  replace(variable.array, {});
}

void rebind(VariableObject& variable, Variable value) {
  set_value(variable, std::move(value));
  replace(variable.array, {});
}

void list_variable(VariableObject& variable) {
  variable.is_listed = true;
  if (const Cell* cell = VariableAccess::cell(variable.value)) listed()[cell] = &variable;
}

nb::object variable_at(Cell& cell) {
  const auto found = listed().find(&cell);
  // A subclass runs Python code while it is destroyed, before it comes off the list.
  if (found != listed().end() && Py_REFCNT(&found->second->ob_base) > 0) {
    return nb::borrow(&found->second->ob_base);
  }
  return export_variable(try_handle(cell));
}

}  // namespace catena::python
