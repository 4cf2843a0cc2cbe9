// The distributions that shift and stretch a standard one, and the log-normal.

#include <cmath>

#include "catena/array/random.h"
#include "catena/distributions/continuous.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/math.h"
#include "distributions/law.h"

namespace catena::distributions {
namespace {

using std::numbers::egamma;
using std::numbers::ln2;
using std::numbers::pi;

class LocationScaleLaw : public Law {
 public:
  explicit LocationScaleLaw(const char* name) : Law({name, "real", {"loc", "scale"}}) {}

 protected:
  Expr is_valid(Expr loc, Expr scale) const override { return both(abs(loc) >= 0, scale >= 0); }
};

class NormalLaw : public Law {
 public:
  static constexpr std::size_t kByLogScale = 1;
  using Law::Law;

  Variable noise(const Shape& shape, const Variable& loc, const Variable& /*s*/) const override {
    return normal(shape, 0, 1, loc.dtype(), loc.device());
  }

 protected:
  // s is the scale or its logarithm.
  bool is_by_log() const { return traits().form == kByLogScale; }
  Expr scale(Expr s) const { return is_by_log() ? exp(s) : s; }
  Expr log_scale(Expr s) const { return is_by_log() ? s : log(s); }
  Expr standardized(Expr x, Expr loc, Expr s) const {
    return is_by_log() ? times(x - loc, exp(-s)) : (x - loc) / s;
  }
  static Tails standard_tails(Expr z) { return {ndtr(z), ndtr(-z), log_ndtr(z), log_ndtr(-z)}; }

  Expr is_valid(Expr loc, Expr s) const override {
    return both(abs(loc) >= 0, s >= (is_by_log() ? -kEndless : 0));
  }
  Expr log_prob(Expr x, Expr loc, Expr s) const override {
    const Expr z = standardized(x, loc, s);
    return times(-0.5 * z, z) - log_scale(s) - kLogRootTwoPi;
  }
  std::optional<Tails> tails(Expr x, Expr loc, Expr s) const override {
    return standard_tails(standardized(x, loc, s));
  }
  std::optional<Expr> icdf(Expr u, Expr loc, Expr s) const override {
    return loc + times(scale(s), ndtri(u));
  }
  Summary summary(Expr loc, Expr s) const override {
    return {.mean = loc,
            .stddev = scale(s),
            .mode = loc,
            .entropy = log_scale(s) + (kLogRootTwoPi + 0.5)};
  }
  Expr divergence(Expr loc, Expr s, const Law& q, Expr q_loc, Expr q_s) const override {
    const auto& other = static_cast<const NormalLaw&>(q);
    const Expr t =
        is_by_log() || other.is_by_log() ? log_scale(s) - other.log_scale(q_s) : log_ratio(s, q_s);
    return 0.5 * (expm1(2 * t) + squared(other.standardized(loc, q_loc, q_s))) - t;
  }
  Expr transform(Expr z, Expr loc, Expr s, const Rounding& /*rounding*/) const override {
    return loc + scale(s) * z;
  }
};

class LogNormalLaw final : public NormalLaw {
 public:
  LogNormalLaw() : NormalLaw({"LogNormal", "positive", {"mu", "sigma"}}) {}

 private:
  Expr is_outside(Expr x, Expr /*mu*/, Expr /*sigma*/) const override { return x <= 0; }
  Expr log_prob(Expr x, Expr mu, Expr sigma) const override {
    return NormalLaw::log_prob(log(x), mu, sigma) - log(x);
  }
  std::optional<Tails> tails(Expr x, Expr mu, Expr sigma) const override {
    return standard_tails(where(x <= 0, -kEndless, standardized(log(x), mu, sigma)));
  }
  std::optional<Expr> icdf(Expr u, Expr mu, Expr sigma) const override {
    return exp(*NormalLaw::icdf(u, mu, sigma));
  }
  Summary summary(Expr mu, Expr sigma) const override {
    const Expr spread = squared(sigma);
    const Expr share = 0 - expm1(-spread);
    return {.mean = exp(mu + 0.5 * spread),
            .variance = times(exp(2 * (mu + spread)), share),
            .stddev = times(exp(mu + spread), sqrt(share)),
            .mode = exp(mu - spread),
            .entropy = mu + *NormalLaw::summary(mu, sigma).entropy};
  }
  Expr transform(Expr z, Expr mu, Expr sigma, const Rounding& rounding) const override {
    return maximum(exp(mu + sigma * z), rounding.least);
  }
};

class CauchyLaw final : public LocationScaleLaw {
 public:
  CauchyLaw() : LocationScaleLaw("Cauchy") {}

 private:
  /// `log(1 + z^2)`, where the square need not fit.
  static Expr log1p_square(Expr z) {
    return where(abs(z) > 1e9, 2 * log(abs(z)), log1p(squared(z)));
  }
  static Expr standard_cdf(Expr z) {
    const Expr is_far = z < -1;
    return where(is_far, 0, 0.5) + arctan(where(is_far, -1 / z, z)) / pi;
  }

