#include "distributions/families.h"

#include <cmath>

namespace catena::test {
namespace {

constexpr std::nullopt_t kLacks = std::nullopt;

template <class D>
AnyDistribution of_one(const Variables& v) {
  return std::make_shared<D>(v[0]);
}

template <class D>
AnyDistribution of_two(const Variables& v) {
  return std::make_shared<D>(v[0], v[1]);
}

AnyDistribution normal_by_log(const Variables& v) {
  return std::make_shared<dist::Normal>(dist::Normal(v[0], {.log_scale = v[1]}));
}

AnyDistribution uniform_by_scale(const Variables& v) {
  return std::make_shared<dist::Uniform>(dist::Uniform({.loc = v[0], .scale = v[1]}));
}

template <class D>
AnyDistribution by_logit(const Variables& v) {
  return std::make_shared<D>(D({.logit = v[0]}));
}

AnyDistribution gaussian_by_factor(const Variables& v) {
  using dist::MultivariateNormal;
  return std::make_shared<MultivariateNormal>(MultivariateNormal(v[0], {.scale_tril = v[1]}));
}

AnyDistribution gaussian_by_covariance(const Variables& v) {
  using dist::MultivariateNormal;
  const Variable symmetric = (v[1] + swapaxes(v[1], -1, -2)) / 2;
  return std::make_shared<MultivariateNormal>(MultivariateNormal(v[0], {.covariance = symmetric}));
}

AnyDistribution independent_normals(const Variables& v) {
  return std::make_shared<dist::Independent>(dist::Normal(v[0], v[1]), 1);
}

Naive lone(double value) { return {Shape{}, Values{value}}; }
Naive listed(const Values& values) { return {Shape{std::ssize(values)}, values}; }
Naive two_by_two(const Values& values) { return {Shape{2, 2}, values}; }

DistributionFamily univariate(const char* name, AnyDistribution (*make)(const Variables&),
                              const Values& p, const Values& q, double x,
                              const DistributionFamily::Reference& want, bool is_discrete = false) {
  DistributionFamily family{name, make, {}, {}, lone(x), want, is_discrete};
  for (const double value : p) family.p.push_back(lone(value));
  for (const double value : q) family.q.push_back(lone(value));
  return family;
}

}  // namespace

Arrays DistributionFamily::inputs(Dtype dtype, const Shape& batch) const {
  Arrays all;
  for (const std::vector<Naive>& group : {p, q, {x}}) {
    for (const Naive& each : group) {
      Shape shape = batch;
      for (const std::int64_t length : each.shape) shape.push_back(length);
      all.push_back(broadcast_to(to_array(each, dtype), shape).copy());
    }
  }
  return all;
}

AnyDistribution DistributionFamily::first(const Variables& inputs) const { return make(inputs); }

AnyDistribution DistributionFamily::second(const Variables& inputs) const {
  return make({inputs.begin() + std::ssize(p), inputs.end()});
}

Variables DistributionFamily::results(const Variables& inputs) const {
  const AnyDistribution d = first(inputs);
  // A discrete point stays where it is when differences are taken.
  const Variable at = is_discrete
                          ? broadcast_to(to_array(x, inputs[0].dtype()), inputs.back().shape())
                          : inputs.back();
  Variables all{d->log_prob(at), d->prob(at), kl_divergence(*d, *second(inputs))};
  if (want.cdf) {
    all.insert(all.end(), {d->cdf(at), d->log_cdf(at), d->survival_function(at),
                           d->log_survival_function(at)});
  }
  if (want.icdf) all.insert(all.end(), {d->icdf(sigmoid(at)), d->icdf(sigmoid(-at) / 2)});
  if (want.entropy) all.push_back(d->entropy());
  if (want.mean && !std::isnan(*want.mean)) {
    all.insert(all.end(), {d->mean(), d->variance(), d->stddev(), d->covariance()});
  }
  if (want.mode && !is_discrete) all.push_back(d->mode());
  return all;
}

// clang-format off
std::vector<DistributionFamily> distribution_families() {
  const Naive p = listed({0.2, 0.3, 0.5});
  const Naive q = listed({0.6, 0.1, 0.3});
  const Naive logits = listed({std::log(2), std::log(3), std::log(5)});
  const Naive q_logits = listed({std::log(6), 0, std::log(3)});
  const DistributionFamily::Reference of_classes{
      std::log(0.3), kLacks, kLacks, 1.029653014, kLacks, kLacks, 2, 0.3652740407};
  const DistributionFamily::Reference of_one_hots{
      std::log(0.3), kLacks, kLacks, 1.029653014, 0.2, 0.16, 0, 0.3652740407};
  const DistributionFamily::Reference of_gaussians{
      -4.475060714, kLacks, kLacks, 2.797055072, 0.3, 1.44, 0.3, 1.764033927};
  return {
      univariate("Normal", of_two<dist::Normal>, {0.3, 1.7}, {-0.4, 0.8}, 1.1,
          {-1.560293428, 0.6810325947, -1.130756097, 1.949566784, 0.3, 2.89, 0.3, 1.386853198}),
      univariate("NormalByLog", normal_by_log, {0.3, -0.4}, {-0.4, 0.8}, 1.1,
          {-1.23111163, 0.8836553183, -0.264155584, 1.018938533, 0.3, 0.4493289641, 0.3,
           0.7948236236}),
      univariate("LogNormal", of_two<dist::LogNormal>, {0.3, 0.7}, {-0.4, 1.2}, 1.1,
          {-0.7003267512, 0.3849850416, 0.7489111978, 1.362263589, 1.724608382, 1.880681739,
           0.8269591339, 0.3792742785}),
      univariate("Cauchy", of_two<dist::Cauchy>, {0.3, 1.7}, {-0.4, 0.8}, -2.6,
          {-3.038904361, 0.1687729223, -2.039849265, 3.061652498, kNan, kNan, 0.3, 0.2142808641}),
      univariate("Gumbel", of_two<dist::Gumbel>, {0.3, 1.7}, {-0.4, 1.2}, 1.1,
          {-1.625851214, 0.5354569802, -0.5090044921, 2.107843916, 1.28126663, 4.753859453, 0.3,
           0.1763414101}),
      univariate("Laplace", of_two<dist::Laplace>, {0.3, 1.7}, {-0.4, 0.8}, 1.1,
          {-1.694363667, 0.687682636, -1.257694244, 2.223775432, 0.3, 5.78, 0.3, 0.5289984853}),
      univariate("Uniform", of_two<dist::Uniform>, {0.3, 1.7}, {-0.4, 2.1}, 1.1,
          {-0.3364722366, 0.5714285714, 0.58, 0.3364722366, 1, 0.1633333333, kLacks, 0.5798184953}),
      univariate("UniformByScale", uniform_by_scale, {0.3, 1.7}, {-0.4, 3.1}, 0.6,
          {-0.5306282511, 0.1764705882, 0.64, 0.5306282511, 1.15, 0.2408333333, kLacks,
           0.6007738604}),
      univariate("Exponential", of_one<dist::Exponential>, {1.7}, {0.8}, 1.1,
          {-1.339371749, 0.8458763382, 0.1312609125, 0.4693717489, 0.5882352941, 0.3460207612, 0,
           0.2243600377}),
      univariate("Pareto", of_two<dist::Pareto>, {0.9, 4.7}, {0.6, 1.8}, 1.1,
          {0.5091000602, 0.6106015898, 0.9437602059, -0.4401570669, 1.143243243, 0.1029948868, 0.9,
           1.072591762}),
      univariate("Gamma", of_two<dist::Gamma>, {2.3, 0.7}, {0.6, 1.8}, 1.1,
          {-0.7813624216, kLacks, kLacks, 1.317462667, 1.61, 1.127, 0.91, 0.4252336095}),
      univariate("Chisquare", of_one<dist::Chisquare>, {3.4}, {1.5}, 1.1,
          {-1.565825384, kLacks, kLacks, 2.151355971, 3.4, 6.8, 1.4, 0.49720913}),
      univariate("Beta", of_two<dist::Beta>, {2.3, 1.7}, {0.6, 3.1}, 0.35,
          {0.06706090856, kLacks, kLacks, -0.1471777317, 0.575, 0.048875, 0.65, 1.842179798}),
      univariate("Bernoulli", of_one<dist::Bernoulli>, {0.3}, {0.8}, 1,
          {-1.203972804, kLacks, kLacks, 0.6108643021, 0.3, 0.21, 0, 0.582685302}, true),
      univariate("BernoulliByLogit", by_logit<dist::Bernoulli>, {1.3}, {-0.6}, 0,
          {-1.541008454, kLacks, kLacks, 0.5194229759, 0.785834983, 0.1682983625, 1, 0.3895659644},
          true),
      univariate("Geometric", of_one<dist::Geometric>, {0.3}, {0.55}, 4,
          {-2.273997636, 0.7599, kLacks, 2.03621434, 3.333333333, 7.777777778, 1, 0.4248072851},
          true),
      univariate("Poisson", of_one<dist::Poisson>, {3.4}, {1.5}, 5,
          {-2.068614585, kLacks, kLacks, kLacks, 3.4, 3.4, 3, 0.8822550999}, true),
      {"Categorical", of_one<dist::Categorical>, {p}, {q}, lone(1), of_classes, true},
      {"CategoricalByLogit", by_logit<dist::Categorical>, {logits}, {q_logits}, lone(1), of_classes,
       true},
      {"OneHot", of_one<dist::OneHotCategorical>, {p}, {q}, listed({0, 1, 0}), of_one_hots, true},
      {"OneHotByLogit", by_logit<dist::OneHotCategorical>, {logits}, {q_logits}, listed({0, 1, 0}),
       of_one_hots, true},
      {"Dirichlet", of_one<dist::Dirichlet>, {listed({1.5, 2.5, 4})}, {listed({0.5, 3, 1.2})}, p,
       {1.879381555, kLacks, kLacks, -1.332626822, 0.1875, 0.01692708333, 0.1, 1.563658394}},
      {"MultivariateNormal", gaussian_by_factor, {listed({0.3, -1}), two_by_two({1.2, 9, -0.5, 0.8})},
       {listed({-0.2, 0.4}), two_by_two({0.7, 9, 0.3, 1.5})}, listed({1, 0.5}), of_gaussians},
      {"MultivariateNormalByCovariance", gaussian_by_covariance,
       {listed({0.3, -1}), two_by_two({1.44, -0.6, -0.6, 0.89})},
       {listed({-0.2, 0.4}), two_by_two({0.49, 0.21, 0.21, 2.34})}, listed({1, 0.5}), of_gaussians},
      {"Independent", independent_normals, {listed({0.3, 0.3}), listed({1.7, std::exp(-0.4)})},
       {listed({-0.4, -0.4}), listed({0.8, std::exp(0.8)})}, listed({1.1, 1.1}),
       {-1.560293428 - 1.23111163, 0.6810325947 * 0.8836553183, kLacks, 1.949566784 + 1.018938533,
        0.3, 2.89, 0.3, 1.386853198 + 0.7948236236}},
  };
}
// clang-format on

}  // namespace catena::test
