#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Functions activation_functions() {
  using ct::Axis, ct::Variable;
  return {
      {"leaky_relu", {"x slope", positional<Variable, double>(OVERLOADS(leaky_relu))}},
      {"log_softmax", {"x axis", positional<Variable, Axis>(OVERLOADS(log_softmax))}},
      {"relu", unary(ct::relu)},
      {"sigmoid", unary(ct::sigmoid)},
      {"softmax", {"x axis", positional<Variable, Axis>(OVERLOADS(softmax))}},
      {"softplus", {"x beta", positional<Variable, double>(OVERLOADS(softplus))}},
      {"tanh", unary(ct::tanh)},
  };
}

const Registration kActivationFunctions(activation_functions());

}  // namespace
}  // namespace conformance
