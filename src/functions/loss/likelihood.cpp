#include <cmath>
#include <limits>
#include <numbers>

#include "autograd/record.h"
#include "catena/functions/fuse.h"
#include "catena/functions/likelihood_loss.h"
#include "functions/loss/batch_mean.h"
#include "functions/loss/operands.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

Variable reduce_likelihood(const Variable& terms, LikelihoodReduce reduction) {
  if (reduction == LikelihoodReduce::no) return terms;
  return reduction == LikelihoodReduce::sum ? sum(terms) : mean_loss(terms);
}

}  // namespace

Variable bernoulli_nll(const Variable& x, const Variable& y, const LikelihoodOptions& options) {
  constexpr const char* kName = "bernoulli_nll";
  // The shorter `softplus(y) - x y` cancels where the prediction is sure and right.
  static const auto term = fuse(kName, [](Expr p, Expr logit) {
    return multiply_or_zero(p, softplus(-logit)) + multiply_or_zero(1 - p, softplus(logit));
  });
  const Composite name(kName);
  require_float_pair(kName, x, y);
  return as_result_of(
      x, reduce_likelihood(term(in_compute_dtype(x), in_compute_dtype(y)), options.reduce));
}

Variable gaussian_nll(const Variable& x, const Variable& mean, const Variable& ln_var,
                      const LikelihoodOptions& options) {
  constexpr const char* kName = "gaussian_nll";
  static const auto term = fuse(kName, [](Expr value, Expr center, Expr v) {
    const Expr z = multiply_or_zero(value - center, exp(-0.5 * v));
    return 0.5 * (v + std::log(2 * std::numbers::pi)) + 0.5 * z * z;
  });
  const Composite name(kName);
  require_float_pair(kName, x, mean);
  require_float_pair(kName, x, ln_var);
  const Variable terms =
      term(in_compute_dtype(x), in_compute_dtype(mean), in_compute_dtype(ln_var));
  return as_result_of(x, reduce_likelihood(terms, options.reduce));
}

Variable gaussian_kl_divergence(const Variable& mean, const Variable& ln_var,
                                const LikelihoodOptions& options) {
  constexpr const char* kName = "gaussian_kl_divergence";
  static const auto term = fuse(kName, [](Expr center, Expr v) {
    const Expr finite = where(v == std::numeric_limits<double>::infinity(), 0, v);
    return 0.5 * center * center + 0.5 * (expm1(v) - finite);
  });
  const Composite name(kName);
  require_float_pair(kName, mean, ln_var);
  const Variable terms = term(in_compute_dtype(mean), in_compute_dtype(ln_var));
  return as_result_of(mean, reduce_likelihood(terms, options.reduce));
}

}  // namespace catena
