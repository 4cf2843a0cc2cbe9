#pragma once

#include <functional>
#include <initializer_list>

#include "catena/array/array.h"
#include "catena/kernels/expr.h"
#include "core/function_scope.h"
#include "kernels/launch.h"

// What the library's own code may do with arrays, beyond the public routines.
namespace catena {

struct ArrayAccess {
  static const View& view(const Array& array) { return array.view(); }
  static detail::ArrayBody* body(const Array& array) { return array.body_; }
  static Array adopt(detail::ArrayBody* body) { return Array(body); }
};

inline const View& view_of(const Array& array) { return ArrayAccess::view(array); }

inline std::uint64_t version_of(const Array& array) {
  return view_of(array).storage->version.load(std::memory_order_relaxed);
}

/// Whether nothing else can see the array's memory, and it has no gaps or repeats.
bool is_exclusive(const Array& array);

/// An uninitialised row-major array.
Array allocate(const Shape& shape, Dtype dtype, Device device);
/// An uninitialised array with strides that leave no gaps.
Array allocate(const Shape& shape, const Strides& strides, Dtype dtype, Device device);
/// An uninitialised array of the model's shape and device, with its axes in the same memory order.
Array allocate_like(const View& model, Dtype dtype);

/// Another view of an array's storage, `offset` elements from its first. Nothing is checked.
Array restride(const Array& base, const Shape& shape, const Strides& strides,
               std::int64_t offset = 0);

/// An operand that lives for the expression it is in.
struct Input : Operand {
  Input(const Array& array) : Operand(view_of(array)) {}
  template <std::convertible_to<Scalar> T>
  Input(T number) : Operand(Scalar(number)) {}
};

using Inputs = std::initializer_list<Input>;
using Outputs = std::initializer_list<std::reference_wrapper<const Array>>;

void launch(const Primitive& primitive, Inputs inputs, Outputs outputs);

/// Launches a fast path if the back end has it for these operands.
bool try_launch(const Primitive& primitive, Inputs inputs, Outputs outputs);

/// An uninitialised array of the shape that the operands broadcast to, laid out like the first
/// that has that shape. Throws DeviceError if their devices differ.
Array allocate_result(const char* function, std::span<const Operand> inputs, Dtype dtype);

/// Runs a program of one output into a new array. Dtypes are not checked: see primitive::Map.
Array map(const char* function, const Program& program, Inputs inputs, Dtype dtype);

/// The program of a formula that captures nothing, traced on first use.
template <class Formula>
const Program& program_of(const Formula& formula) {
  static_assert(std::is_empty_v<Formula>, "pass numbers as inputs");
  static const Program& program = detail::trace(formula);
  return program;
}

}  // namespace catena
