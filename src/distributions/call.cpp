#include "distributions/call.h"

#include "autograd/precision.h"

namespace catena::distributions {

void refuse_method(const std::string& distribution, const char* method) {
  fail<NotImplementedError>(distribution + "." + method, "this distribution does not have it");
}

Shape chained(Shape a, const Shape& b) {
  for (const std::int64_t length : b) a.push_back(length);
  return a;
}

Shape without_last(Shape shape, int axes) {
  for (int erased = 0; erased < axes; ++erased) shape.erase(shape.ndim() - 1);
  return shape;
}

void require_parameter(const char* distribution, const Variable& parameter) {
  if (!parameter.defined()) fail<ValueError>(distribution, "a parameter is not defined");
  require_floating(distribution, parameter.dtype());
}

const Variable& one_of(const char* distribution, const char* names, const Variable& a,
                       const Variable& b) {
  if (a.defined() == b.defined()) fail<ValueError>(distribution, "give one of {}", names);
  const Variable& given = a.defined() ? a : b;
  require_parameter(distribution, given);
  return given;
}

Shape batch_of_vectors(const char* distribution, const Variable& parameter) {
  require_parameter(distribution, parameter);
  if (parameter.ndim() == 0 || parameter.shape().at(-1) == 0) {
    fail<ShapeError>(distribution, "the parameter needs a last axis that is not empty, but is {}",
                     parameter.shape());
  }
  return without_last(parameter.shape());
}

void require_points(const char* function, const Distribution& distribution, const Variable& x) {
  if (!x.defined()) fail<ValueError>(function, "x is not defined");
  const Shape& event = distribution.event_shape();
  const Shape batch = without_last(x.shape(), std::min(event.ndim(), x.ndim()));
  if (x.ndim() < event.ndim() || chained(batch, event) != x.shape()) {
    fail<ShapeError>(function, "x of shape {} does not end with the event shape {}", x.shape(),
                     event);
  }
  broadcast_shapes(function, batch, distribution.batch_shape());
}

Call::Call(const char* function, const Variable& parameter, bool is_wide)
    : composite_(function),
      function_(function),
      result_(raised(parameter.dtype())),
      work_(is_wide ? float64 : compute_dtype(result_)),
      device_(parameter.device()) {}

Variable Call::in(const Variable& x) const {
  if (x.requires_grad()) require_mixable(function_, result_, x.dtype());
  require_same_device(function_, device_, x.device());
  return converted(x, work_);
}

Variable Call::out(const Variable& y) const { return converted(y, result_); }

}  // namespace catena::distributions
