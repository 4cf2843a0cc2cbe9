// The exponential distribution, and Pareto's, which is that of its exponential.

#include "catena/distributions/continuous.h"
#include "distributions/law.h"

namespace catena::distributions {
namespace {

/// The KL divergence between exponential distributions with these rates.
Expr rate_divergence(Expr rate, Expr q_rate) {
  return (q_rate - rate) / rate - log_ratio(q_rate, rate);
}

class ExponentialLaw final : public Law {
 public:
  ExponentialLaw() : Law({"Exponential", "positive", {"lam"}}) {}

 private:
  Expr is_valid(Expr lam, Expr /*b*/) const override { return lam >= 0; }
  Expr is_outside(Expr x, Expr /*lam*/, Expr /*b*/) const override { return x < 0; }
  Expr log_prob(Expr x, Expr lam, Expr /*b*/) const override { return log(lam) - times(lam, x); }
  std::optional<Tails> tails(Expr x, Expr lam, Expr /*b*/) const override {
    return Tails::of_log_survival(where(x < 0, 0, -times(lam, x)));
  }
  std::optional<Expr> icdf(Expr u, Expr lam, Expr /*b*/) const override { return -log1p(-u) / lam; }
  Summary summary(Expr lam, Expr /*b*/) const override {
    return {.mean = 1 / lam, .stddev = 1 / lam, .mode = 0, .entropy = 1 - log(lam)};
  }
  Expr divergence(Expr lam, Expr /*b*/, const Law& /*q*/, Expr q_lam, Expr /*d*/) const override {
    return rate_divergence(lam, q_lam);
  }
};

class ParetoLaw final : public Law {
 public:
  ParetoLaw() : Law({"Pareto", "[scale, inf]", {"scale", "alpha"}}) {}

 private:
  Expr is_valid(Expr scale, Expr alpha) const override { return both(scale > 0, alpha > 0); }
  Expr is_outside(Expr x, Expr scale, Expr /*alpha*/) const override { return x < scale; }
  Expr log_prob(Expr x, Expr scale, Expr alpha) const override {
    return log(alpha) - log(x) - times(alpha, log_ratio(x, scale));
  }
  std::optional<Tails> tails(Expr x, Expr scale, Expr alpha) const override {
    return Tails::of_log_survival(where(x < scale, 0, -times(alpha, log_ratio(x, scale))));
  }
  std::optional<Expr> icdf(Expr u, Expr scale, Expr alpha) const override {
    return times(scale, exp(-log1p(-u) / alpha));
  }
  Summary summary(Expr scale, Expr alpha) const override {
    const Expr stddev = times(scale / (alpha - 1), sqrt(alpha / (alpha - 2)));
    return {.mean = where(alpha > 1, times(scale, alpha / (alpha - 1)), kEndless),
            .stddev = where(alpha > 2, stddev, kEndless),
            .mode = scale,
            .entropy = log_ratio(scale, alpha) + 1 / alpha + 1};
  }
  Expr divergence(Expr scale, Expr alpha, const Law& /*q*/, Expr q_scale,
                  Expr q_alpha) const override {
    return where(scale < q_scale, kEndless,
                 times(q_alpha, log_ratio(scale, q_scale)) + rate_divergence(alpha, q_alpha));
  }
};

}  // namespace

Exponential::Exponential(const Argument& lam) : Univariate(the_law<ExponentialLaw>(), {lam}) {}

Pareto::Pareto(const Argument& scale, const Argument& alpha)
    : Univariate(the_law<ParetoLaw>(), {scale, alpha}) {}

}  // namespace catena::distributions
