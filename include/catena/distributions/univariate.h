#pragma once

#include <initializer_list>

#include "catena/autograd/argument.h"
#include "catena/distributions/distribution.h"

namespace catena {

namespace detail {
class Law;
}

namespace distributions {

/// What the built-in distributions of one number share. Their parameters broadcast to the batch
/// shape. Variables among them have one float dtype and one device, which arrays and numbers take;
/// numbers alone take those of `config()`.
class Univariate : public Distribution {
 public:
  std::string support() const override;
  std::map<std::string, Variable> params() const override;

  Variable log_prob(const Variable& x) const override;
  Variable prob(const Variable& x) const override;
  Variable cdf(const Variable& x) const override;
  Variable log_cdf(const Variable& x) const override;
  Variable survival_function(const Variable& x) const override;
  Variable log_survival_function(const Variable& x) const override;
  Variable icdf(const Variable& x) const override;

  /// The same for a number.
  Variable log_prob(double x) const { return log_prob(point(x)); }
  Variable prob(double x) const { return prob(point(x)); }
  Variable cdf(double x) const { return cdf(point(x)); }
  Variable log_cdf(double x) const { return log_cdf(point(x)); }
  Variable survival_function(double x) const { return survival_function(point(x)); }
  Variable log_survival_function(double x) const { return log_survival_function(point(x)); }
  Variable icdf(double x) const { return icdf(point(x)); }

  Variable entropy() const override;
  Variable mean() const override;
  Variable mode() const override;
  Variable variance() const override;
  Variable stddev() const override;
  Variable sample_n(std::int64_t n) const override;

 protected:
  /// For the built-in classes. Derive your own from Distribution.
  Univariate(const detail::Law& law, std::initializer_list<Argument> parameters);
  const detail::Law& law() const { return *law_; }
  /// The parameters as they were given. The second may be absent.
  const Variable& first() const { return first_; }
  const Variable& second() const { return second_; }

 private:
  Univariate(Variables parameters, const detail::Law& law);

  Variable point(double x) const;
  Variable divergence_from(const Distribution& q) const override;

  const detail::Law* law_;
  Variable first_;
  Variable second_;
};

}  // namespace distributions
}  // namespace catena
