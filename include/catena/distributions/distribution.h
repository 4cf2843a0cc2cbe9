#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <typeinfo>
#include <utility>

#include "catena/autograd/variable.h"
#include "catena/core/error.h"

namespace catena {

/// A distribution was asked for what it does not have, or a pair has no KL divergence.
struct NotImplementedError : Error {
  using Error::Error;
};

/// A batch of probability distributions. The built-in ones are in `catena::distributions`.
///
///     const distributions::Normal posterior(mu, {.log_scale = s});
///     const Variable z = posterior.sample(10);
///     const Variable penalty = kl_divergence(posterior, distributions::Normal(0, 1));
///
/// A distribution holds its parameters and caches nothing, so it is cheap to make and to copy. A
/// point x ends with the event shape, and its other axes broadcast against the batch shape. One
/// that needs no gradient may have any dtype. Values are never checked on the host: a point outside
/// the support has a `log_prob` of -inf and adds nothing to any gradient, and a parameter outside
/// its range gives NaN. A method that the distribution lacks throws NotImplementedError.
///
/// For a distribution of your own, derive from this class and override what you have.
class Distribution {
 public:
  virtual ~Distribution() = default;

  /// The name of the class, as errors give it.
  const std::string& name() const { return name_; }
  /// The shape of the batch, in which each distribution has parameters of its own.
  const Shape& batch_shape() const { return batch_shape_; }
  /// The shape of one outcome.
  const Shape& event_shape() const { return event_shape_; }
  /// The possible outcomes in words: "real", "positive", "[0, 1]".
  virtual std::string support() const;
  /// The parameters by name.
  virtual std::map<std::string, Variable> params() const;

  /// The logarithm of the density, or of the probability where outcomes are discrete.
  virtual Variable log_prob(const Variable& x) const;
  /// By default `exp(log_prob(x))`.
  virtual Variable prob(const Variable& x) const;
  /// The probability of an outcome of at most x.
  virtual Variable cdf(const Variable& x) const;
  /// By default `log(cdf(x))`. The built-in ones are accurate in both tails.
  virtual Variable log_cdf(const Variable& x) const;
  /// The probability of an outcome above x. By default `1 - cdf(x)`.
  virtual Variable survival_function(const Variable& x) const;
  /// By default `log(survival_function(x))`. The built-in ones are accurate in both tails.
  virtual Variable log_survival_function(const Variable& x) const;
  /// The inverse of `cdf`, for x from 0 to 1.
  virtual Variable icdf(const Variable& x) const;

  /// In nats, of the batch shape.
  virtual Variable entropy() const;
  /// `exp(entropy())`.
  Variable perplexity() const;
  /// `exp(-log_prob(x))`.
  Variable perplexity(const Variable& x) const;

  // These four have the batch shape and then the event shape.
  virtual Variable mean() const;
  /// The most likely outcome.
  virtual Variable mode() const;
  virtual Variable variance() const;
  /// By default `sqrt(variance())`.
  virtual Variable stddev() const;
  /// (batch..., n, n), for events of n elements. For events without axes it is the variance.
  virtual Variable covariance() const;

  /// Draws from the library's random stream, of shape (sample_shape..., batch..., event...). Those
  /// of a continuous distribution are smooth functions of its parameters and of noise, so they have
  /// gradients of any order. Those of a discrete one are constants.
  Variable sample(const Shape& sample_shape = {}) const;
  /// `sample({n})`.
  template <std::integral Count>
  Variable sample(Count n) const {
    return sample(Shape{static_cast<std::int64_t>(n)});
  }
  /// `sample({n})`, as the method to override.
  virtual Variable sample_n(std::int64_t n) const;

 protected:
  /// A subclass gives its own name and its shapes.
  Distribution(std::string name, const Shape& batch_shape, const Shape& event_shape = {});
  Distribution(const Distribution&) = default;
  Distribution(Distribution&&) = default;
  Distribution& operator=(const Distribution&) = default;
  Distribution& operator=(Distribution&&) = default;

  /// The shape of `sample_n(n)`. Throws ShapeError if n is negative.
  Shape shape_of_samples(std::int64_t n) const;

 private:
  /// It checks the shapes, and then asks `divergence_from`.
  friend Variable kl_divergence(const Distribution& p, const Distribution& q);

  /// For a q of this class, whose shapes fit.
  virtual Variable divergence_from(const Distribution& q) const;

  std::string name_;
  Shape batch_shape_;
  Shape event_shape_;
};

/// The Kullback-Leibler divergence, the mean under p of `log p - log q`. Batch shapes broadcast.
/// Every built-in distribution has it with another of its class; for any other pair it throws
/// NotImplementedError, unless `register_kl` has given one. The result has p's dtype, and so must
/// those parameters of q that need a gradient.
Variable kl_divergence(const Distribution& p, const Distribution& q);

/// `p.entropy() + kl_divergence(p, q)`.
Variable cross_entropy(const Distribution& p, const Distribution& q);

namespace detail {
using Divergence = std::function<Variable(const Distribution&, const Distribution&)>;
void register_divergence(const std::type_info& p, const std::type_info& q, Divergence divergence);

template <std::derived_from<Distribution> P, std::derived_from<Distribution> Q>
void register_divergence(std::function<Variable(const P&, const Q&)> typed) {
  register_divergence(typeid(P), typeid(Q),
                      [typed = std::move(typed)](const Distribution& p, const Distribution& q) {
                        return typed(static_cast<const P&>(p), static_cast<const Q&>(q));
                      });
}
}  // namespace detail

/// Gives `kl_divergence` a formula for exactly the two classes that the function takes, in that
/// order, in place of any earlier one.
///
///     register_kl([](const Mine& p, const distributions::Normal& q) { return ...; });
template <class Function>
void register_kl(Function function) {
  detail::register_divergence(std::function(std::move(function)));
}

}  // namespace catena
