#include "catena/functions/layer_normalization.h"

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "functions/normalization/eps.h"
#include "functions/reduction/axes.h"

namespace catena {
namespace {

/// The rows of x, standardised by differentiable functions in float64, where no square overflows.
struct StandardRows {
  StandardRows(const Variable& x, const primitive::LayerNorm& how)
      : last(1U << (x.ndim() - 1)), normal(cast(x, float64)) {
    if (how.centers) normal = normal - mean(normal);
    scale = rsqrt(mean(square(normal)) + how.eps);
    normal = normal * scale;
  }

  Variable mean(const Variable& v) const {
    return v.size() == 0 ? sum_over(v, last, true) : mean_over(v, last, true);
  }

  AxisMask last;
  Variable normal;
  Variable scale;
};

void record_row_gradients(Backward& pass, const primitive::LayerNorm& how) {
  const Dtype dtype = pass.grad().dtype();
  const StandardRows rows(pass.input(0), how);
  const Variable g = cast(pass.grad(), float64);
  if (pass.needs(0)) {
    const Variable weighted = g * cast(pass.input(1), float64);
    Variable gx = weighted - rows.normal * rows.mean(weighted * rows.normal);
    if (how.centers) gx = gx - rows.mean(weighted);
    pass.add(0, cast(gx * rows.scale, dtype));
  }
  if (pass.needs(1)) pass.add(1, cast(sum_over(g * rows.normal, rows.last - 1, false), dtype));
  if (pass.needs(2)) pass.add(2, cast(sum_over(g, rows.last - 1, false), dtype));
}

/// All three are float32, or all float64.
Variable normalized_rows(const char* function, const Variable& x, const Variable& gamma,
                         const Variable& beta, const primitive::LayerNorm& how) {
  Array y = allocate(x.shape(), x.dtype(), x.device());
  const Array mean =
      allocate(reduced_shape(x.shape(), 1U << (x.ndim() - 1), true), x.dtype(), x.device());
  const Array scale = empty_like(mean);
  if (x.size() == 0 ||
      !try_launch(how,
                  {x.array().contiguous(), gamma.array().contiguous(), beta.array().contiguous()},
                  {y, mean, scale})) {
    return cast(StandardRows(x, how).normal, x.dtype()) * gamma + beta;
  }
  return record(function, {&x, &gamma, &beta}, std::move(y), {.inputs = 3},
                [how, mean, scale](Backward& pass) {
                  if (pass.creates_graph()) return record_row_gradients(pass, how);
                  const Array input = pass.input_array(0).contiguous();
                  const Array gain = pass.input_array(1).contiguous();
                  const std::array gradients{empty_like(input), empty_like(gain), empty_like(gain)};
                  launch(primitive::LayerNorm{true, how.centers, how.eps},
                         {input, pass.grad().array().contiguous(), gain, mean, scale},
                         {gradients[0], gradients[1], gradients[2]});
                  for (std::size_t index = 0; index < gradients.size(); ++index) {
                    if (pass.needs(index)) pass.add(index, gradients[index]);
                  }
                });
}

/// Returns it in the dtype of the computation.
Variable checked_row_parameter(const char* function, const char* what, const Variable& parameter,
                               const Variable& x) {
  const Dtype dtype = compute_dtype(x.dtype());
  require_floating(function, x.dtype());
  require_same_device(function, x.device(), parameter.device());
  if (parameter.dtype() != dtype) require_same_dtype(function, x.dtype(), parameter.dtype());
  if (x.ndim() == 0 || parameter.shape() != Shape{x.shape().at(-1)}) {
    fail<ShapeError>(function, "{} of shape {} does not fit the last axis of x, of shape {}", what,
                     parameter.shape(), x.shape());
  }
  return cast(parameter, dtype);
}

}  // namespace

Variable layer_normalization(const Variable& x, const Variable& gamma, const Variable& beta,
                             const LayerNormalizationFunctionOptions& options) {
  constexpr const char* kName = "layer_normalization";
  const Composite name(kName);
  require_eps(kName, options.eps);
  const Variable gain = checked_row_parameter(kName, "gamma", gamma, x);
  const Variable shift = checked_row_parameter(kName, "beta", beta, x);
  return cast(
      normalized_rows(kName, cast(x, gain.dtype()), gain, shift, {false, true, options.eps}),
      raised(x.dtype()));
}

Variable rms_normalization(const Variable& x, const Variable& gamma,
                           const LayerNormalizationFunctionOptions& options) {
  constexpr const char* kName = "rms_normalization";
  const Composite name(kName);
  require_eps(kName, options.eps);
  const Variable gain = checked_row_parameter(kName, "gamma", gamma, x);
  return cast(normalized_rows(kName, cast(x, gain.dtype()), gain, zeros_like(gain.array()),
                              {false, false, options.eps}),
              raised(x.dtype()));
}

}  // namespace catena
