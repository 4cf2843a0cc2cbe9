#include "conformance/runner/bindings/choices.h"

namespace conformance {
namespace {

/// The first arguments, read before a choice can end the call.
ct::Variables loss_inputs(Arguments& a, std::size_t count) {
  ct::Variables inputs;
  for (std::size_t index = 0; index < count; ++index)
    inputs.push_back(a.variable(a.names()[index]));
  return inputs;
}

template <class Options>
Options mean_options(Arguments& a) {
  Options options;
  if constexpr (requires { options.margin; }) a.read("margin", options.margin);
  read_choice(a, "reduce", options.reduce, kMeanOrNo);
  return options;
}

void read_loss_norm(Arguments& a, ct::LossNorm& norm) {
  if (a.has("norm") && a["norm"].holds<std::int64_t>()) {
    norm = std::array{ct::LossNorm::l1, ct::LossNorm::l2}.at(a["norm"].as<int>() - 1);
  } else {
    read_choice(a, "norm", norm, {{"L1", ct::LossNorm::l1}, {"L2", ct::LossNorm::l2}});
  }
}

ct::LikelihoodOptions likelihood_options(Arguments& a) {
  using enum ct::LikelihoodReduce;
  ct::LikelihoodOptions options;
  read_choice(a, "reduce", options.reduce, {{"sum", sum}, {"mean", mean}, {"no", no}});
  return options;
}

ct::CovarianceOptions covariance_options(Arguments& a) {
  using enum ct::CovarianceReduce;
  ct::CovarianceOptions options;
  read_choice(a, "reduce", options.reduce, {{"half_squared_sum", half_squared_sum}, {"no", no}});
  return options;
}

Outputs call_huber_loss(Arguments& a) {
  using enum ct::HuberReduce;
  const ct::Variables x = loss_inputs(a, 2);
  const auto delta = a["delta"].as<double>();
  ct::HuberLossOptions options;
  read_choice(a, "reduce", options.reduce,
              {{"sum_along_second_axis", sum_along_second_axis}, {"no", no}});
  return huber_loss(x[0], x[1], delta, options);
}

Outputs call_hinge(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 2);
  auto options = mean_options<ct::HingeOptions>(a);
  read_loss_norm(a, options.norm);
  return hinge(x[0], x[1], options);
}

Outputs call_contrastive(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 3);
  return contrastive(x[0], x[1], x[2], mean_options<ct::ContrastiveOptions>(a));
}

Outputs call_triplet(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 3);
  return triplet(x[0], x[1], x[2], mean_options<ct::TripletOptions>(a));
}

Outputs call_clustering_loss(Arguments& a) {
  ct::ClusteringLossOptions options;
  read_loss_norm(a, options.norm);
  a.read("alpha", options.alpha);
  a.read("beta", options.beta);
  a.read("gamma", options.gamma);
  const ct::ClusteringLoss loss = discriminative_margin_based_clustering_loss(
      a.variable("embeddings"), a.variable("labels"), a["delta_v"].as<double>(),
      a["delta_d"].as<double>(), a["max_embedding_dim"].as<std::int64_t>(), options);
  return ct::Variables{loss.variance, loss.distance, loss.regularization};
}

Outputs call_cross_covariance(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 2);
  return cross_covariance(x[0], x[1], covariance_options(a));
}

Outputs call_decov(Arguments& a) {
  const ct::Variable h = a.variable("h");
  return decov(h, covariance_options(a));
}

Outputs call_bernoulli_nll(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 2);
  return bernoulli_nll(x[0], x[1], likelihood_options(a));
}

Outputs call_gaussian_nll(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 3);
  return gaussian_nll(x[0], x[1], x[2], likelihood_options(a));
}

Outputs call_gaussian_kl_divergence(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 2);
  return gaussian_kl_divergence(x[0], x[1], likelihood_options(a));
}

Outputs call_black_out(Arguments& a) {
  const ct::Variables x = loss_inputs(a, 4);
  return black_out(x[0], x[1], x[2], x[3], mean_options<ct::BlackOutFunctionOptions>(a));
}

Outputs call_negative_sampling(Arguments& a) {
  using enum ct::NegativeSamplingReduce;
  const ct::Variables x = loss_inputs(a, 4);
  const auto sample_size = a["sample_size"].as<std::int64_t>();
  ct::NegativeSamplingFunctionOptions options;
  read_choice(a, "reduce", options.reduce, {{"sum", sum}, {"no", no}});
  const auto sampler = [&](const ct::Shape& /*shape*/) { return x[3].array(); };
  return negative_sampling(x[0], x[1], x[2], sampler, sample_size, options);
}

Outputs call_crf1d(Arguments& a) {
  const ct::Variable cost = a.variable("cost");
  const auto xs = a["xs"].as<ct::Variables>();
  const auto ys = a["ys"].as<ct::Variables>();
  return crf1d(cost, xs, ys, mean_options<ct::CRF1dFunctionOptions>(a));
}

