#include "catena/distributions/multivariate.h"
#include "catena/functions/activation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/reduction.h"
#include "distributions/call.h"
#include "distributions/formulas.h"
#include "distributions/shares.h"
#include "distributions/variates.h"

namespace catena::distributions {
namespace {

/// The sum of the concentrations, with its axis if asked. It is NaN unless all are positive.
Variable total_concentration(const Variable& alpha, bool keepdims = false) {
  static const auto checked = fuse("Dirichlet", [](Expr a) { return guarded(a > 0, a); });
  return sum(checked(alpha), -1, {.keepdims = keepdims});
}

Shape event_of_concentrations(const Variable& alpha) {
  batch_of_vectors("Dirichlet", alpha);
  return {alpha.shape().at(-1)};
}

}  // namespace

Dirichlet::Dirichlet(const Variable& alpha)
    : Distribution("Dirichlet", batch_of_vectors("Dirichlet", alpha),
                   event_of_concentrations(alpha)),
      alpha_(alpha) {}

Variable Dirichlet::alpha0() const { return sum(alpha_, -1); }
std::string Dirichlet::support() const { return "[0, 1]"; }
std::map<std::string, Variable> Dirichlet::params() const { return {{"alpha", alpha_}}; }

Variable Dirichlet::log_prob(const Variable& x) const {
  constexpr const char* kName = "Dirichlet.log_prob";
  static const auto log_gamma = fuse(kName, [](Expr a) { return lgamma(a); });
  static const auto term = fuse(kName, [](Expr share, Expr a) {
    return times(a - 1, log(where(either(share < 0, share == kEndless), 1, share)));
  });
  static const auto weight =
      fuse(kName, [](Expr share) { return where(share < 0, kEndless, share); });
  static const auto combined = fuse(kName, [](Expr terms, Expr normalizer, Expr mass) {
    const Expr value = where(abs(mass - 1) > 0.01, -kEndless, terms - normalizer);
    return guarded(both(mass >= 0, abs(normalizer) >= 0), value);
  });
  const Call call(kName, alpha_, true);
  require_points(kName, *this, x);
  const Variable alpha = call.in(alpha_);
  const Variable shares = call.in(x);
  const Variable normalizer = sum(log_gamma(alpha), -1) - log_gamma(total_concentration(alpha));
  return call.out(
      combined(sum(term(shares, alpha), -1), normalizer, sum(weight(shares.detach()), -1)));
}

// The entropy and the divergence are those of the gamma variates, less those of their sum.
Variable Dirichlet::entropy() const {
  static const auto part = fuse("Dirichlet.entropy", gamma_entropy);
  static const auto whole = fuse("Dirichlet.entropy", [](Expr parts, Expr total, Expr freedom) {
    return parts - gamma_entropy(total) - freedom * digamma(total);
  });
  const Call call("Dirichlet.entropy", alpha_, true);
  const Variable alpha = call.in(alpha_);
  return call.out(whole(sum(part(alpha), -1), total_concentration(alpha), event_shape()[0] - 1));
}

Variable Dirichlet::divergence_from(const Distribution& q) const {
  static const auto part = fuse("kl_divergence", gamma_divergence);
  const Call call("kl_divergence", alpha_, true);
  const Variable a = call.in(alpha_);
  const Variable b = call.in(static_cast<const Dirichlet&>(q).alpha_);
  return call.out(sum(part(a, b), -1) - part(total_concentration(a), total_concentration(b)));
}

Variable Dirichlet::mean() const {
  const Call call("Dirichlet.mean", alpha_, true);
  const Variable alpha = call.in(alpha_);
  return call.out(alpha / total_concentration(alpha, true));
}

Variable Dirichlet::mode() const {
  static const auto excess_of =
      fuse("Dirichlet.mode", [](Expr a) { return guarded(a > 0, relu(a - 1)); });
  const Call call("Dirichlet.mode", alpha_, true);
  const Variable excess = excess_of(call.in(alpha_));
  return call.out(excess / sum(excess, -1, {.keepdims = true}));
}

Variable Dirichlet::variance() const {
  static const auto spread = fuse("Dirichlet.variance", [](Expr a, Expr total) {
    return (a / total) * ((total - a) / total) / (total + 1);
  });
  const Call call("Dirichlet.variance", alpha_, true);
  const Variable alpha = call.in(alpha_);
  return call.out(spread(alpha, total_concentration(alpha, true)));
}

Variable Dirichlet::covariance() const {
  const Call call("Dirichlet.covariance", alpha_, true);
  const Variable alpha = call.in(alpha_);
  const Variable total = total_concentration(alpha, true);
  return call.out(covariance_of_shares(alpha / total) / expand_dims(total + 1, -1));
}

// Gamma variates over their sum, taken in logarithms, since with a tiny alpha all may underflow.
Variable Dirichlet::sample_n(std::int64_t n) const {
  constexpr const char* kName = "Dirichlet.sample";
  static const auto log_scale = fuse(
      kName, [](Expr a, Expr largest) { return log((a + kGammaBoost) / (largest + kGammaBoost)); });
  static const auto at_least = fuse(kName, [](Expr x, Expr least) { return maximum(x, least); });
  const Call call(kName, alpha_);
  const Variable alpha = call.in(alpha_);
  const Variable logits = log_gamma_variates(shape_of_samples(n), alpha) +
                          log_scale(alpha, max(alpha.array(), -1, {.keepdims = true}));
  return call.out(at_least(softmax(logits, -1), least_sample(call.result_dtype())));
}

}  // namespace catena::distributions
