#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

BoundLink make_convolution_2d(Arguments& a) {
  auto options = weight_options<ct::Convolution2DOptions>(a);
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  a.read("dilate", options.dilate);
  a.read("groups", options.groups);
  const auto link = with_sizes<ct::Convolution2D>(a["in_channels"], a["out_channels"],
                                                  a["ksize"].as<ct::Size2>(), options);
  return {link, {{"forward", plain_forward(link)}}};
}

Table<BoundLink> convolution_links() {
  return {
      {"Convolution2D",
       {"in_channels out_channels ksize stride pad nobias initialW initial_bias dilate groups",
        make_convolution_2d}},
  };
}

const Registration kConvolutionLinks(convolution_links());

}  // namespace
}  // namespace conformance
