#include "conversion.h"

#include <string_view>

#include "catena/array/creation.h"

namespace catena::python {
namespace {

bool is_number(nb::handle object) {
  return PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()) || is_numpy_scalar(object);
}

/// An array has `__index__` whatever its shape.
bool is_one_integer(nb::handle object) {
  if (is_numpy_array(object)) return nb::cast<int>(object.attr("ndim")) == 0;
  return PyIndex_Check(object.ptr()) != 0;
}

Slice slice_from(nb::handle object) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(object.ptr(), &start, &stop, &step) < 0) throw nb::python_error();
  const auto* given = reinterpret_cast<const PySliceObject*>(object.ptr());
  // Far enough past any length, and safe to add one to.
  const auto limited = [](std::int64_t value) {
    return std::clamp<std::int64_t>(value, INT64_MIN / 4, INT64_MAX / 4);
  };
  Slice range{.start = {}, .stop = {}, .step = limited(step)};
  if (given->start != Py_None) range.start = limited(start);
  if (given->stop != Py_None) range.stop = limited(stop);
  return range;
}

}  // namespace

bool is_operand(nb::handle object) {
  return as_variable_object(object) != nullptr || is_numpy_array(object) || is_number(object) ||
         nb::cast<bool>(bridge("is_gpu_array")(object));
}

void Reader::refuse(const char* expected, nb::handle object) const {
  fail<DtypeError>(function_, "expected {}, but got {}", expected, Py_TYPE(object.ptr())->tp_name);
}

void Reader::note(const Array& array) {
  if (array.device().is_cpu()) {
    elements_ += array.size();
  } else {
    device_ = array.device();
  }
}

nb::tuple Reader::items_of(nb::handle object) const {
  if (Py_TYPE(object.ptr())->tp_iter == nullptr && PySequence_Check(object.ptr()) == 0) {
    refuse("a list or a tuple", object);
  }
  return nb::steal<nb::tuple>(own(PySequence_Tuple(object.ptr())).release());
}

int Reader::choose(nb::handle object, const char* choices) const {
  const std::string_view given = PyUnicode_Check(object.ptr()) ? nb::str(object).c_str() : "";
  int position = 0;
  for (std::string_view rest = choices; !rest.empty(); ++position) {
    const std::string_view name = rest.substr(0, rest.find(' '));
    if (name == given) return position;
    rest.remove_prefix(std::min(rest.size(), name.size() + 1));
  }
  fail<ValueError>(function_, "{} is not one of: {}", nb::repr(object).c_str(), choices);
}

Variable Reader::read(nb::handle object, As<Variable> /*type*/) {
  if (VariableObject* variable = as_variable_object(object)) {
    if (!variable->value.defined()) {
      if (variable->array != nullptr) refuse_array(function_, variable->array);
      fail<GraphError>(function_, "a variable has no array: is it a parameter without a shape?");
    }
    wants_grad_ |= variable->wants_grad;
    note(variable->value.array());
    return pinned(*variable);
  }
  if (object.is_none()) return {};
  std::optional<Array> array = borrow_array(object);
  if (!array && !is_numpy_scalar(object)) refuse("a Variable or an array", object);
  if (!array || !array->defined()) array = convert_array(function_, object);
  note(*array);
  return *std::move(array);
}

Array Reader::read(nb::handle object, As<Array> /*type*/) {
  if (object.is_none()) return {};
  const VariableObject* variable = as_variable_object(object);
  if (variable != nullptr && variable->value.defined()) {
    return device_.is_cpu() ? variable->value.array() : variable->value.array().to(device_);
  }
  const Array array =
      convert_array(function_, variable != nullptr ? object.attr("array") : nb::borrow(object));
  return device_.is_cpu() ? array : array.to(device_);
}

Target Reader::read(nb::handle object, As<Target> /*type*/) {
  if (object.is_none()) return {};
  const VariableObject* variable = as_variable_object(object);
  const std::optional<Array> array =
      variable != nullptr ? variable->value.array() : borrow_array(object, Lifetime::lasting);
  if (!array || !array->defined()) refuse("an array of numbers to write to", object);
  if (is_read_only(*array) || (is_numpy_array(object) && !is_usable_in_place(object))) {
    fail<ValueError>(function_,
                     "cannot write to the read-only, misaligned or byte-swapped array of shape {}",
                     array->shape());
  }
  note(*array);
  return {*array};
}

