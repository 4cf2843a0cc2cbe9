#include "catena/functions/bilinear.h"
#include "catena/functions/covariance_loss.h"
#include "catena/functions/likelihood_loss.h"
#include "catena/functions/margin_loss.h"
#include "catena/functions/regression_loss.h"
#include "catena/functions/sampled_loss.h"
#include "catena/functions/sequence_loss.h"
#include "functions/catalogue.h"

namespace catena::test {
namespace {

/// For each row of x, labels from 0 to `classes - 1`.
Array row_classes(const Variable& x, int classes, Shape more = {}) {
  more.insert(0, x.shape()[0]);
  return labels(more, classes - 1) + 1;
}

Entries pointwise_loss_rows() {
  return {
      {"errors",
       {kRows, kRows},
       [](In x) {
         return Variables{absolute_error(x[0], x[1]), mean_absolute_error(x[0], x[1]),
                          squared_error(x[0], x[1]), huber_loss(x[0], x[1], 0.9)};
       }},
      {"likelihoods",
       {kRows, kRows, {3}},
       [](In x) {
         return Variables{bernoulli_nll(x[0], x[1], {LikelihoodReduce::no}),
                          gaussian_nll(x[0], x[1], x[2], {LikelihoodReduce::mean}),
                          gaussian_kl_divergence(x[0], x[2])};
       },
       -1,
       1},
      {"covariances",
       {{kBatch, 2}, kRows},
       [](In x) {
         return Variables{cross_covariance(x[0], x[1]), decov(x[1])};
       }},
  };
}

Entries margin_loss_rows() {
  return {
      {"hinge",
       {kRows},
       [](In x) {
         const Array t = row_classes(x[0], 3);
         return Variables{hinge(x[0], t), hinge(x[0], t, {LossNorm::l2, Reduce::no})};
       }},
      {"contrastive",
       {kRows, kRows},
       [](In x) { return contrastive(x[0], x[1], row_classes(x[0], 2), {.margin = 8}); }},
      {"triplet",
       {kRows, kRows, kRows},
       [](In x) { return triplet(x[0], x[1], x[2], {.margin = 50}); }},
      {"clustering_loss",
       {{kBatch, 2, 5}},
       [](In x) {
         const ClusteringLoss loss = discriminative_margin_based_clustering_loss(
             x[0], row_classes(x[0], 3, {5}), 0, 3, 2, {.norm = LossNorm::l2, .gamma = 1});
         return Variables{loss.variance, loss.distance, loss.regularization};
       }},
  };
}

Entries structured_loss_rows() {
  return {
      {"negative_sampling",
       {kRows, {4, 3}},
       [](In x) {
         const auto sampler = [](const Shape& shape) { return labels(shape, 3) + 1; };
         return negative_sampling(x[0], labels({x[0].shape()[0]}, 2), x[1], sampler, 2);
       }},
      {"black_out",
       {kRows, {4, 3}},
       [](In x) { return black_out(x[0], row_classes(x[0], 3), x[1], row_classes(x[0], 4, {2})); },
       -1,
       1},
      {"crf1d",
       {{3, 3}, kRows, kRows, kRows},
       [](In x) {
         const Variables xs{x[1], x[2], x[3][slice(1)]};
         const Variables ys{row_classes(x[1], 3), row_classes(x[2], 2), row_classes(xs[2], 3)};
         return Variables{crf1d(x[0], xs, ys), argmax_crf1d(x[0], xs).score};
       }},
      {"ctc",
       {{kBatch, 4, 3}},
       [](In x) {
         return connectionist_temporal_classification(
             swapaxes(x[0], 0, 1), row_classes(x[0], 2, {2}), 2,
             {row_classes(x[0], 2) + 3, row_classes(x[0], 2) + 1});
       }},
  };
}

Entries noisy_layer_rows() {
  return {
      {"bilinear",
       {{kBatch, 2}, {kBatch, 1, 3}, {2, 3, 2}, {2, 2}, {3, 2}, {2}},
       [](In x) { return bilinear(x[0], x[1], x[2], x[3], x[4], x[5]); }},
      {"simplified_dropconnect",
       {kRows, {2, 3}, {2}},
       [](In x) {
         return Variables{
             simplified_dropconnect(x[0], x[1], x[2], {.mask = row_classes(x[0], 4, {2, 3})}),
             simplified_dropconnect(x[0], x[1], {}, {0.25, true, labels({2, 3}, 3), false})};
       }},
      {"gaussian",
       {kRows, kRows},
       [](In x) { return gaussian(x[0], x[1], {.eps = labels(x[0].shape(), 3)}); }},
      {"noise_seeded",
       {kRows, kRows},
       [](In x) {
         seed(1);
         return Variables{zoneout(x[0], x[1]), gumbel_softmax(x[0], 2)};
       }},
  };
}

Entries normalization_variant_rows() {
  return {
      {"group_normalization",
       {{kBatch, 4, 2}, {4}, {4}},
       [](In x) { return group_normalization(x[0], 2, x[1], x[2], 0.125); }},
      {"decorrelated_batch_normalization",
       {{kBatch, 4, 2}},
       [](In x) {
         return decorrelated_batch_normalization(x[0], {2, 0.125});
       }},
      {"fixed_decorrelated_batch_normalization",
       {{kBatch, 4, 2}, {2, 2}, {2, 2, 2}},
       [](In x) { return fixed_decorrelated_batch_normalization(x[0], x[1], x[2], 2); }},
      {"batch_renormalization",
       {kBlocks, {3}, {3}},
       [](In x) {
         // So far off that the correction stays at its limits, where it really is constant.
         const Array far = full_like(x[1].array(), 100);
         return batch_renormalization(x[0], x[1], x[2], 2, 0.5, {0.125, far, far});
       }},
  };
}

const Rows kSpecialLossRows{pointwise_loss_rows, margin_loss_rows, structured_loss_rows,
                            noisy_layer_rows, normalization_variant_rows};

}  // namespace
}  // namespace catena::test
