#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <utility>

#include "catena/distributions/distribution.h"

// Distributions whose events have axes.
namespace catena::distributions {

/// Over vectors of shares that sum to 1, with a density proportional to `prod(x^(alpha - 1))`. It
/// has neither `cdf` and its kin nor `icdf`, and is as accurate as Gamma.
class Dirichlet : public Distribution {
 public:
  /// alpha is (batch..., n).
  explicit Dirichlet(const Variable& alpha);

  /// The parameter.
  const Variable& alpha() const { return alpha_; }
  /// The sum of alpha over its last axis.
  Variable alpha0() const;

  std::string support() const override;
  std::map<std::string, Variable> params() const override;
  /// A point is outside the support if a share is negative, or their sum is not within 0.01 of 1.
  Variable log_prob(const Variable& x) const override;
  Variable entropy() const override;
  Variable mean() const override;
  /// Shares whose alpha is under 1 are 0. It is NaN where no alpha is over 1.
  Variable mode() const override;
  Variable variance() const override;
  Variable covariance() const override;
  Variable sample_n(std::int64_t n) const override;

 private:
  Variable divergence_from(const Distribution& q) const override;

  Variable alpha_;
};

/// Give one of the two, of shape (batch..., d, d). Only the lower triangle is read.
struct MultivariateNormalOptions {
  /// The L for which the covariance is `L L^T`.
  Variable scale_tril = {};
  /// Each method factorises it, and throws as `cholesky` does.
  Variable covariance = {};
};

/// The Gaussian over vectors. It has neither `cdf` and its kin nor `icdf`.
class MultivariateNormal : public Distribution {
 public:
  /// loc is (batch..., d), and its batch axes broadcast against the matrix's.
  MultivariateNormal(const Variable& loc, const MultivariateNormalOptions& options);

  /// The parameters.
  const Variable& loc() const { return loc_; }
  Variable scale_tril() const;
  /// The length of an event.
  std::int64_t d() const { return event_shape()[0]; }

  std::string support() const override;
  std::map<std::string, Variable> params() const override;
  Variable log_prob(const Variable& x) const override;
  Variable entropy() const override;
  Variable mean() const override;
  Variable mode() const override;
  Variable variance() const override;
  Variable covariance() const override;
  Variable sample_n(std::int64_t n) const override;

 private:
  Variable factor(Dtype dtype) const;
  Variable divergence_from(const Distribution& q) const override;

  Variable loc_;
  Variable matrix_;
  bool has_covariance_;
};

/// Another distribution, whose last batch axes count as axes of one event: `log_prob`, the entropy
/// and the KL divergence are summed over them. `cdf` is the probability that every element is at
/// most its x, and `survival_function` that every element is above. It has no `icdf`.
class Independent : public Distribution {
 public:
  /// Keeps a copy of the distribution. By default all batch axes but the first move to the event;
  /// to wrap an Independent rather than copy it, give the count. Throws ValueError for a count that
  /// is negative or too large.
  template <std::derived_from<Distribution> Base>
  explicit Independent(const Base& distribution, std::optional<int> reinterpreted_batch_ndims = {})
      : Independent(std::make_shared<Base>(distribution), reinterpreted_batch_ndims) {}
  /// The same for a distribution whose class is known only at run time.
  explicit Independent(std::shared_ptr<const Distribution> distribution,
                       std::optional<int> reinterpreted_batch_ndims = {});

  /// What it wraps, and how many batch axes of that are event axes here.
  const Distribution& distribution() const { return *distribution_; }
  int reinterpreted_batch_ndims() const;

  std::string support() const override;
  std::map<std::string, Variable> params() const override;
  Variable log_prob(const Variable& x) const override;
  Variable prob(const Variable& x) const override;
  Variable cdf(const Variable& x) const override;
  Variable log_cdf(const Variable& x) const override;
  Variable survival_function(const Variable& x) const override;
  Variable log_survival_function(const Variable& x) const override;
  Variable entropy() const override;
  Variable mean() const override;
  Variable mode() const override;
  Variable variance() const override;
  Variable stddev() const override;
  /// Block-diagonal, over the flattened event.
  Variable covariance() const override;
  Variable sample_n(std::int64_t n) const override;

 private:
  Variable divergence_from(const Distribution& q) const override;

  std::shared_ptr<const Distribution> distribution_;
};

}  // namespace catena::distributions
