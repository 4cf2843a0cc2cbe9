#pragma once

#include <algorithm>
#include <bit>

#include "backends/cuda/primitives.h"

namespace catena::cuda {

/// The inputs and then the outputs of a formula, as device/operands.cuh takes them.
class FormulaOperands {
 public:
  static constexpr int kAnyDtype = 10;
  static constexpr int kNumber = 11;
  static constexpr int kPacked = 16;
  static constexpr int kAdds = 32;
  static constexpr int kFolded = 64;
  static constexpr int kSkipped = 128;

  FormulaOperands(std::span<const Operand> inputs, std::span<const View* const> outputs,
                  std::uint32_t accumulate)
      : inputs_(inputs), outputs_(outputs), accumulate_(accumulate) {
    Dtype widest = bool_;
    for (std::size_t operand = 0; operand < count(); ++operand) {
      if (view(operand) != nullptr) widest = std::max(widest, view(operand)->dtype);
    }
    compute_ = compute_dtype(widest);
  }

  std::size_t count() const { return inputs_.size() + outputs_.size(); }
  std::size_t first_output() const { return inputs_.size(); }
  Dtype compute() const { return compute_; }

  /// Null for a number.
  const View* view(std::size_t operand) const {
    return operand < inputs_.size() ? inputs_[operand].view : outputs_[operand - inputs_.size()];
  }

  void add_to(LoopNest& loops) const {
    for (std::size_t operand = 0; operand < count(); ++operand) loops.add(view(operand));
  }

  /// How many elements a thread takes at a time: one access to the widest array that is as large as
  /// the launch, if the innermost loop can be cut so.
  int width(const LoopNest& loops, std::int64_t elements) const {
    std::int64_t item = 2;
    for (std::size_t operand = 0; operand < count(); ++operand) {
      const View* array = view(operand);
      if (array != nullptr && array->size == elements)
        item = std::max(item, item_size(array->dtype));
    }
    return loops.length(0) % (kPackBytes / item) == 0 ? static_cast<int>(kPackBytes / item) : 1;
  }

  /// With few operands a thread takes several turns at once, to keep enough reads in flight.
  int unroll(int width) const {
    int arrays = 0;
    for (std::size_t operand = 0; operand < count(); ++operand)
      arrays += view(operand) != nullptr ? 1 : 0;
    return arrays * width <= 8 ? 4 : arrays * width <= 24 ? 2 : 1;
  }

  /// A small launch learns unusual dtypes at run time, so that one kernel serves them all.
  int code(std::size_t operand, bool is_large) const {
    const View* array = view(operand);
    if (array == nullptr) return kNumber;
    const bool adds = operand >= inputs_.size() && has_bit(accumulate_, operand - inputs_.size());
    return (is_large || array->dtype == compute_ ? code_of(array->dtype) : kAnyDtype) |
           (adds ? kAdds : 0);
  }

  void pass(Kernel& kernel, std::size_t operand) const {
    if (const View* array = view(operand)) {
      kernel.pass(array->data, code_of(array->dtype));
      return;
    }
    const Scalar number = inputs_[operand].scalar;
    if (compute_ == float64) {
      kernel.pass(number.to_double(), 0);
    } else if (compute_ == float32) {
      kernel.pass(std::bit_cast<std::uint32_t>(static_cast<float>(number.to_double())), 0);
    } else {
      kernel.pass(number.to_int64(), 0);
    }
  }

 private:
  std::span<const Operand> inputs_;
  std::span<const View* const> outputs_;
  std::uint32_t accumulate_;
  Dtype compute_;
};

/// A Map whose `sums` is set.
void run_with_sums(Gpu& gpu, const primitive::Map& how, const Launch& work);

}  // namespace catena::cuda
