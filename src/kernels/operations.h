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
  ROW(floor,            1, false, math::floor(a))                                    \
  ROW(ceil,             1, false, -math::floor(-a))                                  \
  ROW(round,            1, false, math::round(a))                                    \
  ROW(tan,              1, false, math::tan(a))                                      \
  ROW(arcsin,           1, false, math::asin(a))                                     \
  ROW(arccos,           1, false, math::acos(a))                                     \
  ROW(arctan,           1, false, math::atan(a))                                     \
  ROW(sinh,             1, false, math::sinh(a))                                     \
  ROW(cosh,             1, false, math::cosh(a))                                     \
  ROW(arcsinh,          1, false, math::asinh(a))                                    \
  ROW(arccosh,          1, false, math::acosh(a))                                    \
  ROW(arctanh,          1, false, math::atanh(a))                                    \
  ROW(expm1,            1, false, math::expm1(a))                                    \
  ROW(log1p,            1, false, math::log1p(a))                                    \
  ROW(log2,             1, false, math::log2(a))                                     \
  ROW(log10,            1, false, math::log10(a))                                    \
  ROW(erf,              1, false, math::erf(a))                                      \
  ROW(erfc,             1, false, math::erfc(a))                                     \
  ROW(erfcx,            1, false, math::erfcx(a))                                    \
  ROW(erfcx_remainder,  1, false, math::erfcx_remainder(a))                          \
  ROW(ndtr,             1, false, math::ndtr(a))                                     \
  ROW(log_ndtr,         1, false, math::log_ndtr(a))                                 \
  ROW(lgamma,           1, false, math::lgamma(a))                                   \
  ROW(gelu,             1, false, math::gelu(a))                                     \
  ROW(gelu_slope,       1, false, math::gelu_slope(a))                               \
  ROW(tanh_gelu,        1, false, math::tanh_gelu(a))                                \
  ROW(tanh_gelu_slope,  1, false, math::tanh_gelu_slope(a))                          \
  ROW(add,              2, true,  a + b)                                             \
  ROW(subtract,         2, true,  a - b)                                             \
  ROW(multiply,         2, true,  a * b)                                             \
  ROW(divide,           2, false, a / b)                                             \
  ROW(pow,              2, false, math::pow(a, b))                                   \
  ROW(fmod,             2, false, math::fmod(a, b))                                  \
  ROW(arctan2,          2, false, math::atan2(a, b))                                 \
  ROW(hypot,            2, false, math::hypot(a, b))                                 \
  ROW(polygamma,        2, false, math::polygamma(a, b))                             \
  ROW(zeta,             2, false, math::zeta(a, b))                                  \
  /* b is 1 - |a|, which may be known more exactly than a. */                        \
  ROW(erfinv,           2, false, math::erfinv(a, b))                                \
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
    case Op::negate:
    case Op::abs:
    case Op::sign:
    case Op::square:
    case Op::relu:
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::maximum:
    case Op::minimum:
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::less_equal:
    case Op::if_positive:
    case Op::multiply_or_zero:
    case Op::where:
    case Op::add_product:
    case Op::subtract_product: return 1;
    case Op::log_ndtr:
    case Op::lgamma:
    case Op::fmod:
    case Op::polygamma:
    case Op::zeta:
    case Op::erfinv: return 64;
    default: return 16;
  }
}

}  // namespace catena