Outputs best_path_outputs(ct::BestPath best) {
  best.path.insert(best.path.begin(), best.score);
  return best.path;
}

Outputs call_argmax_crf1d(Arguments& a) {
  return best_path_outputs(argmax_crf1d(a.variable("cost"), a["xs"].as<ct::Variables>()));
}

Outputs call_ctc(Arguments& a) {
  const auto x = a["x"].as<ct::Variables>();
  const ct::Variable t = a.variable("t");
  const auto blank = a["blank_symbol"].as<std::int64_t>();
  auto options = mean_options<ct::CTCOptions>(a);
  if (a.has("input_length")) options.input_length = a.variable("input_length").array();
  if (a.has("label_length")) options.label_length = a.variable("label_length").array();
  return connectionist_temporal_classification(x, t, blank, options);
}

Functions special_loss_functions() {
  return {
      {"absolute_error", binary(ct::absolute_error, "x0 x1")},
      {"argmax_crf1d", {"cost xs", call_argmax_crf1d}},
      {"bernoulli_nll", {"x y reduce", call_bernoulli_nll}},
      {"black_out", {"x t W samples reduce", call_black_out}},
      {"connectionist_temporal_classification",
       {"x t blank_symbol input_length label_length reduce", call_ctc}},
      {"contrastive", {"x0 x1 y margin reduce", call_contrastive}},
      {"crf1d", {"cost xs ys reduce", call_crf1d}},
      {"cross_covariance", {"y z reduce", call_cross_covariance}},
      {"decov", {"h reduce", call_decov}},
      {"discriminative_margin_based_clustering_loss",
       {"embeddings labels delta_v delta_d max_embedding_dim norm alpha beta gamma",
        call_clustering_loss}},
      {"gaussian_kl_divergence", {"mean ln_var reduce", call_gaussian_kl_divergence}},
      {"gaussian_nll", {"x mean ln_var reduce", call_gaussian_nll}},
      {"hinge", {"x t norm reduce", call_hinge}},
      {"huber_loss", {"x t delta reduce", call_huber_loss}},
      {"mean_absolute_error", binary(ct::mean_absolute_error, "x0 x1")},
      {"negative_sampling", {"x t W sampler sample_size reduce", call_negative_sampling}},
      {"squared_difference", binary(ct::squared_difference, "x1 x2")},
      {"squared_error", binary(ct::squared_error, "x0 x1")},
      {"triplet", {"anchor positive negative margin reduce", call_triplet}},
  };
}

ct::WordTree word_tree_of(const Value& node) {
  if (!node.holds<Value::List>()) return node.as<std::int64_t>();
  const auto children = node.as<Value::List>();
  return {word_tree_of(children.at(0)), word_tree_of(children.at(1))};
}

template <class L>
BoundLink bind_word_loss(const std::shared_ptr<L>& link) {
  const auto forward = [link](Arguments& a) { return (*link)(a.variable("x"), a.variable("t")); };
  return {link, {{"forward", {"x t", forward}}}};
}

BoundLink make_hierarchical_softmax(Arguments& a) {
  return bind_word_loss(std::make_shared<ct::BinaryHierarchicalSoftmax>(
      a["in_size"].as<std::int64_t>(), word_tree_of(a["tree"])));
}

template <class L>
BoundLink make_sampled_loss(Arguments& a) {
  return bind_word_loss(std::make_shared<L>(a["in_size"].as<std::int64_t>(),
                                            a["counts"].as<std::vector<std::int64_t>>(),
                                            a["sample_size"].as<std::int64_t>()));
}

BoundLink make_crf1d(Arguments& a) {
  const auto link = std::make_shared<ct::CRF1d>(a["n_label"].as<std::int64_t>());
  const auto forward = [link](Arguments& call) {
    return (*link)(call["xs"].as<ct::Variables>(), call["ys"].as<ct::Variables>());
  };
  const auto argmax = [link](Arguments& call) {
    return best_path_outputs(link->argmax(call["xs"].as<ct::Variables>()));
  };
  return {link, {{"forward", {"xs ys", forward}}, {"argmax", {"xs", argmax}}}};
}

Table<BoundLink> loss_links() {
  return {
      {"BinaryHierarchicalSoftmax", {"in_size tree", make_hierarchical_softmax}},
      {"BlackOut", {"in_size counts sample_size", make_sampled_loss<ct::BlackOut>}},
      {"CRF1d", {"n_label", make_crf1d}},
      {"NegativeSampling", {"in_size counts sample_size", make_sampled_loss<ct::NegativeSampling>}},
  };
}

const Registration kSpecialLossFunctions(special_loss_functions());
const Registration kLossLinks(loss_links());

}  // namespace
}  // namespace conformance
