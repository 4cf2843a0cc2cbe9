#include "catena/links/elementwise.h"

#include "catena/functions/activation.h"
#include "catena/functions/math.h"
#include "core/checks.h"
#include "links/weights.h"

namespace catena {
namespace {

/// The shape, which may leave no length unknown.
const Shape& fully_known(const char* link, const Shape& shape) {
  for (const std::int64_t length : shape) checked_size(link, "each length of the shape", length);
  return shape;
}

std::int64_t maxout_width(std::int64_t out_size, std::int64_t pool_size) {
  checked_size("Maxout", "pool_size", pool_size, 1);
  return Shape{checked_size("Maxout", "out_size", out_size), pool_size}.elements();
}

Bias* add_bias_term(Link& link, const ScaleOptions& options) {
  if (!options.bias_term) return nullptr;
  const std::optional<Shape>& shape = options.W_shape ? options.W_shape : options.bias_shape;
  if (!shape) fail<ValueError>("Scale", "bias_term needs W_shape or bias_shape");
  return &link.add("bias", Bias({.axis = options.axis, .shape = shape}));
}

}  // namespace

Maxout::Maxout(std::int64_t out_size, std::int64_t pool_size, const LinearOptions& options)
    : linear(add("linear", Linear(maxout_width(out_size, pool_size), options))),
      pool_size_(pool_size) {}

Maxout::Maxout(std::int64_t in_size, std::int64_t out_size, std::int64_t pool_size,
               const LinearOptions& options)
    : Maxout(out_size, pool_size, options) {
  linear.W.initialize({out_size * pool_size, checked_size("Maxout", "in_size", in_size)});
}

Variable Maxout::operator()(const Variable& x) const { return maxout(linear(x), pool_size_); }

PReLU::PReLU(const Shape& shape, const PReLUOptions& options)
    : W(add("W", Parameter(options.init, fully_known("PReLU", shape)))) {}

Variable PReLU::operator()(const Variable& x) const { return prelu(x, W); }

Swish::Swish(const Shape& beta_shape, const SwishOptions& options)
    : beta(add("beta", Parameter(options.beta_init, fully_known("Swish", beta_shape)))) {}

Swish::Swish(std::nullopt_t /*beta_shape*/, const SwishOptions& options)
    : beta(add("beta", Parameter(options.beta_init))) {}

Variable Swish::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& factor) { return swish(x, factor); };
  if (!beta.is_initialized()) {
    Shape example;
    for (int axis = 1; axis < x.ndim(); ++axis) example.push_back(x.shape()[axis]);
    initialize_weight(beta, example, layer);
  }
  return layer(beta);
}

Bias::Bias(const BiasOptions& options)
    : b(options.shape ? add("b", Parameter(0, fully_known("Bias", *options.shape)))
                      : absent_parameter(*this)),
      axis_(options.axis) {}

Variable Bias::operator()(const Variable& x) const {
  if (!b.defined()) fail<ValueError>("Bias", "it was made without a shape, so pass the bias too");
  return bias(x, b, axis_);
}

Variable Bias::operator()(const Variable& x, const Variable& y) const {
  if (b.defined()) fail<ValueError>("Bias", "it has a bias of its own, so pass only x");
  return bias(x, y, axis_);
}

Scale::Scale(const ScaleOptions& options)
    : W(options.W_shape ? add("W", Parameter(1, fully_known("Scale", *options.W_shape)))
                        : absent_parameter(*this)),
      bias(add_bias_term(*this, options)),
      axis_(options.axis) {}

Variable Scale::operator()(const Variable& x) const {
  if (!W.defined())
    fail<ValueError>("Scale", "it was made without W_shape, so pass the factor too");
  return scaled(x, W);
}

Variable Scale::operator()(const Variable& x, const Variable& y) const {
  if (W.defined()) fail<ValueError>("Scale", "it has a factor of its own, so pass only x");
  return scaled(x, y);
}

Variable Scale::scaled(const Variable& x, const Variable& factor) const {
  const Variable product = scale(x, factor, axis_);
  return bias != nullptr ? (*bias)(product) : product;
}

}  // namespace catena
