#include "catena/links/initializers.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "catena/array/creation.h"
#include "catena/array/random.h"
#include "core/checks.h"
#include "core/function_scope.h"

namespace catena {

Initializer::Initializer(const Array& values)
    : generate_([values = values.copy()](const Shape& shape, Dtype dtype) {
        if (!broadcasts_to(values.shape(), shape)) {
          fail<ShapeError>("Initializer", "values of shape {} cannot fill the shape {}",
                           values.shape(), shape);
        }
        Array result = empty(shape, dtype);
        result.assign(values.to(result.device()));
        return result;
      }) {}

Initializer Initializer::filled_with(Scalar number) {
  return [number](const Shape& shape, Dtype dtype) { return full(shape, number, dtype); };
}

Array Initializer::operator()(const Shape& shape, Dtype dtype) const {
  const FunctionScope scope("initialize");
  if (!generate_) fail<ValueError>("Initializer", "it has no function");
  Array result = generate_(shape, dtype);
  require_same_shape("Initializer", result.shape(), shape);
  require_same_dtype("Initializer", result.dtype(), dtype);
  return result.to(config().device);
}

namespace initializers {
namespace {

/// What the variance is divided by.
enum class Fan : std::uint8_t { none, in, out, average };

using Sampler = Array (*)(const Shape& shape, double spread, Dtype dtype);

Array centred_normal(const Shape& shape, double deviation, Dtype dtype) {
  return normal(shape, 0, deviation, dtype);
}

Array centred_uniform(const Shape& shape, double bound, Dtype dtype) {
  return bound == 0 ? zeros(shape, dtype) : uniform(shape, -bound, bound, dtype);
}

double fan_of(const char* name, const Shape& shape, Fan fan) {
  if (fan == Fan::none) return 1;
  if (shape.ndim() < 2) fail<ShapeError>(name, "needs two axes or more, but got {}", shape);
  auto size = static_cast<double>(shape[fan == Fan::out ? 0 : 1]);
  if (fan == Fan::average) size = (size + static_cast<double>(shape[0])) / 2;
  for (int axis = 2; axis < shape.ndim(); ++axis) size *= static_cast<double>(shape[axis]);
  return std::max(size, 1.0);
}

/// Samples with the spread `scale * sqrt(gain / fan)`.
Initializer scaled(const char* name, Sampler sample, double scale, double gain, Fan fan) {
  if (!std::isfinite(scale) || scale < 0) {
    fail<ValueError>(name, "the scale must be finite and not negative, but is {}", scale);
  }
  return [=](const Shape& shape, Dtype dtype) {
    require_floating(name, dtype);
    return sample(shape, scale * std::sqrt(gain / fan_of(name, shape, fan)), dtype);
  };
}

}  // namespace

NaN::NaN() : Initializer(std::numeric_limits<double>::quiet_NaN()) {}

Normal::Normal(double scale) : Initializer(scaled("Normal", centred_normal, scale, 1, Fan::none)) {}

LeCunNormal::LeCunNormal(double scale)
    : Initializer(scaled("LeCunNormal", centred_normal, scale, 1, Fan::in)) {}

HeNormal::HeNormal(double scale, FanOption fan_option)
    : Initializer(scaled("HeNormal", centred_normal, scale, 2,
                         fan_option == FanOption::fan_in ? Fan::in : Fan::out)) {}

GlorotNormal::GlorotNormal(double scale)
    : Initializer(scaled("GlorotNormal", centred_normal, scale, 1, Fan::average)) {}

Uniform::Uniform(double scale)
    : Initializer(scaled("Uniform", centred_uniform, scale, 1, Fan::none)) {}

// A uniform distribution's bound is its deviation times the root of 3.

LeCunUniform::LeCunUniform(double scale)
    : Initializer(scaled("LeCunUniform", centred_uniform, scale, 3, Fan::in)) {}

HeUniform::HeUniform(double scale)
    : Initializer(scaled("HeUniform", centred_uniform, scale, 6, Fan::in)) {}

GlorotUniform::GlorotUniform(double scale)
    : Initializer(scaled("GlorotUniform", centred_uniform, scale, 3, Fan::average)) {}

}  // namespace initializers
}  // namespace catena
