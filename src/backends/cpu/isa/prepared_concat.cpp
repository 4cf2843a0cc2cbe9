// Joins of small arrays of floats, with the way of each part chosen once.

#include <algorithm>
#include <vector>

#include "backends/cpu/isa/kernels.h"
#include "backends/cpu/isa/lines.h"
#include "backends/cpu/isa/transpose.h"
#include "backends/cpu/parallel.h"
#include "kernels/loop_nest.h"

namespace catena::cpu::CATENA_ISA {
namespace {

class PreparedConcat final : public Routine {
 public:
  /// Steps are in elements. The output's columns have no gaps.
  struct Part {
    std::int64_t offset, rows, columns, from_row_step, from_column_step, to_row_step;
  };

  explicit PreparedConcat(std::vector<Part> parts) : parts_(std::move(parts)) {}

  void run(std::byte* const* arrays) const override {
    auto* const out = reinterpret_cast<float*>(arrays[parts_.size()]);
    for (const auto& [offset, rows, columns, from_row_step, from_column_step, to_row_step] :
         parts_) {
      const auto* from = reinterpret_cast<const float*>(*arrays++);
      float* to = out + offset;
      for (std::int64_t row = 0; row < rows; ++row, from += from_row_step, to += to_row_step) {
        if (from_column_step == 1 && columns > 1) {
          copy_elements(to, from, columns);
        } else {
          for (std::int64_t i = 0; i < columns; ++i) to[i] = from[i * from_column_step];
        }
      }
    }
  }

 private:
  std::vector<Part> parts_;
};

/// Four contiguous parts on a new last axis, as the gradient of an LSTM's gates is made.
class PreparedInterleaving final : public Routine {
 public:
  explicit PreparedInterleaving(std::int64_t count) : count_(count) {}

  void run(std::byte* const* arrays) const override {
    constexpr int kWidth = kLanes<float>;
    const auto part = [&](int index) { return reinterpret_cast<float*>(arrays[index]); };
    std::int64_t i = 0;
    for (; i + kWidth <= count_; i += kWidth) {
      const auto write_half = [&]<int Half>() {
        const Vector<float> outer = zipped<float, Half>(load(part(0) + i), load(part(2) + i));
        const Vector<float> inner = zipped<float, Half>(load(part(1) + i), load(part(3) + i));
        store(part(4) + 4 * i + 2 * Half * kWidth, zipped<float, 0>(outer, inner));
        store(part(4) + 4 * i + (2 * Half + 1) * kWidth, zipped<float, 1>(outer, inner));
      };
      write_half.operator()<0>();
      write_half.operator()<1>();
    }
    for (i *= 4; i < 4 * count_; ++i) part(4)[i] = part(static_cast<int>(i % 4))[i / 4];
  }

 private:
  std::int64_t count_;
};

}  // namespace

std::unique_ptr<Routine> prepare(const primitive::Concat& concat, const Launch& work,
                                 bool may_use_threads) {
  const View& out = work.output();
  if (out.dtype != float32 || out.size == 0 || (may_use_threads && out.size >= 16 * kWorkPerThread))
    return nullptr;
  const Lines lines(out.shape, concat.axis);
  const auto is_column = [&](const Operand& input) {
    return input.view->contiguous && input.view->size == lines.outer;
  };
  if (work.inputs.size() == 4 && std::ranges::all_of(work.inputs, is_column))
    return std::make_unique<PreparedInterleaving>(lines.outer);

  std::vector<PreparedConcat::Part> parts;
  std::int64_t offset = 0;
  for (const Operand& input : work.inputs) {
    const View& from = *input.view;
    const View to = make_view(nullptr, out.dtype, from.shape, out.strides);
    LoopNest loops(from.shape);
    loops.add(&from);
    loops.add(&to);
    loops.finish();
    if (from.size == 0 || loops.depth() > (loops.step(1, 0) == 1 ? 2 : 1)) return nullptr;
    if (loops.step(1, 0) == 1) {
      parts.push_back({offset, loops.length(1), loops.length(0), loops.step(0, 1), loops.step(0, 0),
                       loops.step(1, 1)});
    } else {
      parts.push_back({offset, loops.length(0), 1, loops.step(0, 0), 0, loops.step(1, 0)});
    }
    offset += from.shape[concat.axis] * lines.inner;
  }
  return std::make_unique<PreparedConcat>(std::move(parts));
}

}  // namespace catena::cpu::CATENA_ISA
