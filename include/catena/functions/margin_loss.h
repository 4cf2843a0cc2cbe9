#pragma once

#include <cstdint>
#include <tuple>

#include "catena/functions/loss.h"

// Losses that vanish beyond a margin. The mean over an empty batch is 0.
namespace catena {

/// Whether the terms of a loss count as they are, or squared.
enum class LossNorm : std::uint8_t { l1, l2 };

struct HingeOptions {
  /// `l2` squares each term.
  LossNorm norm = LossNorm::l1;
  Reduce reduce = Reduce::mean;
};

/// The one-against-all loss of scores x (batch, classes) for integer labels t (batch,): a term
/// `max(0, 1 - x)` for the right class and `max(0, 1 + x)` for each other. `mean` divides their sum
/// by the batch size, and `no` keeps x's shape. A label that is no class throws IndexError.
Variable hinge(const Variable& x, const Variable& t, const HingeOptions& options = {});

struct ContrastiveOptions {
  /// Positive.
  double margin = 1;
  Reduce reduce = Reduce::mean;
};

/// For rows of x0 and x1 (batch, features) at a distance d: `d^2 / 2` where the integer label y
/// (batch,) is 1, and `max(0, margin - d)^2 / 2` where it is 0. Another label throws IndexError.
/// Equal rows of label 0 get no gradient.
Variable contrastive(const Variable& x0, const Variable& x1, const Variable& y,
                     const ContrastiveOptions& options = {});

struct TripletOptions {
  /// Positive.
  double margin = 0.2;
  Reduce reduce = Reduce::mean;
};

/// `max(0, |anchor - positive|^2 - |anchor - negative|^2 + margin)` for rows of (batch, features).
Variable triplet(const Variable& anchor, const Variable& positive, const Variable& negative,
                 const TripletOptions& options = {});

struct ClusteringLossOptions {
  /// How distances are measured.
  LossNorm norm = LossNorm::l1;
  /// The weights of the three terms, in their order.
  double alpha = 1;
  double beta = 1;
  double gamma = 0.001;
};

/// Three weighted 0-d terms. Train on their sum.
struct ClusteringLoss {
  /// Pulls pixels to within `delta_v` of their instance's mean.
  Variable variance;
  /// Pushes the means `2 delta_d` apart.
  Variable distance;
  /// Pulls the means towards the origin.
  Variable regularization;

  /// For `static_graph`.
  template <class Self = ClusteringLoss>
  auto fields() {
    Self& self = *this;
    return std::tie(self.variance, self.distance, self.regularization);
  }
};

/// The loss of De Brabandere et al. (2017) for instance segmentation, on embeddings (batch,
/// features, pixels...). The integer labels (batch, pixels...) number the instances from 1 to
/// `max_embedding_dim`, and any other is background. An absent instance has its mean at the origin.
ClusteringLoss discriminative_margin_based_clustering_loss(
    const Variable& embeddings, const Variable& labels, double delta_v, double delta_d,
    std::int64_t max_embedding_dim, const ClusteringLossOptions& options = {});

}  // namespace catena
