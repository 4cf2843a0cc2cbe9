// ZCA whitening. The derivatives of the inverse square root divide by sums of its eigenvalues, and
// never by their differences as those of eigenvectors do, so equal eigenvalues are nothing special.

#include <algorithm>

#include "autograd/record.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/normalization.h"
#include "catena/functions/reduction.h"
#include "functions/loss/operands.h"
#include "functions/normalization/eps.h"
#include "functions/normalization/running_average.h"
#include "functions/normalization/statistic.h"

namespace catena {
namespace {

/// The eigenvalues (groups, 1, size) and the eigenvectors of symmetric matrices.
struct WhiteningBasis {
  Array values;
  Array vectors;
};

/// The Z of `P Z + Z P = R`, for the positive definite P that has this basis.
Variable solve_lyapunov(const Variable& p, const WhiteningBasis& basis, const Variable& r) {
  const Array& v = basis.vectors;
  const Array rotated = matmul(matmul(v, r.array(), {.transa = true}), v);
  const Array divided = rotated / (basis.values + swapaxes(basis.values, 1, 2));
  return record("solve_lyapunov", {&p, &r}, matmul(matmul(v, divided), v, {.transb = true}),
                {.inputs = 1, .outputs = 1}, [basis](Backward& pass) {
                  const Variable gr = solve_lyapunov(pass.input(0), basis, pass.grad());
                  if (pass.needs(0)) {
                    const Variable z = pass.output();
                    pass.add(0, -matmul(gr, z, {.transb = true}) - matmul(z, gr, {.transa = true}));
                  }
                  if (pass.needs(1)) pass.add(1, gr);
                });
}

/// `(covariance + eps I)^(-1/2)`.
Variable whitening_matrix(const Variable& covariance, double eps) {
  const Eigensystem system = eigh(covariance.detach());
  // Rounding can leave an eigenvalue of 0 below it.
  const Array values = 1 / sqrt(maximum(system.eigenvalues.array(), 0) + eps);
  const WhiteningBasis basis{expand_dims(values, 1), system.eigenvectors.array()};
  return record("inverse_square_root", {&covariance},
                matmul(basis.vectors * basis.values, basis.vectors, {.transb = true}),
                {.outputs = 1}, [basis](Backward& pass) {
                  const Variable p = pass.output();
                  const Variable inverse = matmul(p, p);
                  pass.add(
                      0, -matmul(matmul(inverse, solve_lyapunov(p, basis, pass.grad())), inverse));
                });
}

/// `x x^T` in float64, since the small eigenvalues of a float32 one are noise far above eps. Its
/// gradient takes one product, in x's dtype.
Variable scatter_matrix(const Variable& x) {
  const Array wide = x.array().astype(float64);
  return record("scatter_matrix", {&x}, matmul(wide, wide, {.transb = true}), {.inputs = 1},
                [](Backward& pass) {
                  const Variable input = pass.input(0);
                  const Variable both = pass.grad() + swapaxes(pass.grad(), 1, 2);
                  pass.add(0, matmul(cast(both, input.dtype()), input));
                });
}

/// Moves between x (batch, channels, ...) and (groups, channels in a group, samples).
class ChannelGroups {
 public:
  ChannelGroups(const char* function, const Variable& x, std::int64_t groups)
      : means{groups, channels_per_group(function, x, groups)},
        projections{groups, means[1], means[1]},
        samples(reduced_shape(x.shape(), 1U << 1, false).elements()),
        x_(x) {}

  Variable gathered(Dtype dtype) const {
    return cast(reshape(swapaxes(x_, 0, 1), {means[0], means[1], samples}), dtype);
  }

  Variable restored(const Variable& y) const {
    Shape shape = x_.shape();
    std::swap(shape[0], shape[1]);
    return swapaxes(reshape(cast(y, x_.dtype()), shape), 0, 1);
  }

  Shape means;
  Shape projections;
  std::int64_t samples;

 private:
  const Variable& x_;
};

}  // namespace

Variable decorrelated_batch_normalization(
    const Variable& x, const DecorrelatedBatchNormalizationFunctionOptions& options) {
  constexpr const char* kName = "decorrelated_batch_normalization";
  const Composite name(kName);
  require_eps(kName, options.eps);
  require_decay(kName, options.decay);
  const ChannelGroups groups(kName, x, options.groups);
  const auto check_running = [&](const char* what, const Array& running, const Shape& shape) {
    if (!running.defined()) return;
    require_statistic(kName, what, running, shape, x);
    require_writable(kName, running);
  };
  check_running("running_mean", options.running_mean, groups.means);
  check_running("running_projection", options.running_projection, groups.projections);
  if (x.size() == 0) return x;

  const auto count = static_cast<double>(groups.samples);
  const auto exact = without_mixed_precision();
  const Variable columns = groups.gathered(compute_dtype(x.dtype()));
  const Variable center = mean(columns, 2, {.keepdims = true});
  const Variable centered = columns - center;
  const Variable projection = whitening_matrix(scatter_matrix(centered) / count, options.eps);
  Variable y = groups.restored(matmul(cast(projection, centered.dtype()), centered));
  if (config().in_recomputing) return y;
  move_towards(options.running_mean, center.array(), options.decay, 1);
  move_towards(options.running_projection, projection.array(), options.decay,
               count / std::max(count - 1, 1.0));
  return y;
}

Variable fixed_decorrelated_batch_normalization(const Variable& x, const Variable& mean,
                                                const Variable& projection, std::int64_t groups) {
  constexpr const char* kName = "fixed_decorrelated_batch_normalization";
  const Composite name(kName);
  const ChannelGroups layout(kName, x, groups);
  require_statistic(kName, "mean", mean.array(), layout.means, x);
  require_statistic(kName, "projection", projection.array(), layout.projections, x);
  const auto exact = without_mixed_precision();
  // A running projection moves on while the graph lives, so the graph keeps a copy.
  const Variable matrices = projection.requires_grad() ? projection : projection.array().copy();
  const Variable centered =
      layout.gathered(compute_dtype(x.dtype())) - expand_dims(in_compute_dtype(mean), 2);
  return layout.restored(matmul(in_compute_dtype(matrices), centered));
}

}  // namespace catena
