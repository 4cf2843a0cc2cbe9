#include "conformance/runner/binding.h"

namespace conformance {
namespace {

Outputs call_normalize(Arguments& a) {
  ct::NormalizeOptions options;
  a.read("eps", options.eps);
  a.read("axis", options.axis);
  return normalize(a.variable("x"), options);
}

Outputs call_batch_normalization(Arguments& a) {
  ct::BatchNormalizationFunctionOptions options;
  a.read("eps", options.eps);
  a.read("running_mean", options.running_mean);
  a.read("running_var", options.running_var);
  a.read("decay", options.decay);
  a.read("axis", options.axis);
  return batch_normalization(a.variable("x"), a.variable("gamma"), a.variable("beta"), options);
}

Outputs call_fixed_batch_normalization(Arguments& a) {
  ct::FixedBatchNormalizationOptions options;
  a.read("eps", options.eps);
  a.read("axis", options.axis);
  return fixed_batch_normalization(a.variable("x"), a.variable("gamma"), a.variable("beta"),
                                   a.variable("mean"), a.variable("var"), options);
}

Outputs call_dropout(Arguments& a) {
  if (!a.has("mask")) return positional<ct::Variable, double>(OVERLOADS(dropout))(a);
  return dropout(a.variable("x"), a["ratio"].as<double>(), {.mask = a["mask"].as<ct::Array>()});
}

Functions normalization_functions() {
  return {
      {"batch_normalization",
       {"x gamma beta eps running_mean running_var decay axis", call_batch_normalization}},
      {"dropout", {"x ratio mask", call_dropout}},
      {"fixed_batch_normalization",
       {"x gamma beta mean var eps axis", call_fixed_batch_normalization}},
      {"normalize", {"x eps axis", call_normalize}},
  };
}

const Registration kNormalizationFunctions(normalization_functions());

}  // namespace
}  // namespace conformance
