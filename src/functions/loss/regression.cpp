#include <algorithm>

#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/reduction.h"
#include "catena/functions/regression_loss.h"
#include "functions/loss/operands.h"

namespace catena {

Variable absolute_error(const Variable& x0, const Variable& x1) {
  static const auto distance = fuse("absolute_error", [](Expr a, Expr b) { return abs(a - b); });
  require_matching_floats("absolute_error", x0, x1);
  return distance(raised(x0), raised(x1));
}

Variable squared_error(const Variable& x0, const Variable& x1) {
  static const auto distance = fuse("squared_error", [](Expr a, Expr b) { return square(a - b); });
  require_matching_floats("squared_error", x0, x1);
  return distance(raised(x0), raised(x1));
}

// The terms are made and summed in float64, so none is stored and none overflows.
Variable mean_absolute_error(const Variable& x0, const Variable& x1) {
  constexpr const char* kName = "mean_absolute_error";
  const FunctionScope scope(kName);
  require_matching_floats(kName, x0, x1);
  const Variable first = raised(x0);
  const Variable second = raised(x1);
  const double share = 1 / static_cast<double>(std::max<std::int64_t>(x0.size(), 1));
  const Array total = allocate({}, float64, x0.device());
  const Program& term = program_of([](Expr a, Expr b, Expr by) { return abs(a - b) * by; });
  launch(primitive::Map{&term, 0, true}, {first.array(), second.array(), share}, {total});
  return record(kName, {&first, &second}, total.astype(first.dtype()), {.inputs = 3},
                [share](Backward& pass) {
                  static const auto slope =
                      fuse("mean_absolute_error_grad",
                           [](Expr a, Expr b, Expr g, Expr by) { return sign(a - b) * (g * by); });
                  for (const std::size_t side : {0U, 1U}) {
                    if (!pass.needs(side)) continue;
                    pass.add(side, slope(pass.input_array(side), pass.input_array(1 - side),
                                         pass.grad(), share));
                  }
                });
}

Variable huber_loss(const Variable& x, const Variable& t, double delta,
                    const HuberLossOptions& options) {
  constexpr const char* kName = "huber_loss";
  static const auto term = fuse(
      kName,
      [](Expr a, Expr b, Expr bound) {
        const Expr slope = clip(a - b, -bound, bound);
        return slope * (a - b - 0.5 * slope);
      },
      [](Expr a, Expr b, Expr bound) {
        const Expr slope = clip(a - b, -bound, bound);
        return std::array{slope, -slope, Expr(0)};
      });
  const Composite name(kName);
  require_matching_floats(kName, x, t);
  if (!(delta >= 0)) fail<ValueError>(kName, "delta must be 0 or more, not {}", delta);
  if (options.reduce == HuberReduce::no) return term(raised(x), raised(t), delta);
  if (x.ndim() < 2) {
    fail<ShapeError>(kName, "the shape {} has no second axis to sum along; use HuberReduce::no",
                     x.shape());
  }
  return as_result_of(x, sum(term(in_compute_dtype(x), in_compute_dtype(t), delta), 1));
}

}  // namespace catena
