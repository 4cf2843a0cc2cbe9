#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

BoundLink make_maxout(Arguments& a) {
  const auto link =
      with_sizes<ct::Maxout>(a["in_size"], a["out_size"], a["pool_size"].as<std::int64_t>(),
                             weight_options<ct::LinearOptions>(a));
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_prelu(Arguments& a) {
  ct::PReLUOptions options;
  a.read("init", options.init);
  ct::Shape shape;
  a.read("shape", shape);
  const auto link = std::make_shared<ct::PReLU>(shape, options);
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_swish(Arguments& a) {
  ct::SwishOptions options;
  a.read("beta_init", options.beta_init);
  const auto shape = a["beta_shape"].as<std::optional<ct::Shape>>();
  const auto link = shape ? std::make_shared<ct::Swish>(*shape, options)
                          : std::make_shared<ct::Swish>(std::nullopt, options);
  return {link, {{"forward", plain_forward(link)}}};
}

template <class L>
BoundLink with_optional_operand(const std::shared_ptr<L>& link) {
  const auto forward = [link](Arguments& a) {
    return a.has("y") ? (*link)(a.variable("x"), a.variable("y")) : (*link)(a.variable("x"));
  };
  return {link, {{"forward", {"x y", forward}}}};
}

BoundLink make_bias(Arguments& a) {
  ct::BiasOptions options;
  a.read("axis", options.axis);
  a.read("shape", options.shape);
  return with_optional_operand(std::make_shared<ct::Bias>(options));
}

BoundLink make_scale(Arguments& a) {
  ct::ScaleOptions options;
  a.read("axis", options.axis);
  a.read("W_shape", options.W_shape);
  a.read("bias_term", options.bias_term);
  a.read("bias_shape", options.bias_shape);
  return with_optional_operand(std::make_shared<ct::Scale>(options));
}

Table<BoundLink> elementwise_links() {
  return {
      {"Bias", {"axis shape", make_bias}},
      {"Maxout", {"in_size out_size pool_size initialW initial_bias", make_maxout}},
      {"PReLU", {"shape init", make_prelu}},
      {"Scale", {"axis W_shape bias_term bias_shape", make_scale}},
      {"Swish", {"beta_shape beta_init", make_swish}},
  };
}

const Registration kElementwiseLinks(elementwise_links());

}  // namespace
}  // namespace conformance
