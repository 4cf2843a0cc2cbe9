#include "distributions/law.h"

#include "catena/functions/fuse.h"
#include "distributions/variates.h"

namespace catena {
namespace distributions {
namespace {

constexpr std::array kMethodNames{"log_prob",
                                  "prob",
                                  "cdf",
                                  "log_cdf",
                                  "survival_function",
                                  "log_survival_function",
                                  "icdf",
                                  "log_prob",
                                  "entropy",
                                  "mean",
                                  "mode",
                                  "variance",
                                  "stddev",
                                  "sample"};

std::size_t input_count(Method method) {
  if (method <= Method::prob) return 4;
  if (method <= Method::icdf) return 3;
  return method == Method::sample ? 5 : 2;
}

}  // namespace

Tails Tails::of_log_survival(Expr log_survival) {
  const Expr cdf = 0 - expm1(log_survival);
  const Expr survival = exp(log_survival);
  return {cdf, survival, of_probabilities(cdf, survival).log_cdf, log_survival};
}

Tails Tails::of_probabilities(Expr cdf, Expr survival) {
  const Expr is_left = cdf < survival;
  return {cdf, survival, where(is_left, log(cdf), log1p(-survival)),
          where(is_left, log1p(-cdf), log(survival))};
}

}  // namespace distributions

namespace detail {

using distributions::both;
using distributions::either;
using distributions::guarded;
using distributions::kEndless;
using distributions::Method;

Variable Law::noise(const Shape& shape, const Variable& a, const Variable& /*b*/) const {
  return distributions::open_uniform(shape, traits_.is_discrete ? float64 : a.dtype(), a.device());
}

Expr Law::is_outside(Expr /*x*/, Expr /*a*/, Expr /*b*/) const { return 0; }
Expr Law::log_normalizer(Expr /*a*/, Expr /*b*/) const { return 0; }
std::optional<Expr> Law::prob(Expr /*x*/, Expr /*a*/, Expr /*b*/) const { return {}; }
std::optional<Law::Tails> Law::tails(Expr /*x*/, Expr /*a*/, Expr /*b*/) const { return {}; }
std::optional<Expr> Law::icdf(Expr /*u*/, Expr /*a*/, Expr /*b*/) const { return {}; }

Expr Law::transform(Expr noise, Expr a, Expr b, const Rounding& /*rounding*/) const {
  return icdf(noise, a, b).value();
}

Expr Law::density(Method method, Expr x, Expr a, Expr b, Expr normalizer) const {
  const Expr is_out = either(abs(x) == kEndless, is_outside(x, a, b));
  const Expr harmless = where(is_out, 0.5, x);
  const Expr logarithm = log_prob(harmless, a, b) - normalizer;
  if (method == Method::log_prob) return where(is_out, -kEndless, logarithm);
  return where(is_out, 0, prob(harmless, a, b).value_or(exp(logarithm)));
}

std::optional<Expr> Law::tail(Method method, Expr x, Expr a, Expr b) const {
  const Expr is_infinite = abs(x) == kEndless;
  const std::optional<Tails> given = tails(where(is_infinite, 0.5, x), a, b);
  if (!given) return {};
  const bool is_cdf = method <= Method::log_cdf;
  const Tails sides = is_cdf ? *given : given->mirrored();
  const Expr is_certain = is_cdf ? x > 0 : x < 0;
  if (method == Method::cdf || method == Method::survival_function) {
    return where(is_infinite, is_certain, sides.cdf);
  }
  return where(is_infinite, where(is_certain, 0, -kEndless), sides.log_cdf);
}

std::optional<Expr> Law::statistic(Method method, Expr a, Expr b) const {
  const Summary all = summary(a, b);
  switch (method) {
    case Method::entropy: return all.entropy;
    case Method::mean: return all.mean;
    case Method::mode: return all.mode;
    case Method::variance: return all.variance ? all.variance : distributions::squared(*all.stddev);
    case Method::stddev: return all.stddev ? all.stddev : sqrt(*all.variance);
    default: return log_normalizer(a, b);
  }
}

std::optional<Expr> Law::value(Method method, std::span<const Expr> inputs) const {
  const bool has_point = inputs.size() > 2;
  const Expr x = inputs[0];
  const Expr a = inputs[has_point ? 1 : 0];
  const Expr b = inputs[has_point ? 2 : 1];
  std::optional<Expr> result;
  Expr is_defined = is_valid(a, b);
  if (!has_point) {
    result = statistic(method, a, b);
  } else if (method == Method::sample) {
    result = transform(x, a, b, {inputs[3], inputs[4]});
  } else if (method == Method::icdf) {
    result = icdf(x, a, b);
    is_defined = both(is_defined, both(x >= 0, x <= 1));
  } else {
    result = method <= Method::prob ? density(method, x, a, b, inputs[3]) : tail(method, x, a, b);
    is_defined = both(is_defined, x == x);  // NOLINT(misc-redundant-expression): not NaN
  }
  if (!result) return {};
  return guarded(is_defined, *result);
}

// Threads that trace at once get the same formula.
const Formula& Law::formula(Method method) const {
  const auto index = static_cast<std::size_t>(method);
  if (const Formula* known = formulas_[index].load()) return *known;
  const char* method_name = distributions::kMethodNames[index];
  const Program& program =
      trace(distributions::input_count(method), [&](std::span<const Expr> inputs) {
        const std::optional<Expr> result = value(method, inputs);
        if (!result) distributions::refuse_method(traits_.name, method_name);
        return std::vector{*result};
      });
  return *(formulas_[index] =
               &name_formula(std::string(traits_.name) + "." + method_name, program));
}

const Formula& Law::divergence_formula(const Law& other) const {
  std::atomic<const Formula*>& slot = divergences_[other.traits_.form];
  if (const Formula* known = slot.load()) return *known;
  const Program& program = trace([&](Expr a, Expr b, Expr c, Expr d) {
    return guarded(both(is_valid(a, b), other.is_valid(c, d)), divergence(a, b, other, c, d));
  });
  return *(slot = &name_formula("kl_divergence", program));
}

}  // namespace detail
}  // namespace catena
