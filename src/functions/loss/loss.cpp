#include "catena/functions/loss.h"

#include <algorithm>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "functions/loss/labels.h"
#include "functions/manipulation/selecting.h"
#include "kernels/tracer.h"

// Losses of half types are computed in float32. Each term is divided before the terms are summed,
// so that a total cannot overflow where the mean fits.
namespace catena {
namespace {

/// What each term is divided by, as a 0-d array: at least 1.
Array divisor(const Array& counts, bool normalize, Reduce reduction, Dtype dtype) {
  if (reduction == Reduce::no) return ones({}, dtype, counts.device());
  if (!normalize) {
    return full({}, counts.ndim() == 0 ? 1 : std::max<std::int64_t>(counts.shape()[0], 1), dtype,
                counts.device());
  }
  return maximum(
      reduce("count", primitive::Fold::sum, counts, (1U << counts.ndim()) - 1, false, dtype), 1);
}

Variable finish(const Variable& terms, Reduce reduction, Dtype dtype) {
  return cast(reduction == Reduce::no ? terms : sum(terms), raised(dtype));
}

constexpr const char* kSoftmaxName = "softmax_cross_entropy";

Variable hard_target_terms(const Variable& log_p, const Array& t,
                           const SoftmaxCrossEntropyOptions& options) {
  static const auto term =
      fuse(kSoftmaxName, [](Expr picked, Expr counts, Expr weight, Expr count) {
        return where(counts, -multiply_or_zero(picked, weight) / count, 0);
      });
  const Array counts = t != options.ignore_label;
  const Array labels = where(counts, t, 0);
  Selection selection = select_along_axis(kSoftmaxName, log_p.shape(), expand_dims(labels, 1), 1);
  selection.indexing.wraps = false;
  const Variable picked = squeeze(selected(kSoftmaxName, log_p, std::move(selection)), 1);
  const Array count = divisor(counts, options.normalize, options.reduce, log_p.dtype());
  if (!options.class_weight.defined()) return term(picked, counts, 1, count);
  const Array weights = options.class_weight.astype(log_p.dtype());
  return term(picked, counts, look_up(kSoftmaxName, weights, labels), count);
}

Variable soft_target_terms(const Variable& log_p, const Variable& t,
                           const SoftmaxCrossEntropyOptions& options) {
  static const auto entropy =
      fuse(kSoftmaxName, [](Expr log_q, Expr p) { return -multiply_or_zero(p, log_q); });
  static const auto divergence = fuse(kSoftmaxName, [](Expr log_q, Expr p) {
    // Chainer's guard against log(0), which a certain target does not need.
    const Expr guarded = where(p < 1, p + 1e-7, p);
    return p * log(guarded) - multiply_or_zero(p, log_q);
  });
  const bool is_entropy = options.soft_target_loss == SoftTargetLoss::cross_entropy;
  const Variable wide = cast(t, log_p.dtype());
  Variable terms = sum(is_entropy ? entropy(log_p, wide) : divergence(log_p, wide), 1);
  if (options.reduce == Reduce::no) return terms;
  return terms / std::max<std::int64_t>(options.normalize ? terms.size() : terms.shape()[0], 1);
}

}  // namespace

Variable softmax_cross_entropy(const Variable& x, const Variable& t,
                               const SoftmaxCrossEntropyOptions& options) {
  const Composite name(kSoftmaxName);
  const bool is_soft = is_floating(t.dtype()) && x.ndim() >= 2 && t.shape() == x.shape();
  if (is_soft) {
    require_mixable(kSoftmaxName, x.dtype(), t.dtype());
  } else {
    check_class_labels(kSoftmaxName, x, t);
  }
  const Array& weights = options.class_weight;
  if (weights.defined() && is_soft) {
    fail<ValueError>(kSoftmaxName, "class_weight needs integer labels, not probabilities");
  }
  if (weights.defined() && weights.shape() != Shape{x.shape()[1]}) {
    fail<ShapeError>(kSoftmaxName, "class_weight of shape {} does not fit scores of shape {}",
                     weights.shape(), x.shape());
  }
  const Variable log_p = log_softmax(cast(x, compute_dtype(x.dtype())));
  return finish(
      is_soft ? soft_target_terms(log_p, t, options) : hard_target_terms(log_p, t.array(), options),
      options.reduce, x.dtype());
}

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
  return finish(term(cast(x, dtype), binary_labels(kName, t.array(), counts), counts,
                     divisor(counts, options.normalize, options.reduce, dtype)),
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
  const Array total = allocate({}, float64, x0.device());
  const Program& term =
      program_of([](Expr a, Expr b, Expr count) { return (a - b) / count * (a - b); });
  launch(primitive::Map{&term, 0, true}, {x0.array(), x1.array(), x0.size()}, {total});
  return record(kName, {&x0, &x1}, total.astype(x0.dtype()), {.inputs = 3}, [](Backward& pass) {
    static const auto slope = fuse("mean_squared_error_grad", [](Expr a, Expr b, Expr g, Expr by) {
      return (a - b) * by * g;
    });
    const Variable first = pass.input(0);
    Variable gradient = slope(first, pass.input(1), pass.grad(),
                              2 / static_cast<double>(std::max<std::int64_t>(first.size(), 1)));
    if (pass.needs(1)) pass.add(1, -gradient);
    if (pass.needs(0)) pass.add(0, std::move(gradient));
  });
}

}  // namespace catena
