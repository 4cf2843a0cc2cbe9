#pragma once

#include "catena/distributions/univariate.h"

// Discrete distributions. Samples have the dtype of the parameters, except Categorical's. An
// outcome of probability 0 adds nothing to an entropy or a KL divergence, nor to their gradients.
namespace catena::distributions {

/// Give `p` or `logit`.
struct BernoulliOptions {
  Variable p = {};
  /// `log(p / (1 - p))`, which may be infinite.
  Variable logit = {};
  /// Count every x but 0 and 1 as outside the support. Otherwise one between them is a soft target,
  /// for which `log_prob` and `prob` are linear.
  bool binary_check = false;
};

/// 1 with probability p, else 0. It has neither `cdf` and its kin nor `icdf`.
class Bernoulli : public Univariate {
 public:
  explicit Bernoulli(const Argument& p);
  explicit Bernoulli(const BernoulliOptions& options);

  /// The parameters.
  Variable p() const;
  Variable logit() const;
  bool binary_check() const;
  std::map<std::string, Variable> params() const override;
};

/// The number of trials, from 1, until one succeeds with probability p. It has no `icdf`.
class Geometric : public Univariate {
 public:
  explicit Geometric(const Argument& p);

  /// The parameter.
  const Variable& p() const { return first(); }
};

/// The number of events, from 0, where `lam` are expected. It has no entropy, and neither `cdf` and
/// its kin nor `icdf`. Samples come without rejection, and differ from exact ones with a
/// probability under 1e-7.
class Poisson : public Univariate {
 public:
  explicit Poisson(const Argument& lam);

  /// The parameter.
  const Variable& lam() const { return first(); }
};

/// Give one of the two, of shape (batch..., classes).
struct CategoricalOptions {
  /// It must sum to 1 over the classes.
  Variable p = {};
  /// `log(p)`, up to a constant. A class of -inf never occurs.
  Variable logit = {};
};

/// What Categorical and OneHotCategorical share.
class CategoricalBase : public Distribution {
 public:
  /// The probabilities and their logarithms, (batch..., classes).
  Variable p() const;
  Variable log_p() const;
  std::map<std::string, Variable> params() const override;
  Variable entropy() const override;

 protected:
  /// For the two built-in classes. Derive your own from Distribution.
  CategoricalBase(const char* name, const CategoricalOptions& options, bool is_one_hot);

  /// The probabilities or the logits.
  const Variable& scores() const { return scores_; }
  bool has_logits() const { return has_logits_; }
  /// (n, batch...), and -1 where the probabilities are not valid.
  Array draw_classes(const char* function, std::int64_t n) const;

 private:
  Variable divergence_from(const Distribution& q) const override;

  Variable scores_;
  bool has_logits_;
};

/// The number of one class, from 0. It has `log_prob`, `prob`, an entropy and a mode. The mode and
/// the samples are int32, and a sample is -1 where the probabilities are negative, NaN or all 0.
class Categorical : public CategoricalBase {
 public:
  explicit Categorical(const Variable& p);
  explicit Categorical(const CategoricalOptions& options);

  std::string support() const override;
  /// x holds whole numbers of any dtype. Throws IndexError for one that is not a class.
  Variable log_prob(const Variable& x) const override;
  Variable mode() const override;
  Variable sample_n(std::int64_t n) const override;
};

/// One class, as a vector with a single 1. It has neither `cdf` and its kin nor `icdf`.
class OneHotCategorical : public CategoricalBase {
 public:
  explicit OneHotCategorical(const Variable& p);
  explicit OneHotCategorical(const CategoricalOptions& options);

  std::string support() const override;
  /// `sum(x * log_p())` over the classes, so x may be a soft target.
  Variable log_prob(const Variable& x) const override;
  Variable mean() const override;
  Variable mode() const override;
  Variable variance() const override;
  Variable covariance() const override;
  Variable sample_n(std::int64_t n) const override;
};

}  // namespace catena::distributions
