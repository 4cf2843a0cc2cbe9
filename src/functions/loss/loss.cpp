#include "catena/functions/loss.h"

#include <algorithm>
#include <cmath>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/loss/labels.h"
#include "functions/loss/mean_of_terms.h"

namespace catena {
namespace {

/// The plain total may overflow, and terms that are divided first may vanish, so it takes both.
/// That is faster than computing in float64.
Array mean_square_of_difference(const Array& x0, const Array& x1) {
  const double count = static_cast<double>(std::max<std::int64_t>(x0.size(), 1));
  const Array plain = allocate({}, compute_dtype(x0.dtype()), x0.device());
  const Array scaled = empty_like(plain);
  const Program& terms = program_of([](Expr a, Expr b, Expr share) {
    return std::array{square(a - b), (a - b) * share * (a - b)};
  });
  launch(primitive::Map{&terms, 0, true}, {x0, x1, 1 / count}, {plain, scaled});
  const Program& mean = program_of(
      [](Expr total, Expr other, Expr n) { return where(total < INFINITY, total / n, other); });
  return map("mean_squared_error", mean, {plain, scaled, count}, x0.dtype());
}

}  // namespace

Variable sigmoid_cross_entropy(const Variable& x, const Variable& t,
                               const SigmoidCrossEntropyOptions& options) {
  constexpr const char* kName = "sigmoid_cross_entropy";
  static const auto term = fuse(kName, [](Expr score, Expr label, Expr counts, Expr count) {
    const Expr used = where(counts, score, 0);  // an ignored NaN must not reach the gradient
    return where(counts, softplus(where(label, -used, used)) / count, 0);
  });
  const Composite name(kName);
  require_floating(kName, x.dtype());
  require_integer(kName, "labels", t.dtype());
  require_same_shape(kName, x.shape(), t.shape());
  require_same_device(kName, x.device(), t.device());
  const Dtype dtype = compute_dtype(x.dtype());
  const Array counts = t.array() != -1;
  return total_of_terms(term(cast(x, dtype), binary_labels(kName, t.array(), counts), counts,
                             divisor_of_terms(counts, options.normalize, options.reduce, dtype)),
                        options.reduce, x.dtype());
}

Variable mean_squared_error(const Variable& x0, const Variable& x1) {
  constexpr const char* kName = "mean_squared_error";
  const FunctionScope scope(kName);
  if (is_lowered(x0.dtype()) || is_lowered(x1.dtype())) {
    return mean_squared_error(raised(x0), raised(x1));
  }
  require_floating(kName, x0.dtype());
  require_same_device(kName, x0.device(), x1.device());
  require_same_dtype(kName, x0.dtype(), x1.dtype());
  require_same_shape(kName, x0.shape(), x1.shape());
  return record(kName, {&x0, &x1}, mean_square_of_difference(x0.array(), x1.array()), {.inputs = 3},
                [](Backward& pass) {
                  static const auto slope =
                      fuse("mean_squared_error_grad",
                           [](Expr a, Expr b, Expr g, Expr by) { return (a - b) * by * g; });
                  const Variable first = pass.input(0);
                  Variable gradient =
                      slope(first, pass.input(1), pass.grad(),
                            2 / static_cast<double>(std::max<std::int64_t>(first.size(), 1)));
                  if (pass.needs(1)) pass.add(1, -gradient);
                  if (pass.needs(0)) pass.add(0, std::move(gradient));
                });
}

}  // namespace catena
