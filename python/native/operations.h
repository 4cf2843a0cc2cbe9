#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "conversion.h"

// The library's functions as `catena._core.ops` has them: with every argument, by position. Names,
// defaults and documentation are the Python package's.
namespace catena::python {

template <class T>
using In = const T&;
using V = In<Variable>;
using Integer = std::int64_t;

/// Under this a function takes a few microseconds, and getting the GIL back could take
/// milliseconds.
inline constexpr std::int64_t kElementsWorthUnlocking = 32768;

enum class Kind : std::uint8_t {
  plain,
  /// It draws random numbers, which follow `numpy.random.seed`.
  random,
  /// It runs a backward pass.
  backward,
  /// Function hooks do not see it.
  internal,
  /// The same, and it may wait for another process.
  waiting,
};

class Operation {
 public:
  template <class Result, class... Parameters>
  Operation(const char* name, Result (*function)(Parameters...), Kind kind = Kind::plain)
      : name_(name),
        kind_(kind),
        arity_(sizeof...(Parameters)),
        function_(reinterpret_cast<void (*)()>(function)),
        invoke_(invoke<Result, Parameters...>) {}

  nb::object call(std::span<PyObject* const> arguments) const;
  /// The same, unseen by hooks.
  nb::object call_unhooked(std::span<PyObject* const> arguments) const;

 private:
  /// Runs `work(context)`, without the GIL if that is worth it.
  void run(const Reader& reader, void (*work)(void*), void* context) const;

  template <class Result, class... Parameters>
  static nb::object invoke(const Operation& self, PyObject* const* arguments) {
    Reader reader(self.name_);
    // Braces keep the order.
    auto values = [&]<std::size_t... I>(std::index_sequence<I...> /*positions*/) {
      return std::tuple<std::remove_cvref_t<Parameters>...>{
          reader.read<std::remove_cvref_t<Parameters>>(arguments[I])...};
    }
    (std::index_sequence_for<Parameters...>());
    std::optional<Result> result;
    auto work = [&] {
      result = std::apply(reinterpret_cast<Result (*)(Parameters...)>(self.function_), values);
    };
    self.run(
        reader, [](void* context) { (*static_cast<decltype(work)*>(context))(); }, &work);
    const bool wants_grad =
        self.kind_ <= Kind::random && reader.wants_grad() && !this_thread.config.enable_backprop;
    return to_python(*std::move(result), wants_grad);
  }

  const char* name_;
  Kind kind_;
  std::size_t arity_;
  void (*function_)();
  nb::object (*invoke_)(const Operation&, PyObject* const*);
};

/// Adds operations of one kind to `ops`.
class Table {
 public:
  explicit Table(const nb::module_& module, Kind kind = Kind::plain)
      : operations_(module.attr("ops")), kind_(kind) {}

  /// Takes a function, or a lambda that captures nothing.
  template <class Function>
  void add(const char* name, Function function) const {
    add(name, Operation(name, +function, kind_));
  }
  void add(const char* name, const Operation& operation) const;

  // These pick among the overloads of a name.
  void unary(const char* name, Variable (*function)(V)) const { add(name, function); }
  void binary(const char* name, Variable (*function)(V, V)) const { add(name, function); }

 private:
  nb::object operations_;
  Kind kind_;
};

/// The operators of Variable.
extern const Operation kAdd, kSubtract, kMultiply, kDivide, kFloorDivide, kPower, kMatrixProduct,
    kNegative, kAbsolute, kGetItem;

/// Brings this thread's `config()` up to date with `catena.global_config`.
void adopt_global_settings();
bool has_function_hooks();
/// Seeds the library's stream from NumPy's, unless it is being recorded or replayed.
void follow_numpy_random();

void add_operations(nb::module_& module);

}  // namespace catena::python
