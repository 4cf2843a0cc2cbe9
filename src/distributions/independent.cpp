#include <algorithm>
#include <numeric>
#include <vector>

#include "catena/array/creation.h"
#include "catena/distributions/multivariate.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "core/checks.h"
#include "distributions/call.h"

namespace catena::distributions {
namespace {

/// The batch axes that stay batch axes.
Shape outer_batch(const std::shared_ptr<const Distribution>& base, std::optional<int> moved) {
  if (base == nullptr) fail<ValueError>("Independent", "the distribution is null");
  const Shape& batch = base->batch_shape();
  const int count = moved.value_or(std::max(batch.ndim() - 1, 0));
  if (count < 0 || count > batch.ndim()) {
    fail<ValueError>("Independent", "cannot take {} axes from the batch shape {}", count, batch);
  }
  return without_last(batch, count);
}

Shape joint_event(const std::shared_ptr<const Distribution>& base, std::optional<int> moved) {
  const int kept = outer_batch(base, moved).ndim();
  const Shape& batch = base->batch_shape();
  return chained(Shape(std::span(batch.begin() + kept, batch.end())), base->event_shape());
}

Axes moved_axes(const Independent& joint) {
  std::vector<int> axes(joint.reinterpreted_batch_ndims());
  std::iota(axes.begin(), axes.end(), -joint.reinterpreted_batch_ndims());
  return Axes(axes);
}

/// Where an event has an axis of length 1, a longer x would broadcast and add terms to its sum.
const Variable& fitted(const char* function, const Independent& joint, const Variable& x) {
  if (!x.defined()) fail<ValueError>(function, "x is not defined");
  const Shape& event = joint.event_shape();
  for (int axis = -std::min(event.ndim(), x.ndim()); axis < 0; ++axis) {
    if (x.shape().at(axis) != 1 && x.shape().at(axis) != event.at(axis)) {
      fail<ShapeError>(function, "x of shape {} does not fit the event shape {}", x.shape(), event);
    }
  }
  return x;
}

}  // namespace

Independent::Independent(std::shared_ptr<const Distribution> distribution,
                         std::optional<int> reinterpreted_batch_ndims)
    : Distribution("Independent", outer_batch(distribution, reinterpreted_batch_ndims),
                   joint_event(distribution, reinterpreted_batch_ndims)),
      distribution_(std::move(distribution)) {}

int Independent::reinterpreted_batch_ndims() const {
  return distribution_->batch_shape().ndim() - batch_shape().ndim();
}

std::string Independent::support() const { return distribution_->support(); }
std::map<std::string, Variable> Independent::params() const { return distribution_->params(); }

Variable Independent::log_prob(const Variable& x) const {
  return sum(distribution_->log_prob(fitted("Independent.log_prob", *this, x)), moved_axes(*this));
}

Variable Independent::prob(const Variable& x) const {
  return prod(distribution_->prob(fitted("Independent.prob", *this, x)), moved_axes(*this));
}

Variable Independent::cdf(const Variable& x) const {
  return prod(distribution_->cdf(fitted("Independent.cdf", *this, x)), moved_axes(*this));
}

Variable Independent::log_cdf(const Variable& x) const {
  return sum(distribution_->log_cdf(fitted("Independent.log_cdf", *this, x)), moved_axes(*this));
}

Variable Independent::survival_function(const Variable& x) const {
  const Variable& points = fitted("Independent.survival_function", *this, x);
  return prod(distribution_->survival_function(points), moved_axes(*this));
}

Variable Independent::log_survival_function(const Variable& x) const {
  const Variable& points = fitted("Independent.log_survival_function", *this, x);
  return sum(distribution_->log_survival_function(points), moved_axes(*this));
}

Variable Independent::entropy() const { return sum(distribution_->entropy(), moved_axes(*this)); }
Variable Independent::mean() const { return distribution_->mean(); }
Variable Independent::mode() const { return distribution_->mode(); }
Variable Independent::variance() const { return distribution_->variance(); }
Variable Independent::stddev() const { return distribution_->stddev(); }
Variable Independent::sample_n(std::int64_t n) const { return distribution_->sample_n(n); }

Variable Independent::covariance() const {
  const Composite name("Independent.covariance");
  if (reinterpreted_batch_ndims() == 0) return distribution_->covariance();
  const Shape& part = distribution_->event_shape();
  const std::int64_t size = part.elements();
  const std::int64_t parts = without_last(event_shape(), part.ndim()).elements();
  const Variable blocks =
      distribution_->covariance().reshape({batch_shape().elements(), parts, size, 1, size});
  const Array is_diagonal = eye(parts, bool_, blocks.device()).reshape({parts, 1, parts, 1});
  return where(is_diagonal, blocks, 0)
      .reshape(chained(batch_shape(), {parts * size, parts * size}));
}

Variable Independent::divergence_from(const Distribution& q) const {
  const Distribution& other = *static_cast<const Independent&>(q).distribution_;
  if (distribution_->event_shape() != other.event_shape()) {
    fail<NotImplementedError>("kl_divergence", "the parts have different event shapes, {} and {}",
                              distribution_->event_shape(), other.event_shape());
  }
  return sum(kl_divergence(*distribution_, other), moved_axes(*this));
}

}  // namespace catena::distributions
