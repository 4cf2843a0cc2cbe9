#pragma once

#include <cstddef>
#include <cstdint>

// The elementwise operations: name, number of operands, whether integers have it, and the value.
// A value is plain C++ over the operands a, b and c, the constants `zero` and `one`, and the
// functions of a back end's `math` prelude. It must be valid for single values and for vectors of
// them, so it chooses with `?:` alone. Each row has its derivative in derivative.cpp.
// clang-format off
#define CATENA_OPERATIONS(ROW)                                                       \
  ROW(negate,           1, true,  -a)                                                \
  ROW(abs,              1, true,  math::abs(a))                                      \
  ROW(sign,             1, true,  a > zero ? one : a < zero ? -one : a)              \
  ROW(square,           1, true,  a * a)                                             \
  ROW(relu,             1, true,  a <= zero ? zero : a)                              \
  ROW(sqrt,             1, false, math::sqrt(a))                                     \
  ROW(rsqrt,            1, false, one / math::sqrt(a))                               \
  ROW(exp,              1, false, math::exp(a))                                      \
  ROW(log,              1, false, math::log(a))                                      \
  ROW(tanh,             1, false, math::tanh(a))                                     \
  ROW(sigmoid,          1, false, math::sigmoid(a))                                  \
  ROW(softplus,         1, false, math::softplus(a))                                 \
  ROW(sin,              1, false, math::sin(a))                                      \
  ROW(cos,              1, false, math::cos(a))                                      \
  ROW(add,              2, true,  a + b)                                             \
  ROW(subtract,         2, true,  a - b)                                             \
  ROW(multiply,         2, true,  a * b)                                             \
  ROW(divide,           2, false, a / b)                                             \
  ROW(pow,              2, false, math::pow(a, b))                                   \
  ROW(maximum,          2, true,  a != a ? a : a > b ? a : b)                        \
  ROW(minimum,          2, true,  a != a ? a : a < b ? a : b)                        \
  ROW(equal,            2, true,  a == b ? one : zero)                               \
  ROW(not_equal,        2, true,  a != b ? one : zero)                               \
  ROW(less,             2, true,  a < b ? one : zero)                                \
  ROW(less_equal,       2, true,  a <= b ? one : zero)                               \
  ROW(if_positive,      2, true,  a > zero ? b : zero)                               \
  /* In these two a zero wins over infinity and NaN. Derivatives use them. */        \
  ROW(multiply_or_zero, 2, false, a == zero ? zero : b == zero ? zero : a * b)       \
  ROW(divide_or_zero,   2, false, a == zero ? zero : a / b)                          \
  ROW(where,            3, true,  a != zero ? b : c)                                 \
  /* These two are made when a program is scheduled, and have no derivative. */      \
  ROW(add_product,      3, true,  c + a * b)                                         \
  ROW(subtract_product, 3, true,  c - a * b)
// clang-format on

namespace catena {

enum class Op : std::uint8_t {
#define CATENA_ROW(name, operands, for_integers, value) name,
  CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
  // The leaves of a program.
  input,
  literal,
};

inline constexpr std::size_t kOperationCount = static_cast<std::size_t>(Op::input);

constexpr int operand_count(Op op) {
  switch (op) {
#define CATENA_ROW(name, operands, for_integers, value) \
  case Op::name: return operands;
    CATENA_OPERATIONS(CATENA_ROW)  // NOLINT(bugprone-branch-clone)
#undef CATENA_ROW
    default: return 0;
  }
}

/// Roughly, in multiplications.
constexpr std::int64_t cost_of(Op op) {
  switch (op) {
    case Op::input:
    case Op::literal: return 0;
    case Op::sqrt:
    case Op::rsqrt:
    case Op::divide:
    case Op::divide_or_zero: return 8;
    case Op::exp:
    case Op::log:
    case Op::tanh:
    case Op::sigmoid:
    case Op::softplus:
    case Op::sin:
    case Op::cos:
    case Op::pow: return 16;
    default: return 1;
  }
}

}  // namespace catena
