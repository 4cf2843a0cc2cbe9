#include <algorithm>
#include <cmath>

#include "catena/functions/fuse.h"
#include "distributions/families.h"
#include "distributions/variates.h"

namespace catena::test {
namespace {

constexpr std::int64_t kDrawCount = 20000;

double normal_share(double z) { return std::erfc(-z / std::sqrt(2)) / 2; }

/// The cdf of Gamma(k, 1), by its power series.
double gamma_share(double k, double x) {
  double total = 0;
  for (double term = 1, n = 1; term > 1e-17 * total; term *= x / (k + n++)) total += term;
  return total * std::exp(k * std::log(x) - x - std::lgamma(k + 1));
}

/// The same for Beta(a, b).
double beta_share(double a, double b, double x) {
  if (x > 0.5) return 1 - beta_share(b, a, 1 - x);
  double total = 0;
  for (double term = 1, n = 0; term > 1e-17 * total; ++n) {
    total += term;
    term *= x * (a + b + n) / (a + 1 + n);
  }
  const double log_beta = std::lgamma(a) + std::lgamma(b) - std::lgamma(a + b);
  return total * std::exp(a * std::log(x) + b * std::log1p(-x) - log_beta) / a;
}

/// Kolmogorov and Smirnov's test of samples through their cdf, at the 0.1% level.
Verdict follows(const Variable& samples, const std::function<double(double)>& cdf) {
  Values shares = values_of(samples.array());
  for (double& share : shares) share = cdf(share);
  std::ranges::sort(shares);
  const auto count = static_cast<double>(shares.size());
  double distance = 0;
  for (double rank = 0.5; const double share : shares) {
    if (const double gap = std::abs(share - rank++ / count); !(gap <= distance)) distance = gap;
    if (std::isnan(distance)) break;
  }
  if (distance * std::sqrt(count) < 1.95) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the distance is " << distance;
}

/// Pearson's test of whole numbers from 0, at the 0.1% level. The rare ones share a bin.
Verdict occurs_as(const Variable& samples, const Variable& probabilities) {
  const Values chances = values_of(probabilities.array());
  const Values draws = values_of(samples.array());
  Values counts(chances.size());
  for (const double draw : draws) ++counts.at(static_cast<std::size_t>(draw));
  double statistic = 0;
  double freedom = 0;
  double rare_count = 0;
  double rare_expected = 1e-9;
  for (std::size_t i = 0; i < chances.size(); ++i) {
    const double expected = chances[i] * static_cast<double>(draws.size());
    if (expected < 10) {
      rare_count += counts[i];
      rare_expected += expected;
    } else {
      statistic += std::pow(counts[i] - expected, 2) / expected;
      ++freedom;
    }
  }
  statistic += std::pow(rare_count - rare_expected, 2) / rare_expected;
  if (gamma_share(freedom / 2, statistic / 2) < 0.999) return testing::AssertionSuccess();
  return testing::AssertionFailure() << statistic << " over " << freedom << " bins";
}

TEST(Sampling, FollowsEachCdf) {
  seed(1);
  for (const DistributionFamily& family : distribution_families()) {
    if (!family.want.icdf) continue;
    const AnyDistribution d = family.first(leaves_of(family.inputs(float32)));
    EXPECT_TRUE(follows(d->cdf(d->sample(kDrawCount)), std::identity())) << family.name;
  }
}

TEST(Sampling, FollowsGammaAndItsKin) {
  seed(2);
  for (const double k : {0.1, 1.0, 2.3, 40.0}) {
    EXPECT_TRUE(follows(dist::Gamma(k, 3).sample(kDrawCount), [&](double x) {
      return gamma_share(k, x / 3);
    })) << k;
  }
  EXPECT_TRUE(follows(dist::Gamma(array(0.02), 1).sample(kDrawCount),
                      [](double x) { return gamma_share(0.02, x); }));
  EXPECT_TRUE(follows(dist::Chisquare(3).sample(kDrawCount),
                      [](double x) { return gamma_share(1.5, x / 2); }));
  for (const Values& ab : {Values{0.2, 0.6}, {2.3, 1.7}, {1, 30}}) {
    EXPECT_TRUE(follows(dist::Beta(ab[0], ab[1]).sample(kDrawCount), [&](double x) {
      return beta_share(ab[0], ab[1], x);
    })) << ab[0];
  }
  const Variable shares = dist::Dirichlet(constant({0.3, 2, 5})).sample(kDrawCount);
  EXPECT_TRUE(follows(shares.T()[0], [](double x) { return beta_share(0.3, 7, x); }));
  EXPECT_TRUE(follows(shares.T()[2], [](double x) { return beta_share(5, 2.3, x); }));
  EXPECT_TRUE(holds(sum(shares, 1), Values(kDrawCount, 1), 1e-6));
}

TEST(Sampling, HasTheQuantilesThatItClaims) {
  const Array z = linspace(-5.5, 5.5, 221, float64);
  const Values zs = values_of(z);
  for (const double k : {6.0, 9.5, 300.0}) {
    const Values w = values_of(fuse("gamma", dist::log_gamma_quantile)(k, z).array());
    for (std::size_t i = 0; i < zs.size(); ++i) {
      EXPECT_NEAR(gamma_share(k, k * std::exp(w[i])), normal_share(zs[i]), 3e-9) << k;
    }
  }
  for (const double lam : {1e-3, 0.7, 19.99, 20.0, 333.3}) {
    const Values n = values_of(fuse("poisson", dist::poisson_quantile)(lam, z).array());
    for (std::size_t i = 0; i < zs.size(); ++i) {
      EXPECT_LE(gamma_share(n[i] + 1, lam), normal_share(-zs[i]) + 1e-7) << lam;
      EXPECT_GE(gamma_share(n[i], lam), normal_share(-zs[i]) - 1e-7) << lam;
    }
  }
}

TEST(Sampling, KeepsTheSpreadOfHugeConcentrationsAndRates) {
  seed(3);
  const auto is_normal = [](const Variable& samples, double center, double spread) {
    return follows(samples, [=](double x) { return normal_share((x - center) / spread); });
  };
  EXPECT_TRUE(is_normal(dist::Gamma(1e9, 1).sample(kDrawCount), 1e9, std::sqrt(1e9)));
  EXPECT_TRUE(is_normal(dist::Beta(1e8, 1e8).sample(kDrawCount), 0.5, std::sqrt(0.125e-8)));
  EXPECT_TRUE(is_normal(dist::Dirichlet(constant({1e8, 1e8})).sample(kDrawCount).T()[0], 0.5,
                        std::sqrt(0.125e-8)));
  EXPECT_TRUE(is_normal(dist::Poisson(array(1e20)).sample(kDrawCount), 1e20, 1e10));
  EXPECT_TRUE(holds(dist::Gamma(1e30, 2).sample(2), {2e30, 2e30}, 1e-6));
}

TEST(Sampling, PicksCornersInProportionWithTinyConcentrations) {
  seed(4);
  EXPECT_TRUE(occurs_as(cast(dist::Beta(3e-30, 1e-30).sample(kDrawCount) + 0.5, int32),
                        constant({0.25, 0.75})));
  EXPECT_TRUE(occurs_as(argmax(dist::Dirichlet(constant({1e-9, 3e-9, 6e-9})).sample(kDrawCount), 1),
                        constant({0.1, 0.3, 0.6})));
}

TEST(Sampling, StaysInsideTheSupportWithFiniteGradients) {
  seed(5);
  for (const Dtype dtype : kFloatDtypes) {
    const Variable small = leaf({1e-4, 0.05, 1}, dtype);
    const Variable loc = leaf({1, 0.33, -7}, dtype);
    const dist::Gamma gamma(small, 0.5);
    const dist::Beta beta(small, small);
    const dist::Dirichlet dirichlet(small);
    const dist::Uniform flat({.loc = loc, .scale = small * 3});
    const dist::LogNormal log_normal(loc - 20, small);
    for (const Distribution* d : std::initializer_list<const Distribution*>{
             &gamma, &beta, &dirichlet, &flat, &log_normal}) {
      const Variable x = d->sample(200);
      EXPECT_TRUE(all(isfinite(slope(x, small, false).array())).item<bool>()) << d->name() << dtype;
      if (d == &log_normal) {
        EXPECT_GT(min(x).item(), 0) << dtype;
      } else {
        EXPECT_TRUE(all(isfinite(d->log_prob(x).array())).item<bool>()) << d->name() << dtype;
      }
    }
  }
}

TEST(Sampling, CountsInProportion) {
  seed(6);
  const Array counts = arange(1500);
  for (const double lam : {0.3, 7.0, 20.0, 1000.0}) {
    const dist::Poisson poisson(lam);
    EXPECT_TRUE(occurs_as(poisson.sample(kDrawCount), poisson.prob(counts))) << lam;
  }
  for (const double p : {0.02, 0.7}) {
    const dist::Geometric geometric(p);
    EXPECT_TRUE(occurs_as(geometric.sample(kDrawCount), geometric.prob(counts))) << p;
    EXPECT_TRUE(occurs_as(dist::Bernoulli(p).sample(kDrawCount), constant({1 - p, p}))) << p;
  }
  const Array p = constant({2, 7}, {0, 0.1, 0.2, 0, 0.3, 0.4, 0, 0.3, 0.05, 0, 0.2, 0, 0.15, 0.3});
  const Variable classes = dist::Categorical(p).sample(kDrawCount);
  const Variable one_hots = dist::OneHotCategorical({.logit = log(p) + 50}).sample(kDrawCount);
  EXPECT_EQ(classes.dtype(), int32);
  EXPECT_TRUE(holds(sum(one_hots, 2), Values(2 * kDrawCount, 1)));
  for (int row = 0; row < 2; ++row) {
    EXPECT_TRUE(occurs_as(classes.T()[row], p[row]));
    EXPECT_TRUE(occurs_as(argmax(one_hots, 2).T()[row], p[row]));
  }
}

TEST(Sampling, GivesEachGaussianOfABatchItsOwnCovariance) {
  seed(7);
  const dist::MultivariateNormal d(
      constant({3, 1, 2}, {0, 1, 2, 3, 4, 5}),
      {.scale_tril = constant({2, 2, 2}, {1, 7, -0.5, 0.8, 0.4, 7, 0.6, 0.3})});
  const Variable x = d.sample(kDrawCount);
  const Variable offsets = x - d.mean();
  EXPECT_TRUE(matches(mean(x, 0), d.mean(), 0, 0.03));
  EXPECT_TRUE(matches(mean(expand_dims(offsets, -1) * expand_dims(offsets, -2), 0), d.covariance(),
                      0, 0.03));
  // Twice the deficit of log_prob from its peak is chi-square.
  EXPECT_TRUE(follows(d.log_prob(d.mean()) - d.log_prob(x),
                      [](double deficit) { return -std::expm1(-deficit); }));
}

TEST(Sampling, HasTheGradientsOfTheMoments) {
  for (const DistributionFamily& family : distribution_families()) {
    if (family.is_discrete || std::isnan(*family.want.mean)) continue;
    SCOPED_TRACE(family.name);
    seed(8);
    Variables parameters = leaves_of(family.inputs(float32));
    parameters.resize(family.p.size());
    const AnyDistribution d = family.first(parameters);
    const Variable x = d->sample(5 * kDrawCount);
    const Variables drawn{mean(x, 0), mean(square(x), 0)};
    const Variables known{d->mean(), d->variance() + square(d->mean())};
    const Variables got = weighted_gradients(drawn, parameters, false);
    const Variables want = weighted_gradients(known, parameters, false);
    for (std::size_t i = 0; i < want.size(); ++i) EXPECT_TRUE(matches(got[i], want[i], 0.04, 0.01));
  }
}

TEST(Sampling, HasTheHigherDerivativesOfGammasMeanLogarithm) {
  seed(9);
  const Variable k = leaf({0.05, 0.8, 30}, float64);
  const Variable drawn = mean(log(dist::Gamma(k, 1).sample(kDrawCount)), 0);
  for (const int order : {1, 2}) {
    EXPECT_TRUE(matches(derivative(drawn, k, order), derivative(digamma(k), k, order), 0.03));
  }
}

}  // namespace
}  // namespace catena::test
