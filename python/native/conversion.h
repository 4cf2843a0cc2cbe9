#pragma once

#include <concepts>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "catena/array/index.h"
#include "catena/autograd/argument.h"
#include "catena/functions/window.h"
#include "variable_type.h"

// Arguments from Python, and results to it. Unlike nanobind's casters, a refusal names its cause.
namespace catena::python {

/// A variable, an array or a number, which an Argument can borrow.
struct AnyOperand {
  operator Argument() const {
    if (is_variable) return variable;
    return variable.defined() ? Argument(variable.array()) : Argument(number);
  }

  Variable variable;
  bool is_variable = false;
  Scalar number = {};
};

/// An array that the function writes to, or None.
struct Target {
  Array array;
};

/// The names of an enum's values in Python, in order and separated by spaces.
template <class Enum>
inline constexpr const char* kChoices = nullptr;

/// Whether an arithmetic operator takes the object.
bool is_operand(nb::handle object);

/// Reads the arguments of one call, in order.
class Reader {
 public:
  explicit Reader(const char* function) : function_(function) {}

  template <class T>
  T read(nb::handle object) {
    return read(object, std::type_identity<T>());
  }

  /// How many elements the arrays on the CPU have together.
  std::int64_t elements() const { return elements_; }
  /// Whether any variable has `requires_grad`.
  bool wants_grad() const { return wants_grad_; }

 private:
  template <class T>
  using As = std::type_identity<T>;

  /// None gives one that is not `defined()`.
  Variable read(nb::handle object, As<Variable> /*type*/);
  /// Takes lists too, and follows the variables before it to their GPU.
  Array read(nb::handle object, As<Array> /*type*/);
  Target read(nb::handle object, As<Target> /*type*/);
  AnyOperand read(nb::handle object, As<AnyOperand> /*type*/);
  Scalar read(nb::handle object, As<Scalar> /*type*/);
  Index read(nb::handle object, As<Index> /*type*/);
  std::vector<Index> read(nb::handle object, As<std::vector<Index>> /*type*/);
  /// One integer stands for a list of one.
  Shape read(nb::handle object, As<Shape> /*type*/);
  /// None is all.
  Axes read(nb::handle object, As<Axes> /*type*/);
  Axis read(nb::handle object, As<Axis> /*type*/) { return read<std::int64_t>(object); }
  SizeN read(nb::handle object, As<SizeN> /*type*/);
  Size2 read(nb::handle object, As<Size2> /*type*/);
  Dtype read(nb::handle object, As<Dtype> /*type*/) { return convert_dtype(function_, object); }
  /// The index of a GPU, or -1.
  Device read(nb::handle object, As<Device> /*type*/);
  std::string read(nb::handle object, As<std::string> /*type*/);
  std::int64_t read(nb::handle object, As<std::int64_t> /*type*/);
  int read(nb::handle object, As<int> /*type*/) { return read<Axis>(object).value(); }
  double read(nb::handle object, As<double> /*type*/);
  static bool read(nb::handle object, As<bool> /*type*/);

  template <class Enum>
  requires(kChoices<Enum> != nullptr) Enum read(nb::handle object, As<Enum> /*type*/) {
    return static_cast<Enum>(choose(object, kChoices<Enum>));
  }

  template <class T>
  std::optional<T> read(nb::handle object, As<std::optional<T>> /*type*/) {
    if (object.is_none()) return {};
    return read<T>(object);
  }

  template <class T>
  std::vector<T> read(nb::handle object, As<std::vector<T>> /*type*/) {
    const nb::tuple items = items_of(object);
    std::vector<T> values;
    values.reserve(items.size());
    for (const nb::handle item : items) values.push_back(read<T>(item));
    return values;
  }

  /// A tuple, since a list could change while it is read.
  nb::tuple items_of(nb::handle object) const;
  int choose(nb::handle object, const char* choices) const;
  [[noreturn]] void refuse(const char* expected, nb::handle object) const;
  void note(const Array& array);

  const char* function_;
  std::int64_t elements_ = 0;
  bool wants_grad_ = false;
  Device device_;
};

/// `wants_grad` is for variables that have no graph only because none is being recorded.
inline nb::object to_python(Variable value, bool wants_grad = false) {
  return export_result(std::move(value), wants_grad);
}
inline nb::object to_python(const Array& array, bool /*wants_grad*/ = false) {
  return array.defined() ? export_array(array) : nb::none();
}
inline nb::object to_python(std::int64_t number, bool /*wants_grad*/ = false) {
  return nb::int_(number);
}
inline nb::object to_python(const std::string& text, bool /*wants_grad*/ = false) {
  return own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

template <class... T>
nb::object to_python(std::tuple<T...> values, bool wants_grad = false);

/// Lists become tuples.
template <class List>
requires std::same_as<List, Shape> || std::same_as<List, std::vector<typename List::value_type>>
    nb::object to_python(List values, bool wants_grad = false) {
  // The tuple comes last: nothing may see it half filled.
  SmallVector<nb::object, kMaxDims> items;
  for (auto&& value : values) items.emplace_back(to_python(std::move(value), wants_grad));
  nb::object tuple = own(PyTuple_New(static_cast<Py_ssize_t>(items.size())));
  for (Py_ssize_t index = 0; nb::object & item : items) {
    PyTuple_SET_ITEM(tuple.ptr(), index++, item.release().ptr());
  }
  return tuple;
}

template <class... T>
nb::object to_python(std::tuple<T...> values, bool wants_grad) {
  return std::apply(
      [&](T&... each) -> nb::object {
        return nb::make_tuple(to_python(std::move(each), wants_grad)...);
      },
      values);
}

}  // namespace catena::python
