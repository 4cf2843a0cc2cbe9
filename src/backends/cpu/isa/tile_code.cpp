#include "backends/cpu/isa/tile_code.h"

#include "backends/cpu/isa/interpreter.h"
#include "backends/cpu/isa/operation_rows.h"

namespace catena::cpu::CATENA_ISA {
namespace {

template <class T, class Row>
[[gnu::always_inline]] inline void apply_to_tile(T* out, const T* a, const T* b, const T* c,
                                                 std::int64_t count, const Lanes<T>& rest) {
  constexpr std::int64_t kStep = kLanes<T>;
  const auto apply_at = [&](std::int64_t i) __attribute__((always_inline)) {
    store(out + i, Row::apply(load(a + i), load(b + i), load(c + i)));
  };
  std::int64_t i = 0;
  for (; i + 4 * kStep <= count; i += 4 * kStep) {
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) apply_at(i + k * kStep);
  }
#pragma GCC unroll 1
  for (; i + kStep <= count; i += kStep) apply_at(i);
  if (i != count)
    rest.store(out + i, Row::apply(rest.load(a + i), rest.load(b + i), rest.load(c + i)));
}

}  // namespace

template <class T>
void run_on_register(std::span<const Instruction> code, T* const* slots) {
  for (const auto& [op, result, operands] : code) {
    const auto at = [&, &own = operands ](int k) __attribute__((always_inline)) {
      return load(slots[own[k]]);
    };
    switch (op) {
#define CATENA_ROW(name, count, for_integers, value) \
  case Op::name: store(slots[result], row::name::apply(at(0), at(1), at(2))); break;
      CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
      default: __builtin_unreachable();
    }
  }
}

template <class T>
void run_on_tile(std::span<const Instruction> code, T* const* slots, std::int64_t count) {
  const Lanes<T> rest(count % kLanes<T>);
  for (const auto& [op, result, operands] : code) {
    T* const out = slots[result];
    T* const a = slots[operands[0]];
    T* const b = slots[operands[1]];
    T* const c = slots[operands[2]];
    switch (op) {
#define CATENA_ROW(name, operand_count, for_integers, value)                              \
  case Op::name:                                                                          \
    if constexpr (cost_of(Op::name) == 1) {                                               \
      apply_to_tile<T, row::name>(out, a, b, c, count, rest);                             \
    } else {                                                                              \
      kernel_of<T>(Op::name)(out, {a, kLanes<T>}, {b, kLanes<T>}, {c, kLanes<T>}, count); \
    }                                                                                     \
    break;
      CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
      default: __builtin_unreachable();
    }
  }
}

template void run_on_register(std::span<const Instruction>, float* const*);
template void run_on_register(std::span<const Instruction>, double* const*);
template void run_on_tile(std::span<const Instruction>, float* const*, std::int64_t);
template void run_on_tile(std::span<const Instruction>, double* const*, std::int64_t);

}  // namespace catena::cpu::CATENA_ISA
