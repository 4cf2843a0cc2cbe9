#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_gaussian(Arguments& a) {
  ct::GaussianOptions options;
  a.read("eps", options.eps);
  return gaussian(a.variable("mean"), a.variable("ln_var"), options);
}

Functions noise_functions() {
  return {
      {"gaussian", {"mean ln_var eps", call_gaussian}},
      {"gumbel_softmax",
       {"log_pi tau axis", positional<ct::Variable, double, ct::Axis>(OVERLOADS(gumbel_softmax))}},
      {"zoneout",
       {"h x ratio", positional<ct::Variable, ct::Variable, double>(OVERLOADS(zoneout))}},
  };
}

const Registration kNoiseFunctions(noise_functions());

}  // namespace
}  // namespace conformance
