#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_rrelu(Arguments& a) {
  ct::RReLUOptions options;
  a.read("l", options.l);
  a.read("u", options.u);
  a.read("r", options.r);
  return ct::rrelu(a.variable("x"), options);
}

Outputs call_selu(Arguments& a) {
  ct::SeluOptions options;
  a.read("alpha", options.alpha);
  a.read("scale", options.scale);
  return ct::selu(a.variable("x"), options);
}

Functions activation_functions() {
  using ct::Axis, ct::Variable;
  return {
      {"clipped_relu", {"x z", positional<Variable, double>(OVERLOADS(clipped_relu))}},
      {"crelu", {"x axis", positional<Variable, Axis>(OVERLOADS(crelu))}},
      {"elu", {"x alpha", positional<Variable, double>(OVERLOADS(elu))}},
      {"hard_sigmoid", unary(ct::hard_sigmoid)},
      {"leaky_relu", {"x slope", positional<Variable, double>(OVERLOADS(leaky_relu))}},
      {"log_softmax", {"x axis", positional<Variable, Axis>(OVERLOADS(log_softmax))}},
      {"maxout", {"x pool_size axis", positional<Variable, std::int64_t, Axis>(OVERLOADS(maxout))}},
      {"prelu", binary(ct::prelu, "x W")},
      {"relu", unary(ct::relu)},
      {"relu6", unary(ct::relu6)},
      {"rrelu", {"x l u r", call_rrelu}},
      {"selu", {"x alpha scale", call_selu}},
      {"sigmoid", unary(ct::sigmoid)},
      {"softmax", {"x axis", positional<Variable, Axis>(OVERLOADS(softmax))}},
      {"softplus", {"x beta", positional<Variable, double>(OVERLOADS(softplus))}},
      {"swish", binary(ct::swish, "x beta")},
      {"tanh", unary(ct::tanh)},
  };
}

const Registration kActivationFunctions(activation_functions());

}  // namespace
}  // namespace conformance
