#pragma once

#include <cstdint>
#include <span>

#include "kernels/program.h"

// The interpreter of prepared Maps. Every slot is a whole tile, and cheap operations need no call.
// T is float or double.
namespace catena::cpu::CATENA_ISA {

/// Each slot is one register.
template <class T>
void run_on_register(std::span<const Instruction> code, T* const* slots);

/// Each slot is `count` elements, and nothing past them is touched.
template <class T>
void run_on_tile(std::span<const Instruction> code, T* const* slots, std::int64_t count);

}  // namespace catena::cpu::CATENA_ISA
