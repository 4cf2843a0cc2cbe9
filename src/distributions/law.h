#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "autograd/elementwise.h"
#include "catena/distributions/univariate.h"
#include "distributions/call.h"
#include "distributions/formulas.h"

namespace catena {
namespace distributions {

/// The probabilities on either side of a point. Each is accurate where it is small.
struct Tails {
  static Tails of_log_survival(Expr log_survival);
  static Tails of_probabilities(Expr cdf, Expr survival);
  Tails mirrored() const { return {survival, cdf, log_survival, log_cdf}; }

  Expr cdf;
  Expr survival;
  Expr log_cdf;
  Expr log_survival;
};

/// What depends on the parameters alone. Of the variance and the deviation, one is enough.
struct Summary {
  Expr mean;
  std::optional<Expr> variance = {};
  std::optional<Expr> stddev = {};
  std::optional<Expr> mode = {};
  std::optional<Expr> entropy = {};
};

/// Of the dtype to which a sample will be rounded.
struct Rounding {
  /// The smallest positive number that survives.
  Expr least;
  /// The distance from 1 to the next number.
  Expr spacing;
};

/// The formulas of a Law that become one fused function each.
enum class Method : std::uint8_t {
  // Of a point, the parameters and the normaliser.
  log_prob,
  prob,
  // Of a point and the parameters.
  cdf,
  log_cdf,
  survival_function,
  log_survival_function,
  icdf,
  // Of the parameters.
  log_normalizer,
  entropy,
  mean,
  mode,
  variance,
  stddev,
  // Of noise, the parameters and a Rounding.
  sample,
};

struct LawTraits {
  const char* name;
  const char* support;
  /// Null for one that the user does not give.
  std::array<const char*, 2> parameters;
  /// Tells apart the laws of one class, such as those by a scale and by its logarithm.
  std::size_t form = 0;
  /// Then it works in float64, and has a `log_normalizer`.
  bool uses_lgamma = false;
  bool is_discrete = false;
};

}  // namespace distributions

/// The mathematics of a Univariate, as formulas in a point x and the parameters a and b. They may
/// assume that x is finite and that the parameters are valid. Make each law static.
class detail::Law {
 public:
  explicit Law(const distributions::LawTraits& traits) : traits_(traits) {}
  Law(const Law&) = delete;
  Law& operator=(const Law&) = delete;

  const distributions::LawTraits& traits() const { return traits_; }

  /// Traced on first use. Throws NotImplementedError for one that the law lacks.
  const Formula& formula(distributions::Method method) const;
  /// Of this law's parameters and then the other's, which is of the same class.
  const Formula& divergence_formula(const Law& other) const;

  /// What `transform` turns into samples. By default it is uniform, without its ends.
  virtual Variable noise(const Shape& shape, const Variable& a, const Variable& b) const;

 protected:
  /// Trivial, so that a law outlives every static distribution.
  ~Law() = default;

  using Tails = distributions::Tails;
  using Summary = distributions::Summary;
  using Rounding = distributions::Rounding;

  virtual Expr is_valid(Expr a, Expr b) const = 0;
  virtual Expr is_outside(Expr x, Expr a, Expr b) const;
  /// For x in the support, before the `log_normalizer` is subtracted.
  virtual Expr log_prob(Expr x, Expr a, Expr b) const = 0;
  /// Apart from `log_prob`, so that it is computed once for all points.
  virtual Expr log_normalizer(Expr a, Expr b) const;
  /// Where it is not `exp(log_prob)`.
  virtual std::optional<Expr> prob(Expr x, Expr a, Expr b) const;
  virtual std::optional<Tails> tails(Expr x, Expr a, Expr b) const;
  virtual std::optional<Expr> icdf(Expr u, Expr a, Expr b) const;
  virtual Summary summary(Expr a, Expr b) const = 0;
  /// From the law q with the parameters c and d.
  virtual Expr divergence(Expr a, Expr b, const Law& q, Expr c, Expr d) const = 0;
  /// By default `icdf`.
  virtual Expr transform(Expr noise, Expr a, Expr b, const Rounding& rounding) const;

 private:
  static constexpr std::size_t kMethods = static_cast<int>(distributions::Method::sample) + 1;
  static constexpr std::size_t kMostForms = 4;

  Expr density(distributions::Method method, Expr x, Expr a, Expr b, Expr normalizer) const;
  std::optional<Expr> tail(distributions::Method method, Expr x, Expr a, Expr b) const;
  std::optional<Expr> statistic(distributions::Method method, Expr a, Expr b) const;
  std::optional<Expr> value(distributions::Method method, std::span<const Expr> inputs) const;

  distributions::LawTraits traits_;
  mutable std::array<std::atomic<const Formula*>, kMethods> formulas_{};
  mutable std::array<std::atomic<const Formula*>, kMostForms> divergences_{};
};

namespace distributions {

using catena::detail::Law;

/// The one instance of a law that has a single form.
template <class Concrete>
const Law& the_law() {
  static const Concrete law;
  return law;
}

}  // namespace distributions

}  // namespace catena
