#include <algorithm>

#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "functions/activation/normalizer.h"
#include "functions/loss/labels.h"
#include "functions/loss/mean_of_terms.h"
#include "functions/manipulation/selecting.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

constexpr const char* kSoftmaxName = "softmax_cross_entropy";
/// The fused gradient compares the numbers of classes as floats.
constexpr std::int64_t kMostFusedClasses = std::int64_t{1} << 24;

/// Integer labels. The arrays have the scores' axes, with that of the classes at length 1.
struct HardTargets {
  HardTargets(const Variable& x, const Array& t, const SoftmaxCrossEntropyOptions& options)
      : counts(expand_dims(t, 1) != options.ignore_label),
        labels(where(counts, expand_dims(t, 1), 0)),
        count(
            divisor_of_terms(counts, options.normalize, options.reduce, compute_dtype(x.dtype()))) {
    const Array weights = options.class_weight;
    if (weights.defined()) weight = look_up(kSoftmaxName, weights.astype(count.dtype()), labels);
  }

  Selection select(const Shape& scores) const {
    Selection selection = select_along_axis(kSoftmaxName, scores, labels, 1);
    selection.indexing.wraps = false;
    return selection;
  }

  Array counts;
  /// 0 where the label is ignored.
  Array labels;
  Array count;
  /// Of each label's class, if there are any.
  Array weight;
};

/// What a value is worth in the loss. An ignored NaN is worth nothing.
Expr counted(Expr value, Expr counts, Expr weight, Expr count) {
  return where(counts, multiply_or_zero(value, weight) / count, 0);
}

/// The numbers of the classes, along axis 1.
Array class_numbers(const Array& scores) {
  Shape shape = reduced_shape(scores.shape(), ~2U, true);
  shape.erase(0);
  return arange(shape[0], compute_dtype(scores.dtype()), scores.device()).reshape(shape);
}

Variable hard_target_terms(const Variable& log_p, const HardTargets& targets,
                           const SoftmaxCrossEntropyOptions& options) {
  static const auto term = fuse(kSoftmaxName, counted);
  static const auto times = fuse(kSoftmaxName, multiply_or_zero);
  Variable picked = selected(kSoftmaxName, log_p, targets.select(log_p.shape()));
  if (targets.weight.defined()) picked = times(picked, targets.weight);
  if (const double share = options.label_smoothing; share != 0) {
    Variable weighted = log_p;
    if (targets.weight.defined()) {
      const Shape along_classes = reduced_shape(log_p.shape(), ~2U, true);
      weighted = times(log_p, options.class_weight.astype(log_p.dtype()).reshape(along_classes));
    }
    picked = times(picked, 1 - share) + mean(weighted, 1, {.keepdims = true}) * share;
  }
  return squeeze(term(picked, targets.counts, -1, targets.count), 1);
}

/// Keeps the scores and two numbers a label, and writes nothing large but the gradient.
Variable fused_target_terms(const Variable& x, const HardTargets& targets) {
  const Array picked = targets.select(x.shape()).take(x.array());
  const Normalizer norm(kSoftmaxName, x.array(), 2U);
  const Program& term =
      program_of([](Expr score, Expr peak, Expr total, Expr counts, Expr weight, Expr count) {
        return counted(-Normalizer::log_share(score, peak, total), counts, weight, count);
      });
  const Array terms =
      map(kSoftmaxName, term,
          {picked, norm.peak, norm.total, targets.counts,
           targets.weight.defined() ? Input(targets.weight) : Input(1), targets.count},
          norm.total.dtype());
  const auto rule = [targets, norm](Backward& pass) {
    static const auto worth = fuse("softmax_cross_entropy_grad", counted);
    static const auto slope =
        fuse("softmax_cross_entropy_grad",
             [](Expr p, Expr is_label, Expr by) { return multiply_or_zero(p - is_label, by); });
    const Variable g = expand_dims(pass.grad(), 1);
    const Variable by = targets.weight.defined()
                            ? worth(g, targets.counts, targets.weight, targets.count)
                            : worth(g, targets.counts, 1, targets.count);
    const Array& scores = pass.input_array(0);
    const Array classes = class_numbers(scores);
    if (pass.creates_graph()) {
      const Variable p = softmax(cast(pass.input(0), by.dtype()));
      const Array is_label = classes == targets.labels.astype(classes.dtype());
      return pass.add(0, cast(slope(p, is_label, by), scores.dtype()));
    }
    const Program& gradient =
        program_of([](Expr score, Expr peak, Expr total, Expr number, Expr label, Expr factor) {
          const Expr p = divide_or_zero(exp(shifted(score, peak)), total);
          return multiply_or_zero(p - (number == label), factor);
        });
    pass.add(0, map(kSoftmaxName, gradient,
                    {scores, norm.peak, norm.total, classes, targets.labels, by.array()},
                    scores.dtype()));
  };
  return record(kSoftmaxName, {&x}, squeeze(terms, 1), {.inputs = 1}, rule);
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
  Variable wide = cast(t, log_p.dtype());
  if (const double share = options.label_smoothing; share != 0) {
    wide = wide * (1 - share) + share / static_cast<double>(t.shape()[1]);
  }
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
  const double smoothing = options.label_smoothing;
  if (!(smoothing >= 0 && smoothing <= 1)) {
    fail<ValueError>(kSoftmaxName, "label_smoothing must be from 0 to 1, not {}", smoothing);
  }
  const auto log_p = [&] { return log_softmax(cast(x, compute_dtype(x.dtype()))); };
  if (is_soft)
    return total_of_terms(soft_target_terms(log_p(), t, options), options.reduce, x.dtype());
  const HardTargets targets(x, t.array(), options);
  const bool fuses = config().fast_paths && smoothing == 0 && x.shape()[1] <= kMostFusedClasses;
  return total_of_terms(
      fuses ? fused_target_terms(x, targets) : hard_target_terms(log_p(), targets, options),
      options.reduce, x.dtype());
}

}  // namespace catena
