// Random values through which gradients reach the parameters of their distribution.

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/random.h"
#include "catena/functions/activation.h"
#include "catena/functions/fuse.h"
#include "catena/functions/noise.h"
#include "functions/loss/operands.h"

namespace catena {

Variable gaussian(const Variable& mean, const Variable& ln_var, const GaussianOptions& options) {
  constexpr const char* kName = "gaussian";
  static const auto shifted_noise =
      fuse(kName, [](Expr center, Expr v, Expr eps) { return center + exp(0.5 * v) * eps; });
  const Composite name(kName);
  require_matching_floats(kName, mean, ln_var);
  if (!options.eps.defined()) {
    return shifted_noise(mean, ln_var, normal(mean.shape(), 0, 1, mean.dtype(), mean.device()));
  }
  require_same_shape(kName, mean.shape(), options.eps.shape());
  return shifted_noise(mean, ln_var, options.eps.astype(mean.dtype()));
}

Variable gumbel_softmax(const Variable& log_pi, double tau, Axis axis) {
  constexpr const char* kName = "gumbel_softmax";
  static const auto perturbed = fuse(kName, [](Expr score, Expr u, Expr temperature) {
    // A draw of exactly 0 would mask its class.
    return (score - log(-log(maximum(u, 1e-20)))) / temperature;
  });
  const Composite name(kName);
  require_floating(kName, log_pi.dtype());
  if (!(tau > 0)) fail<ValueError>(kName, "tau must be positive, not {}", tau);
  if (log_pi.ndim() == 0) return ones({}, raised(log_pi.dtype()), log_pi.device());
  const int classes = checked_axis(kName, axis, log_pi.ndim());
  const Variable scores = in_compute_dtype(log_pi);
  const Array u = uniform(scores.shape(), 0, 1, float32, scores.device()).astype(scores.dtype());
  return as_result_of(log_pi, softmax(perturbed(scores, u, tau), classes));
}

}  // namespace catena
