#include "catena/links/weight_hooks.h"

#include <cmath>

#include "array/recomputation.h"
#include "array/step_recording.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/random.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/layer_normalization.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/normalization.h"
#include "catena/functions/reduction.h"
#include "catena/links/convolution.h"
#include "functions/normalization/eps.h"
#include "links/members.h"

namespace catena {
namespace {

constexpr const char* kSpectralName = "SpectralNormalization";
constexpr const char* kStandardizationName = "WeightStandardization";

Array unit_length(const Array& x, double eps) {
  return normalize(x, {.eps = eps, .axis = all_axes}).array();
}

/// Power iteration by repeated squaring, which takes 4,096 steps in 12 products.
Array largest_singular_value(const Array& matrix) {
  constexpr double kLeast = 1e-300;
  const Array tall = (matrix.shape()[0] < matrix.shape()[1] ? matrix.T() : matrix).astype(float64);
  const Array unit = unit_length(tall, kLeast);
  Array power = matmul(unit, unit, {.transa = true});
  for (int round = 0; round < 12; ++round) power = unit_length(matmul(power, power), kLeast);
  // Each column of the power now lies along the first singular vector.
  const Array image = matmul(tall, power);
  return sum(image * unit_length(image, kLeast));
}

/// Keeps the axis, and joins all others into a second.
Variable rows_along(const Variable& weight, int axis) {
  const Variable turned = axis == 0 ? weight : swapaxes(weight, 0, axis);
  return reshape(turned, {turned.shape()[0], turned.size() / turned.shape()[0]});
}

}  // namespace

SpectralNormalization::SpectralNormalization(SpectralNormalizationOptions options)
    : WeightHook(options.weight_name), options_(std::move(options)) {
  checked_size(kSpectralName, "n_power_iteration", options_.n_power_iteration, 1);
  require_eps(kSpectralName, options_.eps);
  if (!std::isfinite(options_.factor)) {
    fail<ValueError>(kSpectralName, "factor must be finite, but is {}", options_.factor);
  }
}

void SpectralNormalization::added(Link& link) {
  const Parameter& weight = weight_of(link);
  axis_ = options_.axis.value_or(dynamic_cast<const DeconvolutionND*>(&link) != nullptr ? 1 : 0);
  u_ = &link.add_persistent(options_.weight_name + "_u", weight.dtype());
  gamma_ = nullptr;
  try {
    if (options_.use_gamma) {
      const auto there = using_device(weight.device());
      gamma_ = &link.add("gamma", Parameter(1, weight.dtype()));
    }
    if (weight.is_initialized()) initialize(weight);
  } catch (...) {
    SpectralNormalization::deleted(link);
    throw;
  }
}

void SpectralNormalization::deleted(Link& link) {
  detail::LinkMembers& members = *LinkAccess::members(link);
  members.persistents.erase(options_.weight_name + "_u");
  if (gamma_ != nullptr) members.params.erase("gamma");
}

Variable SpectralNormalization::as_matrix(const Variable& weight) const {
  const int axis = checked_axis(kSpectralName, axis_, weight.ndim());
  if (weight.size() == 0) fail<ShapeError>(kSpectralName, "the weight {} is empty", weight.shape());
  return rows_along(cast(weight, compute_dtype(weight.dtype())), axis);
}

void SpectralNormalization::initialize(const Variable& weight) const {
  // A file may have given either already.
  if (u_->defined() && (gamma_ == nullptr || gamma_->is_initialized())) return;
  const InitializationScope once;
  const auto full_precision = using_config(&Config::product_dtype, std::nullopt);
  const Array matrix = as_matrix(weight.detach()).array();
  if (!u_->defined()) *u_ = normal({matrix.shape()[0]}, 0, 1, weight.dtype(), weight.device());
  if (gamma_ == nullptr || gamma_->is_initialized()) return;
  gamma_->initialize({});
  gamma_->array().assign(largest_singular_value(matrix));
}

Variable SpectralNormalization::transform(const Variable& weight) {
  static const auto divided = fuse(kSpectralName, [](Expr w, Expr sigma, Expr gain) {
    return gain * (w / where(sigma == 0, 1, sigma));
  });
  const Composite name(kSpectralName);
  const auto full_precision = using_config(&Config::product_dtype, std::nullopt);
  initialize(weight);
  const Variable matrix = as_matrix(weight);
  const Dtype dtype = matrix.dtype();
  const Array kept = repeatable(*u_);
  require_same_shape(kSpectralName, kept.shape(), {matrix.shape()[0]});

  Array u = kept.astype(dtype);
  Variable image;
  for (int round = 0; round < options_.n_power_iteration; ++round) {
    image = matmul(matrix, Variable(unit_length(matmul(u, matrix.array()), options_.eps)));
    u = unit_length(image.array(), options_.eps);
  }
  const Variable sigma = sum(image * u);
  // A vector of zeros or of NaN would never recover.
  if (config().train) kept.assign(where(sigma.array() > 0, u, kept.astype(dtype)));
  const Variable wide = cast(weight, dtype);
  return cast(gamma_ != nullptr ? divided(wide, sigma, cast(*gamma_, dtype) * options_.factor)
                                : divided(wide, sigma, options_.factor),
              weight.dtype());
}

WeightStandardization::WeightStandardization(const WeightStandardizationOptions& options)
    : WeightHook(options.weight_name), eps_(options.eps) {
  require_eps(kStandardizationName, options.eps);
}

Variable WeightStandardization::transform(const Variable& weight) {
  const Composite name(kStandardizationName);
  if (weight.ndim() < 2) {
    fail<ShapeError>(kStandardizationName, "the weight {} needs two axes or more", weight.shape());
  }
  if (weight.size() == 0) return weight;
  const Variable rows = rows_along(weight, 0);
  const Array unit = ones({rows.shape()[1]}, rows.dtype(), rows.device());
  return reshape(layer_normalization(rows, unit, zeros_like(unit), {.eps = eps_}), weight.shape());
}

}  // namespace catena
