// Normalisations that are a plain batch normalisation, and then a scale and a shift of their own.

#include "array/recomputation.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/normalization.h"
#include "functions/loss/operands.h"
#include "functions/normalization/eps.h"
#include "functions/normalization/running_average.h"
#include "functions/normalization/statistic.h"

namespace catena {
namespace {

/// Gives x mean 0 and variance 1 over the axes, and is in the dtype of the computation.
Variable standardized_over(const Variable& x, AxisMask axes,
                           const BatchNormalizationFunctionOptions& options) {
  const Shape shape = reduced_shape(x.shape(), axes, false);
  const Variable wide = in_compute_dtype(x);
  return batch_normalization(wide, ones(shape, wide.dtype(), x.device()),
                             zeros(shape, wide.dtype(), x.device()), options);
}

Variable scaled_and_shifted(const Variable& x, const Variable& scale, const Variable& shift,
                            const Shape& aligned) {
  static const auto affine = fuse("affine", [](Expr v, Expr by, Expr to) { return v * by + to; });
  return affine(x, reshape(scale, aligned), reshape(shift, aligned));
}

}  // namespace

Variable group_normalization(const Variable& x, std::int64_t groups, const Variable& gamma,
                             const Variable& beta, double eps) {
  constexpr const char* kName = "group_normalization";
  const Composite name(kName);
  require_eps(kName, eps);
  const std::int64_t size = channels_per_group(kName, x, groups);
  require_statistic(kName, "gamma", gamma.array(), {x.shape()[1]}, x);
  require_statistic(kName, "beta", beta.array(), {x.shape()[1]}, x);
  // Unlike a merger of channels and positions, this is a view of channels-last images too.
  const Variable blocks =
      reshape(x, {x.shape()[0], groups, size, reduced_shape(x.shape(), 0b11, false).elements()});
  const Variable y =
      scaled_and_shifted(standardized_over(blocks, 0b1100, {.eps = eps, .axis = Axes{2, 3}}),
                         in_compute_dtype(gamma), in_compute_dtype(beta), {groups, size, 1});
  return cast(reshape(y, x.shape()), x.dtype());
}

Variable batch_renormalization(const Variable& x, const Variable& gamma, const Variable& beta,
                               double rmax, double dmax,
                               const BatchRenormalizationFunctionOptions& options) {
  constexpr const char* kName = "batch_renormalization";
  const Composite name(kName);
  require_floating(kName, x.dtype());
  require_eps(kName, options.eps);
  require_decay(kName, options.decay);
  require_renormalization_limits(kName, rmax, dmax);
  if (x.ndim() == 0) fail<ShapeError>(kName, "the shape () has no batch axis");
  const AxisMask axes = ~(((1U << gamma.ndim()) - 1) << 1);
  const Shape shape = reduced_shape(x.shape(), axes, false);
  require_statistic(kName, "gamma", gamma.array(), shape, x);
  require_statistic(kName, "beta", beta.array(), shape, x);
  require_statistic(kName, "running_mean", options.running_mean, shape, x);
  require_statistic(kName, "running_var", options.running_var, shape, x);
  const Array running_mean = repeatable(options.running_mean);
  const Array running_var = repeatable(options.running_var);
  if (options.update_statistics) {
    require_writable(kName, running_mean);
    require_writable(kName, running_var);
  }

  const Dtype dtype = compute_dtype(x.dtype());
  const Array center = zeros(shape, dtype, x.device());
  const Array unbiased = zeros(shape, dtype, x.device());
  const Variable standard = [&] {
    // These two are results, which a recomputation needs too.
    const auto writing = using_config(&Config::in_recomputing, false);
    return standardized_over(x, axes, {options.eps, center, unbiased, 0});
  }();
  const auto count = static_cast<double>(reduced_shape(x.shape(), ~axes, false).elements());
  const Array variance = unbiased * (count > 1 ? (count - 1) / count : 1);
  const Array sigma = sqrt(running_var.astype(dtype) + options.eps);
  const Array r = minimum(maximum(sqrt(variance + options.eps) / sigma, 1 / rmax), rmax);
  const Array d = minimum(maximum((center - running_mean.astype(dtype)) / sigma, -dmax), dmax);
  const Variable scale = in_compute_dtype(gamma);
  const Variable y = scaled_and_shifted(standard, scale * r, scale * d + in_compute_dtype(beta),
                                        reduced_shape(x.shape(), axes, true));
  if (options.update_statistics && x.size() != 0) {
    move_towards(running_mean, center, options.decay, 1);
    move_towards(running_var, unbiased, options.decay, 1);
  }
  return cast(y, x.dtype());
}

Variable fixed_batch_renormalization(const Variable& x, const Variable& gamma, const Variable& beta,
                                     const Variable& mean, const Variable& var, double eps) {
  const Composite name("fixed_batch_renormalization");
  return fixed_batch_normalization(x, gamma, beta, mean, var, {.eps = eps});
}

}  // namespace catena
