// Reductions: Reduce, ArgReduce, and the sums of a Map.

#include <cstdlib>

#include "backends/cuda/primitives/operands.h"

namespace catena::cuda {
namespace {

// The kinds of device/fold.cuh go on from those of primitive::Fold.
constexpr int kArgmax = 5;
constexpr int kArgmin = 6;
constexpr std::int64_t kLargestTotalBytes = 16;

/// The shape with 1 on the axes that are, or are not, in the mask.
Shape only_axes(Shape shape, unsigned mask, bool in_mask) {
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    if (has_bit(mask, axis) != in_mask) shape[axis] = 1;
  }
  return shape;
}

/// The axes of the shape along which an output would be broadcast.
unsigned folded_axes(const View& output, const Shape& shape) {
  unsigned mask = 0;
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    const int own = axis - (shape.ndim() - output.shape.ndim());
    if (shape[axis] != 1 && (own < 0 || output.shape[own] == 1)) mask |= 1U << axis;
  }
  return mask;
}

struct FoldRequest {
  const Program* program;
  const FormulaOperands& operands;
  int kind;
  const Shape& shape;
  unsigned axes;
  /// Bit i: output i gets totals, or is left alone.
  std::uint32_t folded;
  std::uint32_t skipped = 0;
};

class FoldLaunch {
 public:
  FoldLaunch(Gpu& gpu, const FoldRequest& request)
      : gpu_(gpu),
        request_(request),
        operands_(request.operands),
        kept_shape_(only_axes(request.shape, request.axes, false)),
        folded_shape_(only_axes(request.shape, request.axes, true)),
        kept_(kept_shape_),
        folded_(folded_shape_),
        kept_count_(kept_.iterations(0)),
        folded_count_(folded_.iterations(0)),
        is_large_(gpu.occupancy.is_large(kept_count_ * folded_count_)) {
    operands_.add_to(kept_);
    operands_.add_to(folded_);
    std::size_t lead = 0;
    while (lead + 1 < operands_.count() && !(kept_.spans(lead) && folded_.spans(lead))) ++lead;
    for (LoopNest* loops : {&kept_, &folded_}) {
      loops->follow(lead);
      loops->finish();
    }
    along_memory_ = kept_count_ == 1 || (folded_count_ > 1 && std::abs(folded_.step(lead, 0)) <=
                                                                  std::abs(kept_.step(lead, 0)));
    width_ = is_large_ ? operands_.width(innermost(), kept_count_ * folded_count_) : 1;
  }

  void run() const {
    if (kept_count_ == 0) return;
    const std::int64_t rows = along_memory_ ? kept_count_ : kept_count_ / width_;
    const std::int64_t terms_per_step = along_memory_ ? width_ : 1;
    const std::int64_t steps = folded_count_ / terms_per_step;
    const Team team = gpu_.occupancy.team_for(rows, steps, along_memory_);
    const std::int64_t parts = gpu_.occupancy.parts_for(rows, steps, team);
    const std::int64_t part_length =
        round_up(divide_up(steps, parts), team.size()) * terms_per_step;
    const std::int64_t outputs = operands_.count() - operands_.first_output();
    const Scratch partials(gpu_.allocator,
                           parts == 1 ? 0 : outputs * parts * kept_count_ * kLargestTotalBytes);

    const int kept_rank = gpu_.occupancy.rank_for(kept_, kept_count_ * folded_count_);
    const int folded_rank = gpu_.occupancy.rank_for(folded_, kept_count_ * folded_count_);
    Kernel kernel("fold", "FoldMap",
                  {code_of(operands_.compute()), request_.kind, kept_rank, folded_rank, width_,
                   width_ > 1 && !along_memory_, is_large_ ? operands_.unroll(width_) : 1},
                  request_.program);
    for (std::size_t operand = 0; operand < operands_.count(); ++operand) {
      kernel.add_constant(code(operand));
      operands_.pass(kernel, operand);
    }
    kernel.pass(Nest{kept_, kept_rank}, Nest{folded_, folded_rank}, kept_count_, folded_count_,
                part_length, team, partials.data());
    gpu_.kernels.launch(kernel, team.blocks(rows), parts);
    if (parts > 1) finish(partials.data(), parts);
  }

 private:
  const LoopNest& innermost() const { return along_memory_ ? folded_ : kept_; }

