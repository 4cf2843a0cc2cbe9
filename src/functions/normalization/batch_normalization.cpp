#include <algorithm>

#include "array/routines.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/normalization.h"
#include "functions/normalization/eps.h"
#include "functions/normalization/running_average.h"
#include "functions/reduction/axes.h"

namespace catena {
namespace {

/// The axes of x that statistics are taken over, and the shapes that follow.
struct Grouping {
  Grouping(const char* name, const Variable& x, const Variable& gamma,
           const std::optional<Axes>& axis)
      : function(name),
        axes(axis ? checked_axes(name, *axis, x.ndim())
                  : ((1U << x.ndim()) - 1) & ~(((1U << gamma.ndim()) - 1) << 1)),
        aligned(reduced_shape(x.shape(), axes, true)),
        parameters(reduced_shape(x.shape(), axes, false)),
        count(reduced_shape(x.shape(), ~axes, false).elements()) {
    require_floating(name, x.dtype());
    // Half inputs may have float32 parameters.
    if (gamma.dtype() != compute_dtype(x.dtype()))
      require_same_dtype(name, x.dtype(), gamma.dtype());
    check("gamma", gamma.array(), x, gamma);
  }

  void check(const char* what, const Array& array, const Variable& x, const Variable& gamma) const {
    require_same_dtype(function, gamma.dtype(), array.dtype());
    require_same_device(function, x.device(), array.device());
    if (array.shape() != parameters) {
      fail<ShapeError>(function, "{} has the shape {}, but x of shape {} needs {}", what,
                       array.shape(), x.shape(), parameters);
    }
  }

  /// Whether the fast path could take it: statistics for each channel, over several values.
  bool is_by_channel(const Variable& x) const {
    return x.ndim() > 2 && axes == (((1U << x.ndim()) - 1) & ~2U) && count > 1 &&
           x.dtype() != float64 && !x.device().is_cpu();
  }

  Variable align(const Variable& parameter, Dtype dtype) const {
    return reshape(cast(parameter, dtype), aligned);
  }

  const char* function;
  AxisMask axes;
  Shape aligned;
  Shape parameters;
  std::int64_t count;
};

/// The mean and the biased variance, in float64, from one pass. Distances are measured from each
/// group's first element, so no large and nearly equal numbers are subtracted.
struct Moments {
  Moments(const Array& x, const Grouping& groups)
      : mean(allocate(groups.aligned, float64, x.device())),
        variance(allocate(groups.aligned, float64, x.device())) {
    const Array first = x.size() == 0 ? zeros(groups.aligned, float64, x.device())
                                      : restride(x, groups.aligned, x.strides()).astype(float64);
    const Program& sums = program_of([](Expr v, Expr origin) {
      return std::array{v - origin, square(v - origin)};
    });
    launch(primitive::Map{&sums, 0, true}, {x, first}, {mean, variance});
    const Program& moments = program_of([](Expr total, Expr squares, Expr origin, Expr count) {
      const Expr offset = total / count;
      return std::array{origin + offset, maximum(squares / count - square(offset), 0)};
    });
    launch(primitive::Map{&moments},
           {mean, variance, first, std::max<std::int64_t>(groups.count, 1)}, {mean, variance});
  }

