// Functions in log space. Each subtracts the maximum, and treats -inf as a mask.

#include <limits>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/activation.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "functions/activation/normalizer.h"
#include "functions/reduction/axes.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

using primitive::Fold;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool is_last_axis(const Array& x, AxisMask axes) {
  return x.ndim() != 0 && axes == 1U << (x.ndim() - 1) && x.size() != 0;
}

Array normalized(const char* function, const Array& x, AxisMask axes, bool takes_log) {
  require_floating(function, x.dtype());
  if (is_last_axis(x, axes)) {
    Array y = allocate(x.shape(), x.dtype(), x.device());
    if (try_launch(primitive::Softmax{takes_log}, {x.contiguous()}, {y})) return y;
  }
  const Program& plain = program_of(
      [](Expr v, Expr peak, Expr total) { return divide_or_zero(exp(shifted(v, peak)), total); });
  const Program& logarithm = program_of(
      [](Expr v, Expr peak, Expr total) { return Normalizer::log_share(v, peak, total); });
  const Normalizer norm(function, x, axes);
  return map(function, takes_log ? logarithm : plain, {x, norm.peak, norm.total}, x.dtype());
}

Variable softmax_over(const Variable& x, AxisMask axes) {
  return record("softmax", {&x}, normalized("softmax", x.array(), axes, false), {.outputs = 1},
                [axes](Backward& pass) {
                  static const auto times = fuse("softmax_grad", multiply_or_zero);
                  static const auto centered = fuse(
                      "softmax_grad",
                      [](Expr yg, Expr y, Expr total) { return yg - multiply_or_zero(y, total); });
                  const Variable y = pass.output();
                  const Variable yg = times(y, pass.grad());
                  pass.add(0, centered(yg, y, sum_over(yg, axes, true)));
                });
}

}  // namespace

Normalizer::Normalizer(const char* function, const Array& x, AxisMask axes)
    : total(allocate(reduced_shape(x.shape(), axes, true), compute_dtype(x.dtype()), x.device())) {
  if (is_last_axis(x, axes) && x.is_contiguous()) {
    peak = empty_like(total);
    if (try_launch(primitive::Softmax{.log = true, .only_totals = true}, {x}, {peak, total}))
      return;
  }
  peak = x.size() == 0 ? full(total.shape(), -kInfinity, total.dtype(), x.device())
                       : reduce(function, Fold::max, x, axes, true, total.dtype());
  total = empty_like(peak);
  const Program& terms = program_of([](Expr v, Expr top) { return exp(shifted(v, top)); });
  launch(primitive::Map{&terms, 0, true}, {x, peak}, {total});
}

Variable softmax(const Variable& x, Axis axis) {
  const FunctionScope scope("softmax");
  if (is_lowered(x.dtype())) return softmax(raised(x), axis);
  return softmax_over(x, 1U << checked_axis("softmax", axis, x.ndim()));
}

Variable log_softmax(const Variable& x, Axis axis) {
  const FunctionScope scope("log_softmax");
  if (is_lowered(x.dtype())) return log_softmax(raised(x), axis);
  const AxisMask axes = 1U << checked_axis("log_softmax", axis, x.ndim());
  return record("log_softmax", {&x}, normalized("log_softmax", x.array(), axes, true),
                {.outputs = 1}, [axes](Backward& pass) {
                  static const auto centered =
                      fuse("log_softmax_grad", [](Expr g, Expr y, Expr total) {
                        return g - multiply_or_zero(exp(y), total);
                      });
                  // The total may not fit a half type.
                  const Dtype dtype = pass.grad().dtype();
                  const Variable g = cast(pass.grad(), compute_dtype(dtype));
                  const Variable y = cast(pass.output(), g.dtype());
                  pass.add(0, cast(centered(g, y, sum_over(g, axes, true)), dtype));
                });
}

Variable logsumexp(const Variable& x, const Axes& axis, const ReduceOptions& options) {
  const FunctionScope scope("logsumexp");
  if (is_lowered(x.dtype())) return logsumexp(raised(x), axis, options);
  require_floating("logsumexp", x.dtype());
  const AxisMask axes = checked_axes("logsumexp", axis, x.ndim());
  const Normalizer norm("logsumexp", x.array(), axes);
  const Program& combined = program_of([](Expr peak, Expr total) { return peak + log(total); });
  Array y = map("logsumexp", combined, {norm.peak, norm.total}, x.dtype())
                .reshape(reduced_shape(x.shape(), axes, options.keepdims));
  return record("logsumexp", {&x}, std::move(y), {.inputs = 1}, [axes](Backward& pass) {
    static const auto times = fuse("logsumexp_grad", multiply_or_zero);
    const Variable input = pass.input(0);
    pass.add(0, times(softmax_over(input, axes), expanded(pass.grad(), axes, input.shape())));
  });
}

}  // namespace catena
