#pragma once

#include "catena/distributions/univariate.h"

// Continuous distributions of one number. Each has every method of Distribution, unless it says
// otherwise.
namespace catena::distributions {

/// Give one of the two.
struct NormalOptions {
  Variable scale = {};
  Variable log_scale = {};
};

/// The Gaussian with mean `loc` and standard deviation `scale`.
class Normal : public Univariate {
 public:
  Normal(const Argument& loc, const Argument& scale);
  Normal(const Argument& loc, const NormalOptions& options);

  /// The parameters.
  const Variable& loc() const { return first(); }
  Variable scale() const;
  Variable log_scale() const;
  std::map<std::string, Variable> params() const override;
};

/// The distribution of `exp(x)`, where x is `Normal(mu, sigma)`.
class LogNormal : public Univariate {
 public:
  LogNormal(const Argument& mu, const Argument& sigma);

  /// The parameters.
  const Variable& mu() const { return first(); }
  const Variable& sigma() const { return second(); }
};

/// The density is `1 / (pi scale (1 + z^2))`, with `z = (x - loc) / scale`. The mean and the
/// variance are NaN.
class Cauchy : public Univariate {
 public:
  Cauchy(const Argument& loc, const Argument& scale);

  /// The parameters.
  const Variable& loc() const { return first(); }
  const Variable& scale() const { return second(); }
};

/// The density is `exp(-z - exp(-z)) / scale`, with `z = (x - loc) / scale`.
class Gumbel : public Univariate {
 public:
  Gumbel(const Argument& loc, const Argument& scale);

  /// The parameters.
  const Variable& loc() const { return first(); }
  const Variable& scale() const { return second(); }
};

/// The density is `exp(-|x - loc| / scale) / (2 scale)`.
class Laplace : public Univariate {
 public:
  Laplace(const Argument& loc, const Argument& scale);

  /// The parameters.
  const Variable& loc() const { return first(); }
  const Variable& scale() const { return second(); }
};

/// Give `low` and `high`, or `loc` and `scale`.
struct UniformOptions {
  Variable low = {};
  Variable high = {};
  Variable loc = {};
  Variable scale = {};
};

/// Flat from `low` to `high`, both included, or from `loc` to `loc + scale`. It has no mode.
class Uniform : public Univariate {
 public:
  Uniform(const Argument& low, const Argument& high);
  explicit Uniform(const UniformOptions& options);

  /// The parameters.
  const Variable& low() const { return first(); }
  Variable high() const;
  const Variable& loc() const { return first(); }
  Variable scale() const;
};

/// The density is `lam exp(-lam x)`, for x from 0.
class Exponential : public Univariate {
 public:
  explicit Exponential(const Argument& lam);

  /// The parameter.
  const Variable& lam() const { return first(); }
};

/// The density is `alpha scale^alpha / x^(alpha + 1)`, for x from `scale`. The mean is infinite for
/// alpha up to 1, and the variance for alpha up to 2.
class Pareto : public Univariate {
 public:
  Pareto(const Argument& scale, const Argument& alpha);

  /// The parameters.
  const Variable& scale() const { return first(); }
  const Variable& alpha() const { return second(); }
};

// The next three have neither `cdf` and its kin nor `icdf`. They evaluate `log_prob` and the KL
// divergence in float64, where a concentration k leaves an error of about `1e-16 k log(k)`. Their
// samples come without rejection, from a distribution whose cdf is within 1e-8 of the true one, and
// never round to an end of the support, so their `log_prob` is finite.

/// The density is proportional to `x^(k - 1) exp(-x / theta)`, for x from 0.
class Gamma : public Univariate {
 public:
  Gamma(const Argument& k, const Argument& theta);

  /// The parameters.
  const Variable& k() const { return first(); }
  const Variable& theta() const { return second(); }
};

/// `Gamma(k / 2, 2)`, for k degrees of freedom.
class Chisquare : public Univariate {
 public:
  explicit Chisquare(const Argument& k);

  /// The parameter.
  const Variable& k() const { return first(); }
};

/// The density is proportional to `x^(a - 1) (1 - x)^(b - 1)`, for x from 0 to 1. The mode is NaN
/// where there is not just one.
class Beta : public Univariate {
 public:
  Beta(const Argument& a, const Argument& b);

  /// The parameters.
  const Variable& a() const { return first(); }
  const Variable& b() const { return second(); }
};

}  // namespace catena::distributions