  Expr log_prob(Expr x, Expr loc, Expr scale) const override {
    return -log1p_square((x - loc) / scale) - log(scale) - std::log(pi);
  }
  std::optional<Tails> tails(Expr x, Expr loc, Expr scale) const override {
    const Expr z = (x - loc) / scale;
    return Tails::of_probabilities(standard_cdf(z), standard_cdf(-z));
  }
  // The angle is measured from the nearest of 0, 1/2 and 1, so that it keeps u's digits.
  std::optional<Expr> icdf(Expr u, Expr loc, Expr scale) const override {
    const Expr edge = where(u < 0.5, u, 1 - u);
    const Expr is_far = edge < 0.25;
    const Expr slope = tan(pi * where(is_far, edge, u - 0.5));
    return loc + times(scale, where(is_far, where(u < 0.5, -1, 1) / slope, slope));
  }
  Summary summary(Expr loc, Expr scale) const override {
    return {.mean = kUndefined,
            .variance = kUndefined,
            .stddev = kUndefined,
            .mode = loc,
            .entropy = log(scale) + std::log(4 * pi)};
  }
  Expr divergence(Expr loc, Expr scale, const Law& /*q*/, Expr q_loc, Expr q_scale) const override {
    const Expr unit = 2 * sqrt(scale) * sqrt(q_scale);
    return log1p_square((scale - q_scale) / unit) + log1p_square((loc - q_loc) / (scale + q_scale));
  }
};

class GumbelLaw final : public LocationScaleLaw {
 public:
  GumbelLaw() : LocationScaleLaw("Gumbel") {}

 private:
  Expr log_prob(Expr x, Expr loc, Expr scale) const override {
    const Expr z = maximum((x - loc) / scale, -1000);  // the result is -inf well before that
    return -z - exp(-z) - log(scale);
  }
  std::optional<Tails> tails(Expr x, Expr loc, Expr scale) const override {
    const Expr z = (x - loc) / scale;
    Tails sides = Tails::of_log_survival(-exp(-z)).mirrored();
    sides.log_survival = where(z > 40, -z, sides.log_survival);
    return sides;
  }
  std::optional<Expr> icdf(Expr u, Expr loc, Expr scale) const override {
    return loc - times(scale, log(0 - log(u)));
  }
  Summary summary(Expr loc, Expr scale) const override {
    return {.mean = loc + egamma * scale,
            .stddev = pi / std::sqrt(6.0) * scale,
            .mode = loc,
            .entropy = log(scale) + (egamma + 1)};
  }
  Expr divergence(Expr loc, Expr scale, const Law& /*q*/, Expr q_loc, Expr q_scale) const override {
    const Expr ratio = scale / q_scale;
    const Expr z = (loc - q_loc) / q_scale;
    return egamma * (ratio - 1) - log_ratio(scale, q_scale) + (z + expm1(lgamma(ratio + 1) - z));
  }
};

// A distance is taken with `where`, as `abs` would lose the derivatives of smooth results at 0.
class LaplaceLaw final : public LocationScaleLaw {
 public:
  LaplaceLaw() : LocationScaleLaw("Laplace") {}

 private:
  Expr log_prob(Expr x, Expr loc, Expr scale) const override {
    return -abs(x - loc) / scale - log(scale) - ln2;
  }
  std::optional<Tails> tails(Expr x, Expr loc, Expr scale) const override {
    const Expr z = (x - loc) / scale;
    const Expr is_left = z < 0;
    const Expr log_small = where(is_left, z, -z) - ln2;
    const Expr small = 0.5 * exp(where(is_left, z, -z));
    return Tails{where(is_left, small, 1 - small), where(is_left, 1 - small, small),
                 where(is_left, log_small, log1p(-small)),
                 where(is_left, log1p(-small), log_small)};
  }
  std::optional<Expr> icdf(Expr u, Expr loc, Expr scale) const override {
    const Expr is_left = u < 0.5;
    const Expr depth = log(2 * where(is_left, u, 1 - u));
    return loc + times(scale, where(is_left, depth, -depth));
  }
  Summary summary(Expr loc, Expr scale) const override {
    return {.mean = loc,
            .variance = 2 * squared(scale),
            .stddev = std::numbers::sqrt2 * scale,
            .mode = loc,
            .entropy = log(scale) + (1 + ln2)};
  }
  Expr divergence(Expr loc, Expr scale, const Law& /*q*/, Expr q_loc, Expr q_scale) const override {
    const Expr distance = where(loc < q_loc, q_loc - loc, loc - q_loc);
    return (distance + scale * exp(-distance / scale)) / q_scale - 1 - log_ratio(scale, q_scale);
  }
};

class UniformLaw final : public Law {
 public:
  static constexpr std::size_t kByScale = 1;
  using Law::Law;

