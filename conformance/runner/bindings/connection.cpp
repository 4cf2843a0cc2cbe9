#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_linear(Arguments& a) {
  ct::LinearFunctionOptions options;
  a.read("n_batch_axes", options.n_batch_axes);
  return linear(a.variable("x"), a.variable("W"), a.variable("b"), options);
}

Outputs call_embed_id(Arguments& a) {
  ct::EmbedIDFunctionOptions options;
  a.read("ignore_label", options.ignore_label);
  return embed_id(a.variable("x"), a.variable("W"), options);
}

Functions connection_functions() {
  return {
      {"embed_id", {"x W ignore_label", call_embed_id}},
      {"linear", {"x W b n_batch_axes", call_linear}},
      {"lstm", {"c_prev x", positional<ct::Variable, ct::Variable>(OVERLOADS(lstm))}},
  };
}

const Registration kConnectionFunctions(connection_functions());

}  // namespace
}  // namespace conformance
