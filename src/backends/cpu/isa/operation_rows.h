#pragma once

#include "backends/cpu/isa/math.h"
#include "kernels/operations.h"

// Each row of the operations' table as a type.
namespace catena::cpu::CATENA_ISA {

#define CATENA_INLINE [[gnu::always_inline]] inline
#define CATENA_APART [[gnu::noinline]]
#include "backends/cuda/device/special.cuh"
#undef CATENA_APART
#undef CATENA_INLINE

// NOLINTBEGIN(misc-redundant-expression, readability-identifier-naming)
namespace row {
#define CATENA_ROW(name, operands, for_integers, value)                                      \
  struct name {                                                                              \
    static constexpr int kOperands = operands;                                               \
    static constexpr bool kForIntegers = for_integers;                                       \
    template <class V>                                                                       \
    [[gnu::always_inline]] static V apply(V a, [[maybe_unused]] V b, [[maybe_unused]] V c) { \
      [[maybe_unused]] const V zero{};                                                       \
      [[maybe_unused]] const V one = zero + 1;                                               \
      return value;                                                                          \
    }                                                                                        \
  };
CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
}  // namespace row
// NOLINTEND(misc-redundant-expression, readability-identifier-naming)

}  // namespace catena::cpu::CATENA_ISA
