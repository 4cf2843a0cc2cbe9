#include "catena/links/layer_normalization.h"

#include "autograd/precision.h"
#include "catena/functions/layer_normalization.h"
#include "functions/normalization/eps.h"
#include "links/members.h"

namespace catena {
namespace {

/// A refused input does not fix the shape.
void fit_to_last_axis(const char* link, Parameter& parameter, const Variable& x) {
  if (parameter.is_initialized()) return;
  if (parameter.dtype() != compute_dtype(x.dtype()) || !is_floating(x.dtype())) {
    require_same_dtype(link, x.dtype(), parameter.dtype());
  }
  require_same_device(link, x.device(), parameter.device());
  parameter.initialize({x.shape()[checked_axis(link, -1, x.ndim())]});
}

}  // namespace

LayerNormalization::LayerNormalization(const LayerNormalizationOptions& options)
    : gamma(add("gamma", Parameter(options.initial_gamma, {-1}))),
      beta(add("beta", Parameter(options.initial_beta, {-1}))),
      eps_(options.eps) {
  require_eps("LayerNormalization", eps_);
}

LayerNormalization::LayerNormalization(std::int64_t size, const LayerNormalizationOptions& options)
    : LayerNormalization(options) {
  gamma.initialize({checked_size("LayerNormalization", "size", size)});
  beta.initialize({size});
}

Variable LayerNormalization::operator()(const Variable& x) const {
  fit_to_last_axis("LayerNormalization", gamma, x);
  fit_to_last_axis("LayerNormalization", beta, x);
  return layer_normalization(x, gamma, beta, {eps_});
}

RMSNormalization::RMSNormalization(const RMSNormalizationOptions& options)
    : gamma(add("gamma", Parameter(options.initial_gamma, {-1}))), eps_(options.eps) {
  require_eps("RMSNormalization", eps_);
}

RMSNormalization::RMSNormalization(std::int64_t size, const RMSNormalizationOptions& options)
    : RMSNormalization(options) {
  gamma.initialize({checked_size("RMSNormalization", "size", size)});
}

Variable RMSNormalization::operator()(const Variable& x) const {
  fit_to_last_axis("RMSNormalization", gamma, x);
  return rms_normalization(x, gamma, {eps_});
}

}  // namespace catena