 private:
  // b is the upper end or the width.
  Expr high(Expr low, Expr b) const { return traits().form == kByScale ? low + b : b; }
  Expr width(Expr low, Expr b) const { return traits().form == kByScale ? b : b - low; }

  Expr is_valid(Expr low, Expr b) const override { return both(abs(low) >= 0, width(low, b) >= 0); }
  Expr is_outside(Expr x, Expr low, Expr b) const override {
    return either(x<low, x> high(low, b));
  }
  Expr log_prob(Expr /*x*/, Expr low, Expr b) const override { return -log(width(low, b)); }
  std::optional<Expr> prob(Expr /*x*/, Expr low, Expr b) const override {
    return 1 / width(low, b);
  }
  std::optional<Tails> tails(Expr x, Expr low, Expr b) const override {
    const auto share = [&](Expr length) { return minimum(maximum(length / width(low, b), 0), 1); };
    return Tails::of_probabilities(share(x - low), share(high(low, b) - x));
  }
  std::optional<Expr> icdf(Expr u, Expr low, Expr b) const override {
    return low + u * width(low, b);
  }
  Summary summary(Expr low, Expr b) const override {
    return {.mean = low + 0.5 * width(low, b),
            .stddev = width(low, b) / std::sqrt(12.0),
            .entropy = log(width(low, b))};
  }
  Expr divergence(Expr low, Expr b, const Law& q, Expr q_low, Expr q_b) const override {
    const auto& other = static_cast<const UniformLaw&>(q);
    return where(either(low<q_low, high(low, b)> other.high(q_low, q_b)), kEndless,
                 log_ratio(other.width(q_low, q_b), width(low, b)));
  }
  // Half a step under the upper end, a sample cannot round to a number above it.
  Expr transform(Expr u, Expr low, Expr b, const Rounding& rounding) const override {
    const Expr top = high(low, b) - 0.5 * (abs(high(low, b)) * rounding.spacing);
    return minimum(*icdf(u, low, b), maximum(low, top));
  }
};

const Law& normal_law(bool is_by_log) {
  static const NormalLaw by_scale({"Normal", "real", {"loc", "scale"}});
  static const NormalLaw by_log({"Normal", "real", {"loc", "log_scale"}, NormalLaw::kByLogScale});
  return is_by_log ? by_log : by_scale;
}

const Law& uniform_law(bool is_by_scale) {
  static const UniformLaw by_ends({"Uniform", "[low, high]", {"low", "high"}});
  static const UniformLaw by_scale(
      {"Uniform", "[low, high]", {"loc", "scale"}, UniformLaw::kByScale});
  return is_by_scale ? by_scale : by_ends;
}

const Law& uniform_law(const UniformOptions& options) {
  const bool by_ends = options.low.defined();
  if (options.high.defined() != by_ends || options.loc.defined() == by_ends ||
      options.scale.defined() == by_ends) {
    fail<ValueError>("Uniform", "give low and high, or loc and scale");
  }
  return uniform_law(!by_ends);
}

}  // namespace

Normal::Normal(const Argument& loc, const Argument& scale)
    : Univariate(normal_law(false), {loc, scale}) {}

Normal::Normal(const Argument& loc, const NormalOptions& options)
    : Univariate(normal_law(options.log_scale.defined()),
                 {loc, one_of("Normal", "scale and log_scale", options.scale, options.log_scale)}) {
}

Variable Normal::scale() const { return &law() == &normal_law(true) ? exp(second()) : second(); }

Variable Normal::log_scale() const {
  return &law() == &normal_law(true) ? second() : log(second());
}

std::map<std::string, Variable> Normal::params() const {
  return {{"loc", loc()}, {"scale", scale()}};
}

LogNormal::LogNormal(const Argument& mu, const Argument& sigma)
    : Univariate(the_law<LogNormalLaw>(), {mu, sigma}) {}

Cauchy::Cauchy(const Argument& loc, const Argument& scale)
    : Univariate(the_law<CauchyLaw>(), {loc, scale}) {}

Gumbel::Gumbel(const Argument& loc, const Argument& scale)
    : Univariate(the_law<GumbelLaw>(), {loc, scale}) {}

Laplace::Laplace(const Argument& loc, const Argument& scale)
    : Univariate(the_law<LaplaceLaw>(), {loc, scale}) {}

Uniform::Uniform(const Argument& low, const Argument& high)
    : Univariate(uniform_law(false), {low, high}) {}

Uniform::Uniform(const UniformOptions& options)
    : Univariate(uniform_law(options), {options.low.defined() ? options.low : options.loc,
                                        options.low.defined() ? options.high : options.scale}) {}

Variable Uniform::high() const {
  return &law() == &uniform_law(true) ? low() + second() : second();
}

Variable Uniform::scale() const {
  return &law() == &uniform_law(true) ? second() : second() - low();
}

}  // namespace catena::distributions
