#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Functions linear_algebra_functions() {
  using ct::Axis, ct::Variable;
  return {
      {"batch_det", unary(ct::batch_det)},
      {"batch_inv", unary(ct::batch_inv)},
      {"cholesky", unary(ct::cholesky)},
      {"det", unary(ct::det)},
      {"diagonal",
       {"x offset axis1 axis2",
        positional<Variable, std::int64_t, Axis, Axis>(OVERLOADS(diagonal))}},
      {"inv", unary(ct::inv)},
  };
}

const Registration kLinearAlgebraFunctions(linear_algebra_functions());

}  // namespace
}  // namespace conformance
