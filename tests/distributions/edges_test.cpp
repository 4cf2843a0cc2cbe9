#include <cmath>
#include <numbers>

#include "distributions/families.h"

namespace catena::test {
namespace {

using std::numbers::ln2;
using std::numbers::pi;

TEST(DistributionEdges, PointsOutsideTheSupportAddNothingToAnyGradient) {
  const std::map<std::string, Values> outside{
      {"LogNormal", {0, -1}},   {"Uniform", {0.2, 2.5}}, {"Exponential", {-1}},
      {"Pareto", {0.5, 0, -1}}, {"Gamma", {-1}},         {"Chisquare", {-1}},
      {"Beta", {-0.5, 1.5}},    {"Bernoulli", {-1, 2}},  {"Geometric", {0, -1, 1.5}},
      {"Poisson", {-1, 0.5}}};
  for (const DistributionFamily& family : distribution_families()) {
    const Variables inputs = leaves_of(family.inputs(float32));
    const AnyDistribution d = family.first(inputs);
    if (d->name().ends_with("Categorical") || d->name() == "Independent") continue;
    Values points{kInf, -kInf};
    if (const auto found = outside.find(d->name()); found != outside.end()) {
      points.insert(points.end(), found->second.begin(), found->second.end());
    }
    for (const double point : points) {
      SCOPED_TRACE(testing::Message() << family.name << " at " << point);
      const Variable x = variable(full(d->event_shape(), point));
      const Variable y = d->log_prob(x);
      EXPECT_TRUE(holds(y, {-kInf}));
      EXPECT_TRUE(holds(d->prob(x), {0}));
      for (const Variable& by : {x, inputs[0], inputs[family.p.size() - 1]}) {
        EXPECT_TRUE(has_gradient(y, by, Values(by.size(), 0)));
        EXPECT_TRUE(holds(derivative(y, by, 2), Values(by.size(), 0)));
      }
      if (!family.want.cdf || (family.is_discrete && point == 1.5)) continue;
      const double side = point > family.x.values[0] ? 1 : 0;
      const Variable tails =
          stack({d->cdf(x), d->survival_function(x), d->log_cdf(x), d->log_survival_function(x)});
      EXPECT_TRUE(holds(tails, {side, 1 - side, std::log(side), std::log(1 - side)}));
      EXPECT_TRUE(has_gradient(tails, inputs[0], {0}));
    }
    EXPECT_TRUE(holds(d->log_prob(full(d->event_shape(), kNan)), {kNan})) << family.name;
  }
  const Variable alpha = leaf({1, 2});
  const Variable y = dist::Dirichlet(alpha).log_prob(constant({3, 2}, {0, 1, -1, 2, 0.5, 0.6}));
  EXPECT_TRUE(holds(y, {ln2, -kInf, -kInf}, 1e-6));
  EXPECT_TRUE(has_gradient(y[slice(1)], alpha, {0, 0}));
}

TEST(DistributionEdges, TheEndsOfTheSupportHaveTheirLimits) {
  const Array k = constant({0.5, 1, 2});
  EXPECT_TRUE(holds(dist::Gamma(k, 2).log_prob(0), {kInf, -ln2, -kInf}, 1e-6));
  EXPECT_TRUE(holds(dist::Beta(k, 2).log_prob(0), {kInf, ln2, -kInf}, 1e-6));
  EXPECT_TRUE(holds(dist::Beta(2, k).log_prob(1), {kInf, ln2, -kInf}, 1e-6));
  EXPECT_TRUE(holds(dist::Uniform(1, 3).prob(constant({1, 3})), {0.5, 0.5}));
  EXPECT_TRUE(holds(dist::Exponential(2).log_prob(0), {ln2}, 1e-6));
  EXPECT_TRUE(holds(dist::Pareto(1, 2).log_prob(1), {ln2}, 1e-6));

  const Array u = constant({0, 1, -0.1, 1.1});
  const Values whole_line{-kInf, kInf, kNan, kNan};
  EXPECT_TRUE(holds(dist::Normal(0, 1).icdf(u), whole_line));
  EXPECT_TRUE(holds(dist::Cauchy(0, 1).icdf(u), whole_line));
  EXPECT_TRUE(holds(dist::Gumbel(0, 1).icdf(u), whole_line));
  EXPECT_TRUE(holds(dist::Laplace(0, 1).icdf(u), whole_line));
  EXPECT_TRUE(holds(dist::Pareto(2, 1).icdf(u), {2, kInf, kNan, kNan}));
  EXPECT_TRUE(holds(dist::Uniform(2, 3).icdf(u), {2, 3, kNan, kNan}));
}

TEST(DistributionEdges, FarTailsKeepTheirDigits) {
  EXPECT_TRUE(holds(dist::Normal(0, 1).log_survival_function(30), {-454.32124396}, 1e-6));
  EXPECT_TRUE(holds(dist::Normal(0, 1e-25).log_prob(2e-25), {-2.91893853 - std::log(1e-25)}, 1e-6));
  EXPECT_TRUE(holds(dist::Cauchy(0, 1).log_prob(1e30), {-std::log(pi * 1e60)}, 1e-6));
  EXPECT_TRUE(holds(dist::Cauchy(0, 1).cdf(-1e20), {1e-20 / pi}, 1e-6));
  EXPECT_TRUE(holds(dist::Cauchy(0, 1).icdf(1e-20), {-1e20 / pi}, 1e-6));
  EXPECT_TRUE(holds(dist::Gumbel(0, 1).log_survival_function(200), {-200}));
  EXPECT_TRUE(holds(dist::Gumbel(0, 1e-30).log_prob(-1e30), {-kInf}));
  EXPECT_TRUE(holds(dist::Laplace(0, 1).log_cdf(constant({-200, 30})),
                    {-200 - ln2, -std::exp(-30) / 2}, 1e-6));
  EXPECT_TRUE(holds(dist::Exponential(1e-20).cdf(2), {2e-20}, 1e-6));
  EXPECT_TRUE(holds(dist::Pareto(1e-30, 2).log_survival_function(1e30), {-std::log(1e120)}, 1e-6));
  EXPECT_TRUE(holds(dist::Geometric(1e-20).log_prob(1e20), {std::log(1e-20) - 1}, 1e-6));
}

TEST(DistributionEdges, TinyAndHugeConcentrationsAgreeWithMpmath) {
  EXPECT_TRUE(holds(dist::Gamma(1e8, 1).log_prob(1e8), {-10.129278906}, 1e-6));
  EXPECT_TRUE(holds(dist::Gamma(1e-30, 1).log_prob(2), {-71.770699967}, 1e-6));
  EXPECT_TRUE(holds(dist::Beta(1e8, 1e8).log_prob(0.5), {9.331122608}, 1e-6));
  EXPECT_TRUE(holds(dist::Poisson(1e8).log_prob(1e8), {-10.129278906}, 1e-6));
  EXPECT_TRUE(holds(dist::Gamma(array(1500.0), 1).entropy(), {5.075326467487}, 1e-11));
  EXPECT_TRUE(holds(dist::Gamma(1e20, 1).entropy(), {24.444789473}, 1e-6));
  EXPECT_TRUE(holds(dist::Beta(1e20, 1e20).entropy(), {-22.646633178}, 1e-6));
  EXPECT_TRUE(holds(dist::Dirichlet(constant({1e20, 1e20})).entropy(), {-22.646633178}, 1e-6));
  EXPECT_TRUE(holds(dist::Beta(1e30, 1e30).variance(), {0.125e-30}, 1e-6));
}

TEST(DistributionEdges, CertainTrialsHaveFiniteValuesAndGradients) {
  const Array outcomes = constant({0, 1});
  const Variable p = leaf({0, 1});
  const dist::Bernoulli certain(p);
  EXPECT_TRUE(holds(certain.log_prob(outcomes), {0, 0}));
  EXPECT_TRUE(holds(certain.log_prob(1 - outcomes), {-kInf, -kInf}));
  EXPECT_TRUE(has_gradient(certain.log_prob(outcomes), p, {-1, 1}));
  EXPECT_TRUE(has_gradient(certain.prob(1), p, {1, 1}));
  EXPECT_TRUE(holds(certain.entropy(), {0, 0}));
  EXPECT_TRUE(has_gradient(certain.entropy(), p, {1, -1}));
  EXPECT_TRUE(holds(certain.sample(2), {0, 1, 0, 1}));
  EXPECT_TRUE(holds(kl_divergence(certain, certain), {0, 0}));
  EXPECT_TRUE(holds(kl_divergence(certain, dist::Bernoulli(0.5)), {ln2, ln2}, 1e-6));
  EXPECT_TRUE(holds(kl_divergence(dist::Bernoulli(0.5), certain), {kInf, kInf}));

  const Variable logit = leaf({-kInf, -1e30, 200, kInf});
  const dist::Bernoulli steep({.logit = logit});
  EXPECT_TRUE(holds(steep.log_prob(1), {-kInf, -1e30, 0, 0}, 1e-6));
  EXPECT_TRUE(has_gradient(steep.log_prob(1), logit, {1, 1, 0, 0}));
  EXPECT_TRUE(holds(steep.entropy(), {0, 0, 0, 0}));
  EXPECT_TRUE(has_gradient(steep.entropy(), logit, {0, 0, 0, 0}));
  EXPECT_TRUE(has_gradient(kl_divergence(steep, dist::Bernoulli(0.3)), logit, {0, 0, 0, 0}));
  EXPECT_TRUE(holds(kl_divergence(steep, dist::Bernoulli(1)), {kInf, kInf, kInf, 0}));
  EXPECT_TRUE(holds(steep.sample(), {0, 0, 1, 1}));

  const dist::Geometric geometric(p);
  EXPECT_TRUE(holds(geometric.log_prob(constant({2, 1}, {1, 2})), {-kInf, 0, -kInf, -kInf}));
  EXPECT_TRUE(holds(geometric.sample(), {kInf, 1}));
  EXPECT_TRUE(holds(geometric.entropy(), {kInf, 0}));
  EXPECT_TRUE(holds(kl_divergence(geometric, geometric), {0, 0}));

  const Variable lam = leaf({0});
  const dist::Poisson never(lam);
  EXPECT_TRUE(holds(never.log_prob(outcomes), {0, -kInf}));
  EXPECT_TRUE(has_gradient(never.log_prob(0), lam, {-1}));
  EXPECT_TRUE(holds(never.sample(3), {0, 0, 0}));
  EXPECT_TRUE(holds(kl_divergence(never, dist::Poisson(constant({0, 2}))), {0, 2}));
  EXPECT_TRUE(holds(kl_divergence(dist::Poisson(2), never), {kInf}));
}

TEST(DistributionEdges, MaskedClassesAddNothing) {  // hard case 5
  const Variable logit = leaf({1e8, -kInf, 1e8});
  const Variable p = leaf({0.5, 0, 0.5});
  const dist::Categorical masked({.logit = logit});
  const dist::Categorical plain(p);
  EXPECT_TRUE(holds(masked.log_prob(array<int>({0, 1})), {-ln2, -kInf}, 1e-6));
  EXPECT_TRUE(has_gradient(plain.log_prob(array(0)), p, {2, 0, 0}));
  EXPECT_TRUE(holds(masked.entropy(), {ln2}, 1e-6));
  EXPECT_TRUE(has_gradient(masked.entropy(), logit, {0, 0, 0}, 0, 1e-6));
  EXPECT_TRUE(has_gradient(plain.entropy(), p, {ln2 - 1, 0, ln2 - 1}, 1e-6));
  EXPECT_TRUE(holds(kl_divergence(masked, plain), {0}, 0, 1e-6));
  EXPECT_TRUE(has_gradient(kl_divergence(masked, plain), p, {-1, 0, -1}, 1e-6));
  EXPECT_TRUE(holds(kl_divergence(dist::Categorical({.logit = zeros({3})}), masked), {kInf}));
  const Variable y = dist::OneHotCategorical(p).log_prob(array<int>({0, 0, 1}));
  EXPECT_TRUE(holds(y, {-ln2}, 1e-6));
  EXPECT_TRUE(has_gradient(y, p, {0, 0, 2}));
  EXPECT_TRUE(holds(dist::Categorical(constant({1})).sample(2), {0, 0}));
}

TEST(DistributionEdges, UnboundedAndUndefinedResultsSaySo) {
  const Variable alpha = leaf({1, 2, 3});
  const dist::Pareto pareto(2, alpha);
  EXPECT_TRUE(holds(pareto.mean(), {kInf, 4, 3}));
  EXPECT_TRUE(holds(pareto.variance(), {kInf, kInf, 3}, 1e-6));
  EXPECT_TRUE(has_gradient(pareto.variance(), alpha, {0, 0, -5}, 1e-6));
  EXPECT_TRUE(holds(kl_divergence(dist::Pareto(1, 2), dist::Pareto(2, 2)), {kInf}));
  EXPECT_TRUE(holds(kl_divergence(dist::Uniform(0, 2), dist::Uniform(1, 5)), {kInf}));
  EXPECT_TRUE(holds(dist::Beta(constant({0.5, 1, 1, 0.5, 3}), constant({0.5, 1, 0.5, 3, 1})).mode(),
                    {kNan, kNan, 1, 0, 1}));
}

TEST(DistributionEdges, ParametersOutOfRangeGiveNan) {
  EXPECT_TRUE(holds(dist::Normal(0, -1).sample(), {kNan}));
  EXPECT_TRUE(holds(dist::Uniform(2, 1).log_prob(5), {kNan}));
  EXPECT_TRUE(holds(dist::Gamma(constant({-0.5, 1}), constant({1, -1})).sample(), {kNan, kNan}));
  EXPECT_TRUE(holds(dist::Beta(-0.5, 1).log_prob(0.5), {kNan}));
  EXPECT_TRUE(holds(dist::Bernoulli(1.5).sample(), {kNan}));
  EXPECT_TRUE(holds(dist::Poisson(-1).sample(), {kNan}));
  const Array bad = constant({-0.5, 1.5});
  EXPECT_TRUE(holds(dist::Dirichlet(bad).sample(), {kNan, kNan}));
  EXPECT_TRUE(holds(dist::Dirichlet(bad).entropy(), {kNan}));
  EXPECT_TRUE(holds(dist::Categorical(bad).sample(), {-1}));
  EXPECT_TRUE(holds(dist::OneHotCategorical(zeros({2})).sample(), {kNan, kNan}));
  EXPECT_TRUE(holds(dist::Normal(3, 0).sample(), {3}));
}

TEST(DistributionEdges, SmoothResultsHaveTheirDerivativesAtTheCentre) {  // hard case 2
  const Variable x = leaf({0});
  EXPECT_TRUE(has_gradient(dist::Laplace(0, 2).cdf(x), x, {0.25}));
  EXPECT_TRUE(holds(derivative(dist::Cauchy(0, 1).log_prob(x), x, 2), {-2}));
  EXPECT_TRUE(
      holds(derivative(kl_divergence(dist::Laplace(x, 2), dist::Laplace(0, 2)), x, 2), {0.25}));
  EXPECT_TRUE(holds(derivative(dist::Bernoulli({.logit = x}).log_prob(1), x, 2), {-0.25}));
}

TEST(DistributionEdges, Float16IntermediatesDoNotOverflow) {  // hard cases 8 and 9
  const Array big = constant({20000}, float16);
  EXPECT_TRUE(holds(dist::Gamma(big, 1).log_prob(big), {-5.8707}, 1e-3));
  EXPECT_TRUE(holds(dist::Normal(0, big).log_prob(big), {-11.3224}, 1e-3));
  EXPECT_TRUE(holds(dist::Dirichlet(full({4}, 30000, float16)).mean(), Values(4, 0.25)));
}

}  // namespace
}  // namespace catena::test
