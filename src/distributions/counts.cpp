// The discrete distributions of one number.

#include "catena/array/random.h"
#include "catena/distributions/discrete.h"
#include "catena/functions/activation.h"
#include "catena/functions/fuse.h"
#include "distributions/law.h"
#include "distributions/variates.h"

namespace catena::distributions {
namespace {

/// The chances p of success and q of failure.
struct Trial {
  static Trial of_probability(Expr p) { return {p, 1 - p, log(p), log1p(-p)}; }
  static Trial of_logit(Expr x) { return {sigmoid(x), sigmoid(-x), -softplus(-x), -softplus(x)}; }

  Expr entropy() const { return entropy_term(p, log_p) + entropy_term(q, log_q); }
  Expr divergence(const Trial& other) const {
    return divergence_term(p, log_p, other.log_p) + divergence_term(q, log_q, other.log_q);
  }

  Expr p;
  Expr q;
  Expr log_p;
  Expr log_q;
};

Expr is_probability(Expr p) { return both(p >= 0, p <= 1); }

class BernoulliLaw final : public Law {
 public:
  BernoulliLaw(bool is_by_logit, bool is_binary)
      : Law({.name = "Bernoulli",
             .support = "{0, 1}",
             .parameters = {is_by_logit ? "logit" : "p"},
             .form = bit_if(is_by_logit, 0) | bit_if(is_binary, 1),
             .is_discrete = true}) {}

  static bool is_by_logit(const Law& law) { return has_bit(law.traits().form, 0); }
  static bool is_binary(const Law& law) { return has_bit(law.traits().form, 1); }

 private:
  static Trial trial(const Law& law, Expr a) {
    return is_by_logit(law) ? Trial::of_logit(a) : Trial::of_probability(a);
  }

  Expr is_valid(Expr a, Expr /*b*/) const override {
    return is_by_logit(*this) ? a >= -kEndless : is_probability(a);
  }
  Expr is_outside(Expr x, Expr /*a*/, Expr /*b*/) const override {
    return is_binary(*this) ? both(x != 0, x != 1) : either(x<0, x> 1);
  }
  Expr log_prob(Expr x, Expr a, Expr /*b*/) const override {
    const Trial chances = trial(*this, a);
    return times(x, chances.log_p) + times(1 - x, chances.log_q);
  }
  std::optional<Expr> prob(Expr x, Expr a, Expr /*b*/) const override {
    const Trial chances = trial(*this, a);
    return x * chances.p + (1 - x) * chances.q;
  }
  Summary summary(Expr a, Expr /*b*/) const override {
    const Trial chances = trial(*this, a);
    return {.mean = chances.p,
            .variance = times(chances.p, chances.q),
            .stddev = exp(0.5 * (chances.log_p + chances.log_q)),
            .mode = chances.p > chances.q,
            .entropy = chances.entropy()};
  }
  Expr divergence(Expr a, Expr /*b*/, const Law& q, Expr q_a, Expr /*d*/) const override {
    return trial(*this, a).divergence(trial(q, q_a));
  }
  Expr transform(Expr u, Expr a, Expr /*b*/, const Rounding& /*rounding*/) const override {
    return u < trial(*this, a).p;
  }
};

class GeometricLaw final : public Law {
 public:
  GeometricLaw()
      : Law({.name = "Geometric",
             .support = "positive integer",
             .parameters = {"p"},
             .is_discrete = true}) {}

 private:
  Expr is_valid(Expr p, Expr /*b*/) const override { return is_probability(p); }
  Expr is_outside(Expr x, Expr /*p*/, Expr /*b*/) const override {
    return either(x < 1, x != floor(x));
  }
  Expr log_prob(Expr x, Expr p, Expr /*b*/) const override {
    return times(x - 1, log1p(-p)) + log(p);
  }
  std::optional<Tails> tails(Expr x, Expr p, Expr /*b*/) const override {
    return Tails::of_log_survival(where(x < 1, 0, times(floor(x), log1p(-p))));
  }
  Summary summary(Expr p, Expr /*b*/) const override {
    return {.mean = 1 / p,
            .variance = (1 - p) / p / p,
            .stddev = sqrt(1 - p) / p,
            .mode = 1,
            .entropy = where(p == 0, kEndless, Trial::of_probability(p).entropy() / p)};
  }
  Expr divergence(Expr p, Expr /*b*/, const Law& /*q*/, Expr q_p, Expr /*d*/) const override {
    return divide_or_zero(Trial::of_probability(p).divergence(Trial::of_probability(q_p)), p);
  }
  Expr transform(Expr u, Expr p, Expr /*b*/, const Rounding& /*rounding*/) const override {
    return 1 + floor(abs(log(u) / log1p(-p)));
  }
};

class PoissonLaw final : public Law {
 public:
  PoissonLaw()
      : Law({.name = "Poisson",
             .support = "non negative integer",
             .parameters = {"lam"},
             .uses_lgamma = true,
             .is_discrete = true}) {}

  Variable noise(const Shape& shape, const Variable& lam, const Variable& /*b*/) const override {
    return normal(shape, 0, 1, float64, lam.device());
  }

 private:
  Expr is_valid(Expr lam, Expr /*b*/) const override { return lam >= 0; }
  Expr is_outside(Expr x, Expr /*lam*/, Expr /*b*/) const override {
    return either(x < 0, x != floor(x));
  }
  Expr log_prob(Expr x, Expr lam, Expr /*b*/) const override {
    return times(x, log(lam)) - lgamma(x + 1);
  }
  Expr log_normalizer(Expr lam, Expr /*b*/) const override { return lam; }
  Summary summary(Expr lam, Expr /*b*/) const override {
    return {.mean = lam, .variance = lam, .mode = floor(lam)};
  }
  Expr divergence(Expr lam, Expr /*b*/, const Law& /*q*/, Expr q_lam, Expr /*d*/) const override {
    return where(lam == 0, 0, times(lam, log_ratio(lam, q_lam))) + (q_lam - lam);
  }
  Expr transform(Expr z, Expr lam, Expr /*b*/, const Rounding& /*rounding*/) const override {
    return poisson_quantile(lam, z);
  }
};

const Law& bernoulli_law(bool is_by_logit, bool is_binary) {
  static const std::array<BernoulliLaw, 4> laws{
      {{false, false}, {true, false}, {false, true}, {true, true}}};
  return laws[bit_if(is_by_logit, 0) | bit_if(is_binary, 1)];
}

}  // namespace

Bernoulli::Bernoulli(const Argument& p) : Univariate(bernoulli_law(false, false), {p}) {}

Bernoulli::Bernoulli(const BernoulliOptions& options)
    : Univariate(bernoulli_law(options.logit.defined(), options.binary_check),
                 {one_of("Bernoulli", "p and logit", options.p, options.logit)}) {}

Variable Bernoulli::p() const {
  return BernoulliLaw::is_by_logit(law()) ? sigmoid(first()) : first();
}

Variable Bernoulli::logit() const {
  static const auto logit_of = fuse("Bernoulli.logit", [](Expr p) { return log(p) - log1p(-p); });
  return BernoulliLaw::is_by_logit(law()) ? first() : logit_of(first());
}

bool Bernoulli::binary_check() const { return BernoulliLaw::is_binary(law()); }

std::map<std::string, Variable> Bernoulli::params() const { return {{"logit", logit()}}; }

Geometric::Geometric(const Argument& p) : Univariate(the_law<GeometricLaw>(), {p}) {}

Poisson::Poisson(const Argument& lam) : Univariate(the_law<PoissonLaw>(), {lam}) {}

}  // namespace catena::distributions
