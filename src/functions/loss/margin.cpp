#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/margin_loss.h"
#include "functions/loss/batch_mean.h"
#include "functions/loss/label_range.h"
#include "functions/loss/operands.h"
#include "functions/normalization/norm.h"

namespace catena {
namespace {

void require_margin(const char* function, double margin) {
  if (!(margin > 0)) fail<ValueError>(function, "the margin must be positive, not {}", margin);
}

Expr hinge_term(Expr score, Expr is_target) { return relu(1 + where(is_target, -score, score)); }

}  // namespace

Variable hinge(const Variable& x, const Variable& t, const HingeOptions& options) {
  constexpr const char* kName = "hinge";
  static const auto plain = fuse(kName, hinge_term);
  static const auto squared =
      fuse(kName, [](Expr score, Expr is_target) { return square(hinge_term(score, is_target)); });
  const Composite name(kName);
  require_ndim(kName, "x", x.shape(), 2);
  check_class_labels(kName, x, t);
  const std::int64_t classes = x.shape()[1];
  const Array is_target =
      expand_dims(labels_below(kName, t.array(), classes), 1) == arange(classes, int64, x.device());
  const Variable terms =
      (options.norm == LossNorm::l1 ? plain : squared)(in_compute_dtype(x), is_target);
  return as_result_of(x, options.reduce == Reduce::no ? terms : mean_loss(sum(terms, 1)));
}

Variable contrastive(const Variable& x0, const Variable& x1, const Variable& y,
                     const ContrastiveOptions& options) {
  constexpr const char* kName = "contrastive";
  // Not the square of the norm, whose derivatives at 0 are a convention.
  static const auto pull = fuse(kName, [](Expr difference, Expr is_similar) {
    const Expr used = where(is_similar, difference, 0);
    return 0.5 * used * used;
  });
  static const auto push = fuse(kName, [](Expr distance, Expr is_similar, Expr margin) {
    return where(is_similar, 0, 0.5 * square(relu(margin - distance)));
  });
  const Composite name(kName);
  require_margin(kName, options.margin);
  require_matching_floats(kName, x0, x1);
  require_ndim(kName, "x0", x0.shape(), 2);
  require_row_labels(kName, "labels", y.array(), x0);
  const Array is_similar = expand_dims(labels_below(kName, y.array(), 2) == 1, 1);
  const Variable difference = in_compute_dtype(x0) - in_compute_dtype(x1);
  const Variable pushed = push(euclidean_norm(difference, 1U << 1), is_similar, options.margin);
  return as_result_of(
      x0, mean_loss(sum(pull(difference, is_similar), 1) + squeeze(pushed, 1), options.reduce));
}

Variable triplet(const Variable& anchor, const Variable& positive, const Variable& negative,
                 const TripletOptions& options) {
  constexpr const char* kName = "triplet";
  // The difference of two squares as a product, so that they neither cancel nor overflow.
  static const auto excess =
      fuse(kName, [](Expr a, Expr p, Expr n) { return (n - p) * ((a - p) + (a - n)); });
  const Composite name(kName);
  require_margin(kName, options.margin);
  require_matching_floats(kName, anchor, positive);
  require_matching_floats(kName, anchor, negative);
  require_ndim(kName, "the anchor", anchor.shape(), 2);
  const Variable terms =
      excess(in_compute_dtype(anchor), in_compute_dtype(positive), in_compute_dtype(negative));
  return as_result_of(anchor, mean_loss(relu(sum(terms, 1) + options.margin), options.reduce));
}

}  // namespace catena
