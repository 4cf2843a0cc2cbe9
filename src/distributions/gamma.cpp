// The gamma distribution, and the two of one number that are made from it.

#include "catena/distributions/continuous.h"
#include "catena/functions/arithmetic.h"
#include "distributions/law.h"
#include "distributions/variates.h"

namespace catena::distributions {
namespace {

class GammaLaw final : public Law {
 public:
  /// The concentration is `share` times the first parameter.
  GammaLaw(const char* name, const char* second, double share)
      : Law({.name = name,
             .support = "positive",
             .parameters = {"k", second},
             .uses_lgamma = true}),
        share_(share) {}

  Variable noise(const Shape& shape, const Variable& a, const Variable& /*theta*/) const override {
    return log_gamma_variates(shape, share_ == 1 ? a : share_ * a);
  }

 private:
  Expr k(Expr a) const { return share_ == 1 ? a : share_ * a; }

  Expr is_valid(Expr a, Expr theta) const override { return both(a > 0, theta > 0); }
  Expr is_outside(Expr x, Expr /*a*/, Expr /*theta*/) const override { return x < 0; }
  Expr log_prob(Expr x, Expr a, Expr theta) const override {
    return times(k(a) - 1, log(x)) - x / theta;
  }
  Expr log_normalizer(Expr a, Expr theta) const override {
    return lgamma(k(a)) + k(a) * log(theta);
  }
  Summary summary(Expr a, Expr theta) const override {
    return {.mean = k(a) * theta,
            .variance = k(a) * theta * theta,
            .stddev = sqrt(k(a)) * theta,
            .mode = relu(k(a) - 1) * theta,
            .entropy = gamma_entropy(k(a)) + log(theta)};
  }
  Expr divergence(Expr a, Expr theta, const Law& /*q*/, Expr q_a, Expr q_theta) const override {
    return gamma_divergence(k(a), k(q_a)) + k(a) * ((theta - q_theta) / q_theta) -
           k(q_a) * log_ratio(theta, q_theta);
  }
  Expr transform(Expr w, Expr a, Expr theta, const Rounding& rounding) const override {
    return maximum((k(a) + kGammaBoost) * exp(w) * theta, rounding.least);
  }

  double share_;
};

class BetaLaw final : public Law {
 public:
  BetaLaw()
      : Law({.name = "Beta", .support = "[0, 1]", .parameters = {"a", "b"}, .uses_lgamma = true}) {}

  Variable noise(const Shape& shape, const Variable& a, const Variable& b) const override {
    const Variable first = log_gamma_variates(shape, a);
    return first - log_gamma_variates(shape, b);
  }

 private:
  Expr is_valid(Expr a, Expr b) const override { return both(a > 0, b > 0); }
  Expr is_outside(Expr x, Expr /*a*/, Expr /*b*/) const override { return either(x<0, x> 1); }
  Expr log_prob(Expr x, Expr a, Expr b) const override {
    return times(a - 1, log(x)) + times(b - 1, log1p(-x));
  }
  Expr log_normalizer(Expr a, Expr b) const override {
    return lgamma(a) + lgamma(b) - lgamma(a + b);
  }
  Summary summary(Expr a, Expr b) const override {
    const Expr total = a + b;
    const Expr peak = relu(a - 1) / (relu(a - 1) + relu(b - 1));
    return {.mean = a / total,
            .variance = (a / total) * (b / total) / (total + 1),
            .mode = where(both(maximum(a, b) == 1, a != b), a > b, peak),
            .entropy = gamma_entropy(a) + gamma_entropy(b) - gamma_entropy(total) - digamma(total)};
  }
  Expr divergence(Expr a, Expr b, const Law& /*q*/, Expr c, Expr d) const override {
    return gamma_divergence(a, c) + gamma_divergence(b, d) - gamma_divergence(a + b, c + d);
  }
  // The share of the first of two gamma variates in their sum.
  Expr transform(Expr w, Expr a, Expr b, const Rounding& rounding) const override {
    const Expr x = sigmoid(w + log((a + kGammaBoost) / (b + kGammaBoost)));
    return minimum(maximum(x, rounding.least), 1 - 0.5 * rounding.spacing);
  }
};

const Law& gamma_law(bool is_chisquare) {
  static const GammaLaw gamma("Gamma", "theta", 1);
  static const GammaLaw chisquare("Chisquare", nullptr, 0.5);
  return is_chisquare ? chisquare : gamma;
}

}  // namespace

Gamma::Gamma(const Argument& k, const Argument& theta) : Univariate(gamma_law(false), {k, theta}) {}

Chisquare::Chisquare(const Argument& k) : Univariate(gamma_law(true), {k, 2}) {}

Beta::Beta(const Argument& a, const Argument& b) : Univariate(the_law<BetaLaw>(), {a, b}) {}

}  // namespace catena::distributions
