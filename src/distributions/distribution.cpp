#include "catena/distributions/distribution.h"

#include <memory>
#include <typeindex>

#include "catena/functions/arithmetic.h"
#include "catena/functions/math.h"
#include "core/checks.h"
#include "core/fork_safe_mutex.h"
#include "distributions/call.h"

namespace catena {
namespace {

using SharedDivergence = std::shared_ptr<const detail::Divergence>;
using Divergences = std::map<std::pair<std::type_index, std::type_index>, SharedDivergence>;

/// Hold its mutex.
Divergences& registered_divergences() {
  static auto* const divergences = new Divergences;
  return *divergences;
}

SharedDivergence find_divergence(const Distribution& p, const Distribution& q) {
  const std::scoped_lock lock(fork_safe_mutex<Divergences>());
  const auto found = registered_divergences().find({typeid(p), typeid(q)});
  return found == registered_divergences().end() ? nullptr : found->second;
}

[[noreturn]] void refuse_divergence(const Distribution& p, const Distribution& q) {
  fail<NotImplementedError>("kl_divergence", "there is none for {} and {}; add it with register_kl",
                            p.name(), q.name());
}

}  // namespace

using distributions::refuse_method;

Distribution::Distribution(std::string name, const Shape& batch_shape, const Shape& event_shape)
    : name_(std::move(name)), batch_shape_(batch_shape), event_shape_(event_shape) {}

std::string Distribution::support() const { refuse_method(name_, "support"); }
std::map<std::string, Variable> Distribution::params() const { refuse_method(name_, "params"); }

Variable Distribution::log_prob(const Variable& /*x*/) const { refuse_method(name_, "log_prob"); }
Variable Distribution::prob(const Variable& x) const { return exp(log_prob(x)); }
Variable Distribution::cdf(const Variable& /*x*/) const { refuse_method(name_, "cdf"); }
Variable Distribution::log_cdf(const Variable& x) const { return log(cdf(x)); }
Variable Distribution::survival_function(const Variable& x) const { return 1 - cdf(x); }
Variable Distribution::log_survival_function(const Variable& x) const {
  return log(survival_function(x));
}
Variable Distribution::icdf(const Variable& /*x*/) const { refuse_method(name_, "icdf"); }

Variable Distribution::entropy() const { refuse_method(name_, "entropy"); }
Variable Distribution::perplexity() const { return exp(entropy()); }
Variable Distribution::perplexity(const Variable& x) const { return exp(-log_prob(x)); }

Variable Distribution::mean() const { refuse_method(name_, "mean"); }
Variable Distribution::mode() const { refuse_method(name_, "mode"); }
Variable Distribution::variance() const { refuse_method(name_, "variance"); }
Variable Distribution::stddev() const { return sqrt(variance()); }
Variable Distribution::covariance() const {
  if (event_shape_.ndim() != 0) refuse_method(name_, "covariance");
  return variance();
}

Variable Distribution::sample_n(std::int64_t /*n*/) const { refuse_method(name_, "sample_n"); }

Variable Distribution::sample(const Shape& sample_shape) const {
  for (const std::int64_t length : sample_shape) {
    if (length < 0) {
      fail<ShapeError>(name_ + ".sample", "the shape {} has a negative length", sample_shape);
    }
  }
  using distributions::chained;
  const Shape shape = chained(chained(sample_shape, batch_shape_), event_shape_);
  const Variable samples = sample_n(sample_shape.elements());
  return samples.shape() == shape ? samples : samples.reshape(shape);
}

Shape Distribution::shape_of_samples(std::int64_t n) const {
  if (n < 0) fail<ShapeError>(name_ + ".sample", "the count {} is negative", n);
  using distributions::chained;
  return chained(chained({n}, batch_shape_), event_shape_);
}

Variable Distribution::divergence_from(const Distribution& q) const { refuse_divergence(*this, q); }

void detail::register_divergence(const std::type_info& p, const std::type_info& q,
                                 Divergence divergence) {
  SharedDivergence entry = std::make_shared<const Divergence>(std::move(divergence));
  const std::scoped_lock lock(fork_safe_mutex<Divergences>());
  registered_divergences()[{p, q}].swap(entry);
}

Variable kl_divergence(const Distribution& p, const Distribution& q) {
  if (const SharedDivergence registered = find_divergence(p, q)) return (*registered)(p, q);
  if (typeid(p) != typeid(q)) refuse_divergence(p, q);
  if (p.event_shape() != q.event_shape()) {
    fail<ShapeError>("kl_divergence", "the event shapes {} and {} differ", p.event_shape(),
                     q.event_shape());
  }
  broadcast_shapes("kl_divergence", p.batch_shape(), q.batch_shape());
  return p.divergence_from(q);
}

Variable cross_entropy(const Distribution& p, const Distribution& q) {
  const Variable divergence = kl_divergence(p, q);
  return p.entropy() + divergence;
}

}  // namespace catena
