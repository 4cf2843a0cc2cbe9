#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

template <class Options>
Options dropconnect_options(Arguments& a) {
  Options options;
  a.read("train", options.train);
  a.read("mask", options.mask);
  a.read("use_batchwise_mask", options.use_batchwise_mask);
  return options;
}

Outputs call_simplified_dropconnect(Arguments& a) {
  auto options = dropconnect_options<ct::SimplifiedDropconnectFunctionOptions>(a);
  a.read("ratio", options.ratio);
  return simplified_dropconnect(a.variable("x"), a.variable("W"), a.variable("b"), options);
}

Outputs call_bilinear(Arguments& a) {
  return bilinear(a.variable("e1"), a.variable("e2"), a.variable("W"), a.variable("V1"),
                  a.variable("V2"), a.variable("b"));
}

BoundLink make_bilinear(Arguments& a) {
  const auto link = std::make_shared<ct::Bilinear>(
      a["left_size"].as<std::int64_t>(), a["right_size"].as<std::int64_t>(),
      a["out_size"].as<std::int64_t>(), weight_options<ct::BilinearOptions>(a));
  const auto forward = [link](Arguments& call) {
    return (*link)(call.variable("e1"), call.variable("e2"));
  };
  return {link, {{"forward", {"e1 e2", forward}}}};
}

BoundLink make_highway(Arguments& a) {
  const auto link = std::make_shared<ct::Highway>(a["in_out_size"].as<std::int64_t>());
  return {link, {{"forward", plain_forward(link)}}};
}

BoundLink make_simplified_dropconnect(Arguments& a) {
  auto options = weight_options<ct::SimplifiedDropconnectOptions>(a);
  a.read("ratio", options.ratio);
  const auto link = with_sizes<ct::SimplifiedDropconnect>(a["in_size"], a["out_size"], options);
  const auto forward = [link](Arguments& call) {
    return (*link)(call.variable("x"),
                   dropconnect_options<ct::SimplifiedDropconnectCallOptions>(call));
  };
  return {link, {{"forward", {"x train mask use_batchwise_mask", forward}}}};
}

Functions dense_functions() {
  return {
      {"bilinear", {"e1 e2 W V1 V2 b", call_bilinear}},
      {"simplified_dropconnect",
       {"x W b ratio train mask use_batchwise_mask", call_simplified_dropconnect}},
  };
}

Table<BoundLink> dense_links() {
  return {
      {"Bilinear", {"left_size right_size out_size nobias initialW", make_bilinear}},
      {"Highway", {"in_out_size", make_highway}},
      {"SimplifiedDropconnect",
       {"in_size out_size ratio nobias initialW initial_bias", make_simplified_dropconnect}},
  };
}

const Registration kDenseFunctions(dense_functions());
const Registration kDenseLinks(dense_links());

}  // namespace
}  // namespace conformance
