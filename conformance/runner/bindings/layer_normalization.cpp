#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

Outputs call_layer_normalization(Arguments& a) {
  ct::LayerNormalizationFunctionOptions options;
  a.read("eps", options.eps);
  return layer_normalization(a.variable("x"), a.variable("gamma"), a.variable("beta"), options);
}

BoundLink make_layer_normalization(Arguments& a) {
  ct::LayerNormalizationOptions options;
  a.read("eps", options.eps);
  a.read("initial_gamma", options.initial_gamma);
  a.read("initial_beta", options.initial_beta);
  const auto size = a["size"].as<Size>();
  const auto link = size ? std::make_shared<ct::LayerNormalization>(*size, options)
                         : std::make_shared<ct::LayerNormalization>(options);
  return {link, {{"forward", plain_forward(link)}}};
}

const Registration kLayerNormalizationFunction(Functions{
    {"layer_normalization", {"x gamma beta eps", call_layer_normalization}}});
const Registration kLayerNormalizationLink(Table<BoundLink>{
    {"LayerNormalization", {"size eps initial_gamma initial_beta", make_layer_normalization}}});

}  // namespace
}  // namespace conformance