  bool is_among(std::uint32_t outputs, std::size_t operand) const {
    return operand >= operands_.first_output() &&
           has_bit(outputs, operand - operands_.first_output());
  }

  int code(std::size_t operand) const {
    const int plain = operands_.code(operand, is_large_);
    if (is_among(request_.folded, operand)) return plain | FormulaOperands::kFolded;
    if (is_among(request_.skipped, operand)) return FormulaOperands::kSkipped;
    const View* view = operands_.view(operand);
    const bool packs = view != nullptr && is_packed(*view, innermost(), operand, width_) &&
                       steps_in_packs(along_memory_ ? kept_ : folded_, operand, 0, width_);
    return plain | (packs ? FormulaOperands::kPacked : 0);
  }

  void finish(const std::byte* partials, std::int64_t parts) const {
    const Team team = gpu_.occupancy.team_for(kept_count_, parts, true);
    for (std::size_t operand = operands_.first_output(); operand < operands_.count(); ++operand) {
      if (!is_among(request_.folded, operand)) continue;
      Kernel kernel("fold", "FinishFold",
                    {code_of(operands_.compute()), request_.kind, code(operand)});
      operands_.pass(kernel, operand);
      kernel.pass(partials, (operand - operands_.first_output()) * parts, parts, kept_count_,
                  folded_count_, team);
      gpu_.kernels.launch(kernel, team.blocks(kept_count_));
    }
  }

  Gpu& gpu_;
  const FoldRequest& request_;
  const FormulaOperands& operands_;
  Shape kept_shape_;
  Shape folded_shape_;
  LoopNest kept_;
  LoopNest folded_;
  std::int64_t kept_count_;
  std::int64_t folded_count_;
  bool is_large_;
  /// Whether the innermost loop is a folded one.
  bool along_memory_;
  int width_;
};

}  // namespace

// One launch serves the outputs that are summed over the same axes. Whole outputs may overwrite
// inputs, so only the last launch writes them.
void run_with_sums(Gpu& gpu, const primitive::Map& how, const Launch& work) {
  const FormulaOperands operands(work.inputs, work.outputs, how.accumulate);
  Shape shape = work.output().shape;
  for (std::size_t operand = 0; operand < operands.count(); ++operand) {
    const View* view = operands.view(operand);
    if (view != nullptr && view->shape != shape)
      shape = broadcast_shapes("map", shape, view->shape);
  }
  const auto summed_over = [&](unsigned axes) {
    std::uint32_t outputs = 0;
    for (std::size_t output = 0; output < work.outputs.size(); ++output) {
      if (folded_axes(work.output(output), shape) == axes) outputs |= 1U << output;
    }
    return outputs;
  };
  const auto all = static_cast<std::uint32_t>((std::uint64_t{1} << work.outputs.size()) - 1);
  const std::uint32_t whole = summed_over(0);
  std::uint32_t left = all & ~whole;
  do {
    const unsigned axes = left == 0 ? 0 : folded_axes(work.output(std::countr_zero(left)), shape);
    const std::uint32_t folded = summed_over(axes) & left;
    left &= ~folded;
    const std::uint32_t written = left == 0 ? folded | whole : folded;
    FoldLaunch(gpu, {how.program, operands, static_cast<int>(primitive::Fold::sum), shape, axes,
                     folded, all & ~written})
        .run();
  } while (left != 0);
}

void run(Gpu& gpu, const primitive::Reduce& how, const Launch& work) {
  const View& x = work.first_array();
  const View& out = work.output();
  if (out.size == 0) return;
  const unsigned axes = folded_axes(out, x.shape);
  const Program* program = how.program != nullptr ? how.program : &identity_program();
  if (axes == 0) return run(gpu, primitive::Map{program}, work);
  FoldLaunch(
      gpu, {program, {work.inputs, work.outputs, 0}, static_cast<int>(how.fold), x.shape, axes, 1})
      .run();
}

void run(Gpu& gpu, const primitive::ArgReduce& how, const Launch& work) {
  const View& x = work.input(0);
  const unsigned axes = 1U << how.axis;
  const View out =
      make_view(work.output().data, work.output().dtype, only_axes(x.shape, axes, false));
  const View* output = &out;
  FoldLaunch(gpu, {&identity_program(),
                   {work.inputs, {&output, 1}, 0},
                   how.largest ? kArgmax : kArgmin,
                   x.shape,
                   axes,
                   1})
      .run();
}

}  // namespace catena::cuda
