#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "backends/cpu/isa/simd.h"
#include "backends/cpu/machine_code.h"
#include "kernels/launch.h"
#include "kernels/program.h"

// A program runs a tile at a time, one precompiled kernel an instruction, so that its
// intermediate values stay in the first-level cache. T is float, double or int64.
namespace catena::cpu::CATENA_ISA {

template <class T>
inline constexpr std::int64_t kTile = 2048 / sizeof(T);

/// Where a value of the program is, for the current tile.
template <class T>
struct Slot {
  T* data;
  /// From one register to the next: `kLanes`, or 0 for a value that is the same everywhere.
  std::int64_t step;

  /// Needs room for one register at `buffer`.
  static Slot uniform(T* buffer, T value) {
    store(buffer, splat(value));
    return {buffer, 0};
  }
};

template <class T>
using Kernel = void (*)(T* out, const Slot<T>& a, const Slot<T>& b, const Slot<T>& c,
                        std::int64_t count);

template <class T>
struct KernelTable {
  static const std::array<Kernel<T>, kOperationCount> kKernels;
};

extern template struct KernelTable<float>;
extern template struct KernelTable<double>;
extern template struct KernelTable<std::int64_t>;

template <class T>
Kernel<T> kernel_of(Op op) {
  return KernelTable<T>::kKernels[static_cast<std::size_t>(op)];
}

template <class T>
[[gnu::always_inline]] inline void execute(const Instruction& instruction, const Slot<T>* slots,
                                           std::int64_t count) {
  const auto [a, b, c] = instruction.operands;
  kernel_of<T>(instruction.op)(slots[instruction.result].data, slots[a], slots[b], slots[c], count);
}

template <class T>
[[gnu::always_inline]] inline void interpret(const Schedule& plan, const Slot<T>* slots,
                                             std::int64_t count) {
  for (const Instruction& instruction : plan.code) execute(instruction, slots, count);
}

/// Runs a program on the same slots as `interpret`, as machine code. It pays for a long launch.
class CompiledTiles {
 public:
  CompiledTiles(const Program& program, bool streams) : program_(program), streams_(streams) {}

  /// Returns false if it has no code for them, or the count is not of whole registers.
  template <class T>
  bool try_run(const Slot<T>* slots, std::int64_t count) {
    if constexpr (std::is_same_v<T, float>) {
      const Schedule& plan = program_.schedule();
      const std::size_t used = plan.first_output_slot + plan.outputs.size();
      if (plan.code.size() < 2 || used > kMostSlots || count == 0 || count % kLanes<T> != 0)
        return false;
      std::array<float*, kMostSlots> addresses;
      std::uint64_t uniform = 0;
      for (std::size_t slot = 0; slot < used; ++slot) {
        addresses[slot] = slots[slot].data;
        uniform |= static_cast<std::uint64_t>(slots[slot].step == 0) << slot;
      }
      if (std::exchange(uniform_, uniform) != uniform)
        code_ = machine_code_for(program_, {kVectorBytes, uniform, streams_});
      if (code_ != nullptr) code_(addresses.data(), count);
    }
    return code_ != nullptr;
  }

 private:
  static constexpr std::size_t kMostSlots = 64;

  const Program& program_;
  bool streams_;
  /// No output is uniform, so this is nothing that was asked for yet.
  std::uint64_t uniform_ = ~std::uint64_t{0};
  MachineCode code_ = nullptr;
};

/// From this many elements on, a launch repays the search for its machine code.
inline constexpr std::int64_t kLeastCompiled = 8192;

template <class T>
T scalar_as(Scalar number) {
  if constexpr (std::is_integral_v<T>) {
    return number.to_int64();
  } else {
    return static_cast<T>(number.to_double());
  }
}

/// Whether writing an output at once would destroy an input that the program has yet to read.
inline bool overwrites_live_input(const Schedule& plan, const Launch& work, std::size_t output) {
  for (std::uint64_t live = plan.outputs[output].live_inputs; live != 0; live &= live - 1) {
    const View* input = work.inputs[std::countr_zero(live)].view;
    if (input != nullptr && input->data == work.output(output).data) return true;
  }
  return false;
}

}  // namespace catena::cpu::CATENA_ISA
