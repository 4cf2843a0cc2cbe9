#include <vector>

#include "autograd/precision.h"
#include "catena/array/random.h"
#include "catena/distributions/multivariate.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "distributions/call.h"
#include "distributions/formulas.h"

namespace catena::distributions {
namespace {

constexpr const char* kGaussianName = "MultivariateNormal";

const Variable& given_matrix(const MultivariateNormalOptions& options) {
  return one_of(kGaussianName, "scale_tril and covariance", options.scale_tril, options.covariance);
}

Shape gaussian_event(const Variable& loc, const Variable& matrix) {
  require_parameter(kGaussianName, loc);
  require_mixable(kGaussianName, loc.dtype(), matrix.dtype());
  require_same_device(kGaussianName, loc.device(), matrix.device());
  if (loc.ndim() < 1 || matrix.ndim() < 2 || matrix.shape().at(-1) != loc.shape().at(-1) ||
      matrix.shape().at(-2) != loc.shape().at(-1)) {
    fail<ShapeError>(kGaussianName, "the shapes {} and {} do not fit (..., d) and (..., d, d)",
                     loc.shape(), matrix.shape());
  }
  return {loc.shape().at(-1)};
}

Shape gaussian_batch(const Variable& loc, const Variable& matrix) {
  gaussian_event(loc, matrix);
  return broadcast_shapes(kGaussianName, without_last(loc.shape()),
                          without_last(matrix.shape(), 2));
}

/// Applies matrices (..., d, d) to vectors (..., d) with `on_columns`. The vectors that share a
/// matrix become the columns of one operand, so no matrix is repeated.
template <class OnColumns>
Variable mapped_vectors(const Variable& matrices, const Variable& vectors, OnColumns on_columns) {
  const std::int64_t d = vectors.shape().at(-1);
  Shape own = without_last(matrices.shape(), 2);
  const Shape all = broadcast_shapes(kGaussianName, own, without_last(vectors.shape()));
  while (own.ndim() < all.ndim()) own.insert(0, 1);

  std::vector<int> order;
  std::int64_t columns = 1;
  for (int axis = 0; axis < all.ndim(); ++axis) {
    if (own[axis] != 1) order.push_back(axis);
  }
  for (int axis = 0; axis < all.ndim(); ++axis) {
    if (own[axis] != 1) continue;
    order.push_back(axis);
    columns *= all[axis];
  }
  order.push_back(all.ndim());
  std::vector<int> back(order.size());
  for (std::size_t at = 0; at < order.size(); ++at) back[order[at]] = static_cast<int>(at);

  const Variable grouped = broadcast_to(vectors, chained(all, {d})).transpose(Axes(order));
  const Variable result = on_columns(matrices.reshape({own.elements(), d, d}),
                                     swapaxes(grouped.reshape({own.elements(), columns, d}), 1, 2));
  return swapaxes(result, 1, 2).reshape(grouped.shape()).transpose(Axes(back));
}

Variable sum_of_squares(const Variable& x, const Axes& axes) {
  static const auto squares = fuse(kGaussianName, squared);
  return sum(squares(x), axes);
}

/// The square of Mahalanobis's distance. An offset that is not finite stays out of the solution,
/// where it would spread NaN to the distance and to every gradient.
Variable squared_distance(const Variable& factor, const Variable& x, const Variable& loc) {
  static const auto split = fuse(kGaussianName, [](Expr point, Expr center) {
    const Expr offset = point - center;
    const Expr is_finite = abs(offset) < kEndless;
    return std::array{where(is_finite, offset, 0), where(is_finite, 0, abs(offset))};
  });
  static const auto joined =
      fuse(kGaussianName, [](Expr near, Expr far) { return where(far == 0, near, far); });
  const auto [offsets, excess] = split(x, loc);
  const Variable z = mapped_vectors(
      factor, offsets,
      [](const Variable& l, const Variable& columns) { return solve_triangular(l, columns); });
  return joined(sum_of_squares(z, -1), sum(excess.array(), -1));
}

Variable log_determinant_of_factor(const Variable& factor) {
  static const auto log_size = fuse(kGaussianName, [](Expr x) { return log(abs(x)); });
  return sum(log_size(diagonal(factor, 0, -2, -1)), -1);
}

}  // namespace

MultivariateNormal::MultivariateNormal(const Variable& loc,
                                       const MultivariateNormalOptions& options)
    : Distribution(kGaussianName, gaussian_batch(loc, given_matrix(options)),
                   gaussian_event(loc, given_matrix(options))),
      loc_(loc),
      matrix_(given_matrix(options)),
      has_covariance_(options.covariance.defined()) {}

Variable MultivariateNormal::factor(Dtype dtype) const {
  const Variable matrix = converted(matrix_, dtype);
  return has_covariance_ ? cholesky(matrix) : tril(matrix);
}

Variable MultivariateNormal::scale_tril() const {
  if (!has_covariance_) return matrix_;
  const Call call("MultivariateNormal.scale_tril", loc_);
  return call.out(factor(call.work_dtype()));
}

std::string MultivariateNormal::support() const { return "real"; }

std::map<std::string, Variable> MultivariateNormal::params() const {
  return {{"loc", loc_}, {"scale_tril", scale_tril()}};
}

Variable MultivariateNormal::log_prob(const Variable& x) const {
  const Call call("MultivariateNormal.log_prob", loc_);
  require_points(call.function(), *this, x);
  static const auto combined =
      fuse(call.function(), [](Expr distance, Expr log_det, Expr constant) {
        return where(distance == kEndless, -kEndless, -0.5 * distance - log_det - constant);
      });
  const Variable l = factor(call.work_dtype());
  return call.out(combined(squared_distance(l, call.in(x), call.in(loc_)),
                           log_determinant_of_factor(l), kLogRootTwoPi * static_cast<double>(d())));
}

Variable MultivariateNormal::entropy() const {
  const Call call("MultivariateNormal.entropy", loc_);
  const Variable entropy = log_determinant_of_factor(factor(call.work_dtype())) +
                           (kLogRootTwoPi + 0.5) * static_cast<double>(d());
  return broadcast_to(call.out(entropy), batch_shape());
}

Variable MultivariateNormal::mean() const {
  return broadcast_to(loc_, chained(batch_shape(), event_shape()));
}

Variable MultivariateNormal::mode() const { return mean(); }

Variable MultivariateNormal::variance() const {
  const Call call("MultivariateNormal.variance", loc_);
  return broadcast_to(call.out(sum_of_squares(factor(call.work_dtype()), -1)),
                      chained(batch_shape(), event_shape()));
}

Variable MultivariateNormal::covariance() const {
  const Call call("MultivariateNormal.covariance", loc_);
  const Variable l = factor(call.work_dtype());
  return broadcast_to(call.out(matmul(l, l, {.transb = true})), chained(batch_shape(), {d(), d()}));
}

Variable MultivariateNormal::sample_n(std::int64_t n) const {
  const Call call("MultivariateNormal.sample", loc_);
  const Array noise = normal(shape_of_samples(n), 0, 1, call.work_dtype(), call.device());
  const Variable offsets =
      mapped_vectors(factor(call.work_dtype()), noise,
                     [](const Variable& l, const Variable& columns) { return matmul(l, columns); });
  return call.out(call.in(loc_) + offsets);
}

Variable MultivariateNormal::divergence_from(const Distribution& q) const {
  const auto& other = static_cast<const MultivariateNormal&>(q);
  const Call call("kl_divergence", loc_);
  const Variable q_loc = call.in(other.loc_);
  const Variable l = factor(call.work_dtype());
  const Variable q_l = other.factor(call.work_dtype());
  const Variable squares = sum_of_squares(solve_triangular(q_l, l), {-2, -1}) +
                           squared_distance(q_l, call.in(loc_), q_loc);
  return call.out(0.5 * (squares - d()) +
                  (log_determinant_of_factor(q_l) - log_determinant_of_factor(l)));
}

}  // namespace catena::distributions