  Array mean;
  Array variance;
};

struct Normalized {
  Array y;
  /// In the dtype of the computation. The scale is `1 / sqrt(variance + eps)`.
  Array mean;
  Array scale;
  /// For the running averages.
  Array exact_mean;
  Array variance;
};

Normalized normalize_batch(const Variable& x, const Variable& gamma, const Variable& beta,
                           const Grouping& groups, double eps) {
  const Dtype dtype = compute_dtype(x.dtype());
  const auto aligned = [&](const Variable& v) {
    return v.array().reshape(groups.aligned).astype(dtype).contiguous();
  };
  if (groups.is_by_channel(x)) {
    const Array y = empty_like(x.array());
    const Array mean = allocate(groups.aligned, dtype, x.device());
    const Array scale = empty_like(mean);
    if (try_launch(primitive::BatchNorm{false, eps}, {x.array(), aligned(gamma), aligned(beta)},
                   {y, mean, scale})) {
      const Program& variance =
          program_of([](Expr by, Expr added) { return maximum(1 / square(by) - added, 0); });
      return {y, mean, scale, mean, map(groups.function, variance, {scale, eps}, float64)};
    }
  }
  const Moments moments(x.array(), groups);
  const Array mean = moments.mean.astype(dtype);
  const Program& inverse_root =
      program_of([](Expr variance, Expr added) { return rsqrt(variance + added); });
  const Array scale = map(groups.function, inverse_root, {moments.variance, eps}, dtype);
  const Program& affine = program_of(
      [](Expr v, Expr center, Expr factor, Expr shift) { return (v - center) * factor + shift; });
  return {map(groups.function, affine, {x.array(), mean, aligned(gamma) * scale, aligned(beta)},
              x.dtype()),
          mean, scale, moments.mean, moments.variance};
}

/// The gradients from differentiable functions, in float64, where no square overflows.
void record_gradients(Backward& pass, const Grouping& groups, double eps) {
  const Variable x = cast(pass.input(0), float64);
  const Variable gamma = pass.input(1);
  const Variable g = cast(pass.grad(), float64);
  // An empty batch must give gamma zeros, not the NaN of an empty mean.
  const auto mean = [&](const Variable& v) {
    return groups.count == 0 ? sum_over(v, groups.axes, true) : mean_over(v, groups.axes, true);
  };
  const Variable centered = x - mean(x);
  const Variable scale = rsqrt(mean(square(centered)) + eps);
  const Variable normal = centered * scale;
  if (pass.needs(0)) {
    const Variable gx =
        groups.align(gamma, float64) * scale * (g - mean(g) - normal * mean(g * normal));
    pass.add(0, cast(gx, pass.grad().dtype()));
  }
  if (pass.needs(1)) pass.add(1, cast(sum_over(g * normal, groups.axes, false), gamma.dtype()));
  if (pass.needs(2)) pass.add(2, cast(sum_over(g, groups.axes, false), gamma.dtype()));
}

/// The same by the fast path, or in two passes over memory.
void launch_gradients(Backward& pass, const Grouping& groups, const Array& mean, const Array& scale,
                      double eps) {
  const Array& x = pass.input_array(0);
  const Array& gamma = pass.input_array(1);
  const Array& g = pass.grad().array();
  const Array gbeta = empty_like(mean);
  const Array ggamma = empty_like(mean);
  const auto add_to_parameters = [&] {
    if (pass.needs(1)) pass.add(1, ggamma.reshape(groups.parameters).astype(gamma.dtype()));
    if (pass.needs(2)) pass.add(2, gbeta.reshape(groups.parameters).astype(gamma.dtype()));
  };
  if (groups.is_by_channel(x) && pass.needs(0)) {
    const Array gx = empty_like(x);
    if (try_launch(primitive::BatchNorm{true, eps},
                   {x, g, gamma.astype(float32).contiguous(), mean, scale}, {gx, ggamma, gbeta})) {
      pass.add(0, gx);
      return add_to_parameters();
    }
  }
  const Program& sums = program_of([](Expr v, Expr gy, Expr center, Expr by) {
    return std::array{gy, gy * ((v - center) * by)};
  });
  launch(primitive::Map{&sums, 0, true}, {x, g, mean, scale}, {gbeta, ggamma});
  if (pass.needs(0)) {
    const Program& gradient =
        program_of([](Expr v, Expr gy, Expr center, Expr offset, Expr slope, Expr factor) {
          return (gy - offset - (v - center) * slope) * factor;
        });
    const bool reuses = writable(pass.grad()) != nullptr && g.strides() == x.strides();
    const Array gx = reuses ? g : empty_like(x);
    launch(primitive::Map{&gradient},
           {x, g, mean, gbeta / groups.count, ggamma / groups.count * scale,
            gamma.reshape(groups.aligned).astype(scale.dtype()) * scale},
           {gx});
    pass.add(0, gx);
  }
  add_to_parameters();
}

}  // namespace

Variable batch_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                             const BatchNormalizationFunctionOptions& options) {
  constexpr const char* kName = "batch_normalization";
  const FunctionScope scope(kName);
  require_eps(kName, options.eps);
  require_decay(kName, options.decay);
  const Grouping groups(kName, x, gamma, options.axis);
  groups.check("beta", beta.array(), x, gamma);
  for (const Array* running : {&options.running_mean, &options.running_var}) {
    if (!running->defined()) continue;
    groups.check(running == &options.running_mean ? "running_mean" : "running_var", *running, x,
                 gamma);
    require_writable(kName, *running);
  }

  Normalized result = normalize_batch(x, gamma, beta, groups, options.eps);
  Variable y =
      record(kName, {&x, &gamma, &beta}, std::move(result.y), {.inputs = 3},
             [groups, mean = result.mean, scale = result.scale, eps = options.eps](Backward& pass) {
               if (pass.creates_graph() || !config().fast_paths)
                 return record_gradients(pass, groups, eps);
               launch_gradients(pass, groups, mean, scale, eps);
             });

  if (x.size() != 0 && !config().in_recomputing) {
    const auto count = static_cast<double>(groups.count);
    move_towards(options.running_mean, result.exact_mean, options.decay, 1);
    move_towards(options.running_var, result.variance, options.decay,
                 count / std::max(count - 1, 1.0));
  }
  return y;
}

Variable fixed_batch_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                                   const Variable& mean, const Variable& var,
                                   const FixedBatchNormalizationOptions& options) {
  constexpr const char* kName = "fixed_batch_normalization";
  static const auto affine = fuse(kName, [](Expr v, Expr center, Expr factor, Expr shift) {
    return (v - center) * factor + shift;
  });
  const Composite name(kName);
  require_eps(kName, options.eps);
  const Grouping groups(kName, x, gamma, options.axis);
  groups.check("beta", beta.array(), x, gamma);
  groups.check("mean", mean.array(), x, gamma);
  groups.check("var", var.array(), x, gamma);
  const Dtype dtype = compute_dtype(x.dtype());
  const Variable factor =
      groups.align(gamma, dtype) * rsqrt(groups.align(var, dtype) + options.eps);
  // A running mean moves on while the graph lives, so the graph keeps a copy.
  const Variable center = groups.align(mean.requires_grad() ? mean : mean.array().copy(), dtype);
  return cast(affine(cast(x, dtype), center, factor, groups.align(beta, dtype)), x.dtype());
}

}  // namespace catena
