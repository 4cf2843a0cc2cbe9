// Joining and cutting along an axis. Each is the other's adjoint.

#include "functions/manipulation/joining.h"

#include <algorithm>

#include "array/routines.h"
#include "autograd/precision.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

using Lengths = SmallVector<std::int64_t, 6>;
using Parts = SmallVector<const Variable*, 8>;

/// How an array is cut along an axis. Flat parts have length 1 there, and go without that axis.
struct Cuts {
  int axis = 0;
  bool is_flat = false;
  Lengths lengths;

  void copy(const Cuts& other) {
    axis = other.axis;
    is_flat = other.is_flat;
    for (const std::int64_t length : other.lengths) lengths.emplace_back(length);
  }
};

Variable join_parts(const char* function, InputList parts, int axis, bool is_flat);
void cut(const char* function, const Variable& x, const Cuts& cuts, std::span<Variable> parts);

class JoinNode final : public Node {
 public:
  explicit JoinNode(const char* name) : name_(name) {}
  std::string label() const override { return name_; }

  void backward(Backward& pass) override {
    SmallVector<Variable, 8> gradients(inputs.size());
    cut(cuts.is_flat ? "separate" : "split_axis", pass.grad(), cuts, gradients);
    for (std::size_t input = 0; input < gradients.size(); ++input) {
      if (pass.needs(input)) pass.add(input, std::move(gradients[input]));
    }
  }

  Cuts cuts;

 private:
  const char* name_;
};

class CutNode final : public Node {
 public:
  CutNode(const char* name, const Cuts& cuts) : name_(name) { cuts_.copy(cuts); }
  std::string label() const override { return name_; }

  void backward(Backward& pass) override {
    std::size_t used = 0;
    while (!pass.grad(used).defined()) ++used;
    SmallVector<Variable, 8> fillers(output_count);
    Parts parts;
    Array zero;
    for (std::size_t output = 0; output < output_count; ++output) {
      if (pass.grad(output).defined()) {
        parts.emplace_back(&pass.grad(output));
        continue;
      }
      if (!zero.defined()) zero = zeros({}, pass.grad(used).dtype(), pass.grad(used).device());
      Shape shape = pass.grad(used).shape();
      if (!cuts_.is_flat) shape[cuts_.axis] = cuts_.lengths[output];
      parts.emplace_back(&(fillers[output] = broadcast_to(zero, shape)));
    }
    pass.add(0, join_parts(cuts_.is_flat ? "stack" : "concat", parts, cuts_.axis, cuts_.is_flat));
  }

 private:
  const char* name_;
  Cuts cuts_;
};

Variable join_parts(const char* function, InputList parts, int axis, bool is_flat) {
  SmallVector<Array, 8> expanded;
  SmallVector<Operand, 8> operands;
  for (const Variable* part : parts) {
    if (is_flat) require_same_shape(function, parts[0]->shape(), part->shape());
    operands.emplace_back(
        view_of(is_flat ? expanded.emplace_back(expand_dims(part->array(), axis)) : part->array()));
  }
  Variable y = join(function, operands, axis);
  if (is_forward_checked()) check_forward(function, parts, {&y, 1});
  if (!is_recorded(parts)) return y;
  auto node = std::make_unique<JoinNode>(function);
  node->cuts.axis = axis;
  node->cuts.is_flat = is_flat;
  for (const Operand& part : operands) node->cuts.lengths.emplace_back(part.view->shape[axis]);
  connect(std::move(node), parts, {&y, 1});
  return y;
}

void cut(const char* function, const Variable& x, const Cuts& cuts, std::span<Variable> parts) {
  Shape shape = x.shape();
  Strides strides = x.array().strides();
  const std::int64_t step = strides[cuts.axis];
  if (cuts.is_flat) {
    shape.erase(cuts.axis);
    strides.erase(cuts.axis);
  }
  std::int64_t start = 0;
  for (std::size_t index = 0; index < parts.size(); start += cuts.lengths[index++]) {
    if (!cuts.is_flat) shape[cuts.axis] = cuts.lengths[index];
    parts[index] = restride(x.array(), shape, strides, start * step);
  }
  const std::array input{&x};
  const FunctionScope scope(function);
  if (is_recorded(input)) connect(std::make_unique<CutNode>(function, cuts), input, parts);
}

Variables cut(const char* function, const Variable& x, const Cuts& cuts) {
  Variables parts(cuts.lengths.size());
  cut(function, x, cuts, parts);
  return parts;
}

/// Cuts into so many parts of one length.
Variables cut_evenly(const char* function, const Variable& x, Cuts& cuts, std::int64_t count,
                     std::int64_t length) {
  if (count > INT32_MAX) fail<OutOfMemoryError>(function, "cannot hold {} parts", count);
  cuts.lengths.resize(count);
  std::ranges::fill(cuts.lengths, length);
  return cut(function, x, cuts);
}

Variable join_list(const char* function, const Variables& xs, Axis axis, bool is_flat) {
  const FunctionScope scope(function);
  if (xs.empty()) fail<ValueError>(function, "needs at least one variable");
  const auto is_half = [](const Variable& x) { return is_lowered(x.dtype()); };
  if (is_mixed_precision() && std::ranges::any_of(xs, is_half) &&
      !std::ranges::all_of(xs, is_half)) {
    Variables wide;
    for (const Variable& x : xs) wide.push_back(raised(x));
    return join_list(function, wide, axis, is_flat);
  }
  Parts parts;
  for (const Variable& x : xs) parts.emplace_back(&x);
  return join_parts(function, parts, checked_axis(function, axis, xs[0].ndim() + (is_flat ? 1 : 0)),
                    is_flat);
}

}  // namespace

Variable joined(const char* function, InputList parts, int axis) {
  return join_parts(function, parts, axis, false);
}

Variable concat(const Variables& xs, Axis axis) { return join_list("concat", xs, axis, false); }

Variable stack(const Variables& xs, Axis axis) { return join_list("stack", xs, axis, true); }

Variables split_axis(const Variable& x, std::int64_t sections, Axis axis) {
  Cuts cuts;
  cuts.axis = checked_axis("split_axis", axis, x.ndim());
  const std::int64_t length = x.shape()[cuts.axis];
  if (sections <= 0 || length % sections != 0) {
    fail<ShapeError>("split_axis", "cannot cut axis {} of {} into {} equal parts", cuts.axis,
                     x.shape(), sections);
  }
  return cut_evenly("split_axis", x, cuts, sections, length / sections);
}

Variables split_axis(const Variable& x, const std::vector<std::int64_t>& positions, Axis axis) {
  Cuts cuts;
  cuts.axis = checked_axis("split_axis", axis, x.ndim());
  const std::int64_t length = x.shape()[cuts.axis];
  std::int64_t start = 0;
  for (const std::int64_t position : positions) {
    // As in a slice, a position may count from the end or lie past it.
    const auto end =
        std::clamp<std::int64_t>(position < 0 ? position + length : position, 0, length);
    if (end < start) {
      fail<ValueError>("split_axis", "positions must not decrease, but {} follows {}", position,
                       start);
    }
    cuts.lengths.emplace_back(end - std::exchange(start, end));
  }
  cuts.lengths.emplace_back(length - start);
  return cut("split_axis", x, cuts);
}

Variables separate(const Variable& x, Axis axis) {
  Cuts cuts;
  cuts.axis = checked_axis("separate", axis, x.ndim());
  cuts.is_flat = true;
  return cut_evenly("separate", x, cuts, x.shape()[cuts.axis], 1);
}

}  // namespace catena
