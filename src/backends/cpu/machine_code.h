#pragma once

#include <cstdint>

#include "kernels/program.h"

// A program of plain float arithmetic as one loop of machine code, whose intermediate values stay
// in registers. It gives the interpreter's bits.
namespace catena::cpu {

/// Takes the address of each slot up to the last output, and a positive number of whole registers'
/// worth of elements. All outputs of an element are stored after all its inputs are read.
using MachineCode = void (*)(float* const* slots, std::int64_t count);

struct MachineCodeKind {
  /// 32 for AVX2, or 64 for AVX-512.
  int vector_bytes;
  /// Bit i: slot i is one register's worth, the same for all elements.
  std::uint64_t uniform_slots;
  /// Whether the arrays are too long for the cache.
  bool streams;

  auto operator<=>(const MachineCodeKind&) const = default;  // NOLINT(*-nullptr)
};

/// Made once, and kept. Null where the interpreter must do it: for exp and its kin, for a program
/// that needs too many registers, and on a system that forbids new code.
MachineCode machine_code_for(const Program& program, const MachineCodeKind& kind);

}  // namespace catena::cpu