AnyOperand Reader::read(nb::handle object, As<AnyOperand> /*type*/) {
  if (as_variable_object(object) != nullptr) return {read<Variable>(object), true};
  if (is_number(object)) return {{}, false, read<Scalar>(object)};
  if (object.is_none()) refuse("a Variable, an array or a number", object);
  return {read<Variable>(object)};
}

Scalar Reader::read(nb::handle object, As<Scalar> /*type*/) {
  if (PyFloat_Check(object.ptr()) || PyIndex_Check(object.ptr()) == 0 || is_numpy_array(object)) {
    return read<double>(object);
  }
  const nb::object integer = own(PyNumber_Index(object.ptr()));
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  return overflow == 0 ? Scalar(value) : Scalar(read<double>(integer));
}

Index Reader::read(nb::handle object, As<Index> /*type*/) {
  if (PySlice_Check(object.ptr())) return slice_from(object);
  if (object.is_none()) return newaxis;
  if (object.ptr() == Py_Ellipsis) return ellipsis;
  const bool is_integer = PyLong_CheckExact(object.ptr()) ||
                          (is_numpy_scalar(object) && PyIndex_Check(object.ptr()) != 0 &&
                           !nb::cast<bool>(bridge("is_bool")(object)));
  if (is_integer) {
    const Py_ssize_t position = PyNumber_AsSsize_t(object.ptr(), PyExc_IndexError);
    if (position == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
    return position;
  }
  const Array positions = read<Array>(object);
  // NumPy makes floats of an empty list, and lets an empty mask meet an axis of any length.
  const bool is_empty_list = positions.shape() == Shape{0} && positions.dtype() == bool_;
  if (is_empty_list || (positions.size() == 0 && is_floating(positions.dtype()))) {
    return positions.astype(int64);
  }
  if (is_floating(positions.dtype())) {
    fail<IndexError>(function_, "an index must be of integers or bools, but is {}",
                     positions.dtype());
  }
  return positions;
}

std::vector<Index> Reader::read(nb::handle object, As<std::vector<Index>> /*type*/) {
  nb::object items = nb::borrow(object);
  if (PyList_Check(object.ptr())) items = bridge("index_from_list")(object);
  if (!PyTuple_Check(items.ptr())) return {read<Index>(items)};
  std::vector<Index> indices;
  for (const nb::handle item : items_of(items)) indices.push_back(read<Index>(item));
  return indices;
}

Shape Reader::read(nb::handle object, As<Shape> /*type*/) {
  if (is_one_integer(object)) return {read<std::int64_t>(object)};
  Shape shape;
  for (const nb::handle item : items_of(object)) shape.push_back(read<std::int64_t>(item));
  return shape;
}

Axes Reader::read(nb::handle object, As<Axes> /*type*/) {
  if (object.is_none()) return all_axes;
  if (is_one_integer(object)) return read<Axis>(object);
  return Axes(read<std::vector<int>>(object));
}

SizeN Reader::read(nb::handle object, As<SizeN> /*type*/) {
  return object.is_none() ? SizeN() : SizeN(read<Shape>(object));
}

Size2 Reader::read(nb::handle object, As<Size2> /*type*/) {
  const auto sizes = read<Shape>(object);
  if (sizes.ndim() != 1 && sizes.ndim() != 2) {
    fail<ValueError>(function_, "expected one size or two, but got {}", sizes);
  }
  return {sizes[0], sizes[sizes.ndim() - 1]};
}

Device Reader::read(nb::handle object, As<Device> /*type*/) {
  const int index = read<int>(object);
  return index < 0 ? Device() : Device(Device::Kind::cuda, index);
}

std::string Reader::read(nb::handle object, As<std::string> /*type*/) {
  if (PyBytes_Check(object.ptr())) {
    return {PyBytes_AS_STRING(object.ptr()), static_cast<std::size_t>(Py_SIZE(object.ptr()))};
  }
  if (!PyUnicode_Check(object.ptr())) refuse("a string", object);
  return read<std::string>(own(PyUnicode_AsUTF8String(object.ptr())));
}

std::int64_t Reader::read(nb::handle object, As<std::int64_t> /*type*/) {
  if (PyIndex_Check(object.ptr()) == 0) refuse("an integer", object);
  const std::int64_t value = PyLong_AsLongLong(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

double Reader::read(nb::handle object, As<double> /*type*/) {
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    refuse("a number", object);
  }
  return value;
}

bool Reader::read(nb::handle object, As<bool> /*type*/) {
  const int truth = PyObject_IsTrue(object.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

}  // namespace catena::python
