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

Outputs call_convolution_2d(Arguments& a) {
  ct::ConvolutionOptions options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  a.read("cover_all", options.cover_all);
  a.read("dilate", options.dilate);
  a.read("groups", options.groups);
  return convolution_2d(a.variable("x"), a.variable("W"), a.variable("b"), options);
}

Outputs call_max_pooling_2d(Arguments& a) {
  ct::MaxPoolingOptions options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  a.read("cover_all", options.cover_all);
  bool return_indices = false;
  a.read("return_indices", return_indices);
  const auto ksize = a["ksize"].as<ct::Size2>();
  if (return_indices) return max_pooling_2d_with_indices(a.variable("x"), ksize, options);
  return max_pooling_2d(a.variable("x"), ksize, options);
}

Outputs call_average_pooling_2d(Arguments& a) {
  ct::AveragePoolingOptions options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  return average_pooling_2d(a.variable("x"), a["ksize"].as<ct::Size2>(), options);
}

Functions connection_functions() {
  return {
      {"average_pooling_2d", {"x ksize stride pad", call_average_pooling_2d}},
      {"convolution_2d", {"x W b stride pad cover_all dilate groups", call_convolution_2d}},
      {"embed_id", {"x W ignore_label", call_embed_id}},
      {"linear", {"x W b n_batch_axes", call_linear}},
      {"lstm", {"c_prev x", positional<ct::Variable, ct::Variable>(OVERLOADS(lstm))}},
      {"max_pooling_2d", {"x ksize stride pad cover_all return_indices", call_max_pooling_2d}},
  };
}

const Registration kConnectionFunctions(connection_functions());

}  // namespace
}  // namespace conformance
