#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Functions math_functions() {
  return {
      {"absolute", unary(ct::absolute)},
      {"cos", unary(ct::cos)},
      {"exp", unary(ct::exp)},
      {"log", unary(ct::log)},
      {"maximum", binary(ct::maximum, "x1 x2")},
      {"minimum", binary(ct::minimum, "x1 x2")},
      {"rsqrt", unary(ct::rsqrt)},
      {"sin", unary(ct::sin)},
      {"sqrt", unary(ct::sqrt)},
      {"square", unary(ct::square)},
  };
}

const Registration kMathFunctions(math_functions());

}  // namespace
}  // namespace conformance
