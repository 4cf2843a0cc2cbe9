// Losses, and measures of a model's quality.

#include "catena/functions/loss.h"
#include "bindings.h"
#include "catena/functions/covariance_loss.h"
#include "catena/functions/evaluation.h"
#include "catena/functions/likelihood_loss.h"
#include "catena/functions/margin_loss.h"
#include "catena/functions/regression_loss.h"
#include "catena/functions/sampled_loss.h"
#include "catena/functions/sequence_loss.h"

namespace catena::python {

template <>
inline constexpr const char* kChoices<Reduce> = "mean no";
template <>
inline constexpr const char* kChoices<SoftTargetLoss> = "cross-entropy kl-divergence";
template <>
inline constexpr const char* kChoices<LikelihoodReduce> = "sum mean no";
template <>
inline constexpr const char* kChoices<LossNorm> = "L1 L2";
template <>
inline constexpr const char* kChoices<HuberReduce> = "sum_along_second_axis no";
template <>
inline constexpr const char* kChoices<CovarianceReduce> = "half_squared_sum no";
template <>
inline constexpr const char* kChoices<NegativeSamplingReduce> = "sum no";
template <>
inline constexpr const char* kChoices<Multioutput> = "uniform_average raw_values";

namespace {

void add_pointwise_losses(const Table& table) {
  table.binary("mean_squared_error", mean_squared_error);
  table.binary("mean_absolute_error", mean_absolute_error);
  table.binary("absolute_error", absolute_error);
  table.binary("squared_error", squared_error);
  table.add("softmax_cross_entropy", [](V x, V t, bool normalize, In<Array> class_weight,
                                        Integer ignore_label, Reduce reduce,
                                        SoftTargetLoss soft_target_loss, double smoothing) {
    return softmax_cross_entropy(
        x, t, {normalize, class_weight, ignore_label, reduce, soft_target_loss, smoothing});
  });
  table.add("sigmoid_cross_entropy", [](V x, V t, bool normalize, Reduce reduce) {
    return sigmoid_cross_entropy(x, t, {normalize, reduce});
  });
  table.add("huber_loss", [](V x, V t, double delta, HuberReduce reduce) {
    return huber_loss(x, t, delta, {reduce});
  });
  table.add("bernoulli_nll",
            [](V x, V y, LikelihoodReduce reduce) { return bernoulli_nll(x, y, {reduce}); });
  table.add("gaussian_nll", [](V x, V mean, V ln_var, LikelihoodReduce reduce) {
    return gaussian_nll(x, mean, ln_var, {reduce});
  });
  table.add("gaussian_kl_divergence", [](V mean, V ln_var, LikelihoodReduce reduce) {
    return gaussian_kl_divergence(mean, ln_var, {reduce});
  });
  table.add("hinge", [](V x, V t, LossNorm norm, Reduce reduce) {
    return hinge(x, t, {norm, reduce});
  });
}

void add_structured_losses(const Table& table) {
  table.add("contrastive", [](V x0, V x1, V y, double margin, Reduce reduce) {
    return contrastive(x0, x1, y, {margin, reduce});
  });
  table.add("triplet", [](V anchor, V positive, V negative, double margin, Reduce reduce) {
    return triplet(anchor, positive, negative, {margin, reduce});
  });
  table.add("discriminative_margin_based_clustering_loss",
            [](V embeddings, V labels, double delta_v, double delta_d, Integer instances,
               LossNorm norm, double alpha, double beta, double gamma) {
              const ClusteringLoss terms = discriminative_margin_based_clustering_loss(
                  embeddings, labels, delta_v, delta_d, instances, {norm, alpha, beta, gamma});
              return std::tuple(terms.variance, terms.distance, terms.regularization);
            });
  table.add("cross_covariance",
            [](V y, V z, CovarianceReduce reduce) { return cross_covariance(y, z, {reduce}); });
  table.add("decov", [](V h, CovarianceReduce reduce) { return decov(h, {reduce}); });
  table.add("negative_sampling", [](V x, V t, V w, In<Array> samples, Integer sample_size,
                                    NegativeSamplingReduce reduce) {
    return negative_sampling(x, t, w, [&](const Shape& /*shape*/) { return samples; }, sample_size,
                             {reduce});
  });
  table.add("black_out", [](V x, V t, V w, V samples, Reduce reduce) {
    return black_out(x, t, w, samples, {reduce});
  });
  table.add("crf1d", [](V cost, In<Variables> xs, In<Variables> ys, Reduce reduce) {
    return crf1d(cost, xs, ys, {reduce});
  });
  table.add("argmax_crf1d", [](V cost, In<Variables> xs) {
    const BestPath best = argmax_crf1d(cost, xs);
    return std::tuple(best.score, best.path);
  });
  table.add("connectionist_temporal_classification",
            [](In<Variables> xs, V t, Integer blank, In<Array> input_length, In<Array> label_length,
               Reduce reduce) {
              return connectionist_temporal_classification(xs, t, blank,
                                                           {input_length, label_length, reduce});
            });
}

void add_measures(const Table& table) {
  table.add("accuracy", [](V y, V t, std::optional<Integer> ignore_label) {
    return accuracy(y, t, {ignore_label});
  });
  table.binary("binary_accuracy", binary_accuracy);
  table.add("classification_summary", [](V y, V t, std::optional<Integer> labels, double beta,
                                         Integer ignore_label) {
    const ClassificationSummary of = classification_summary(y, t, {labels, beta, ignore_label});
    return std::tuple(of.precision, of.recall, of.fbeta, of.support);
  });
  table.add("r2_score", [](V pred, V truth, Multioutput multioutput) {
    return r2_score(pred, truth, {multioutput});
  });
}

}  // namespace

void add_loss_functions(nb::module_& module) {
  const Table table(module);
  add_pointwise_losses(table);
  add_structured_losses(table);
  add_measures(table);

  nb::class_<WalkerAlias>(module, "WalkerAlias")
      .def("__init__",
           [](WalkerAlias* self, nb::handle weights) {
             new (self) WalkerAlias(Reader("WalkerAlias").read<std::vector<double>>(weights));
           })
      .def("sample", [](const WalkerAlias& self, nb::handle shape, nb::handle device) {
        Reader reader("WalkerAlias");
        follow_numpy_random();
        return export_variable(self.sample(reader.read<Shape>(shape), reader.read<Device>(device)));
      });
}

}  // namespace catena::python
