#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "backends/cpu/isa/simd.h"

// Moves between the lanes of a square of registers.
namespace catena::cpu::CATENA_ISA {

template <class T, int Count>
using Registers = std::array<Vector<T>, Count>;

/// Swaps the odd runs of `Run` lanes in `a` with the even runs in `b`.
template <class T, int Run, int... Lane>
[[gnu::always_inline]] inline void exchange_runs(Vector<T>& a, Vector<T>& b,
                                                 std::integer_sequence<int, Lane...> /*lanes*/) {
  const Vector<T> even =
      __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? kLanes<T> + Lane - Run : Lane)...);
  b = __builtin_shufflevector(a, b, ((Lane & Run) != 0 ? kLanes<T> + Lane : Lane + Run)...);
  a = even;
}

template <class T, int Run = kLanes<T> / 2>
[[gnu::always_inline]] inline void transpose(Registers<T, kLanes<T>>& rows) {
#pragma GCC unroll 16
  for (int row = 0; row < kLanes<T>; ++row) {
    if ((row & Run) != 0) continue;
    exchange_runs<T, Run>(rows[row], rows[row + Run], std::make_integer_sequence<int, kLanes<T>>{});
  }
  if constexpr (Run > 1) transpose<T, Run / 2>(rows);
}

/// The even lanes of `a`, and then those of `b`.
template <class T>
[[gnu::always_inline]] inline Vector<T> evens(Vector<T> a, Vector<T> b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b, 2 * Lane...);
  }
  (std::make_integer_sequence<int, kLanes<T>>{});
}

/// The lanes of one half of `a` and of `b`, in turn.
template <class T, int Half>
[[gnu::always_inline]] inline Vector<T> zipped(Vector<T> a, Vector<T> b) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b,
                                   (Lane % 2 * kLanes<T> + Lane / 2 + Half * kLanes<T> / 2)...);
  }
  (std::make_integer_sequence<int, kLanes<T>>{});
}

/// Lane i of the result is the sum of the lanes of register i. It overwrites the registers.
template <class T, int Run = kLanes<T> / 2>
[[gnu::always_inline]] inline Vector<T> sum_each(Registers<T, kLanes<T>>& rows) {
#pragma GCC unroll 16
  for (int row = 0; row < Run; ++row) {
    exchange_runs<T, Run>(rows[row], rows[row + Run], std::make_integer_sequence<int, kLanes<T>>{});
    rows[row] += rows[row + Run];
  }
  if constexpr (Run > 1) return sum_each<T, Run / 2>(rows);
  return rows[0];
}

}  // namespace catena::cpu::CATENA_ISA
