#include <algorithm>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/margin_loss.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"
#include "functions/loss/labels.h"
#include "functions/loss/operands.h"
#include "functions/normalization/norm.h"
#include "functions/reduction/axes.h"

namespace catena {

ClusteringLoss discriminative_margin_based_clustering_loss(const Variable& embeddings,
                                                           const Variable& labels, double delta_v,
                                                           double delta_d,
                                                           std::int64_t max_embedding_dim,
                                                           const ClusteringLossOptions& options) {
  constexpr const char* kName = "discriminative_margin_based_clustering_loss";
  static const auto excess =
      fuse(kName, [](Expr a, Expr b, Expr weight) { return square(relu(a - b)) * weight; });
  const Composite name(kName);
  check_class_labels(kName, embeddings, labels);
  const std::int64_t instances = max_embedding_dim;
  if (instances < 1) {
    fail<ValueError>(kName, "max_embedding_dim must be positive, not {}", instances);
  }
  if (!(delta_v >= 0 && delta_d >= 0)) {
    fail<ValueError>(kName, "the margins must be 0 or more, not {} and {}", delta_v, delta_d);
  }
  const Dtype result_dtype = raised(embeddings.dtype());
  const auto exact = without_mixed_precision();
  const Dtype dtype = compute_dtype(embeddings.dtype());
  const std::int64_t batch = embeddings.shape()[0];
  const std::int64_t pixels = reduced_shape(labels.shape(), 1, false).elements();
  const auto length = [&](const Variable& v, AxisMask axes) {
    return options.norm == LossNorm::l1 ? sum_over(abs(v), axes, true) : euclidean_norm(v, axes);
  };
  const auto weighted = [&](const Variable& terms, double weight, std::int64_t count) {
    const double factor = weight / static_cast<double>(std::max<std::int64_t>(count, 1));
    return cast(sum(terms) * factor, result_dtype);
  };

  const Array ids = arange(1, instances + 1, 1, int64, labels.device());
  const Array own = labels.array().astype(int64).reshape({batch, 1, pixels});
  const Array members = (own == expand_dims(ids, 1)).astype(dtype);  // (batch, instances, pixels)
  const Array sizes = sum(members, 2, {.keepdims = true});
  const Variable points =
      where((own >= 1) & (own <= instances),
            reshape(cast(embeddings, dtype), {batch, embeddings.shape()[1], pixels}), 0);
  // (batch, features, instances)
  const Variable means = matmul(points, members / maximum(sizes, 1), {.transb = true});

  // A pixel weighs 1 over the size of its instance in the whole batch.
  const Array shares = matmul(1 / maximum(sum(sizes, 0), 1), members, {.transa = true});
  const Variable spread = length(points - matmul(means, members), 1U << 1);
  const Variable gaps = length(expand_dims(means, 3) - expand_dims(means, 2), 1U << 1);
  const std::int64_t pairs = instances * (instances - 1) / 2;
  return {
      weighted(excess(spread, delta_v, shares), options.alpha, instances),
      weighted(excess(2 * delta_d, gaps, expand_dims(ids, 1) < ids), options.beta, pairs * batch),
      weighted(length(means, 0b11), options.gamma, instances * batch)};
}

}  // namespace catena
