#include "conformance/runner/link_binding.h"

namespace conformance {
namespace {

template <class L>
BoundLink of_images(const std::shared_ptr<L>& link) {
  return {link, {{"forward", plain_forward(link)}}};
}

template <class Options>
Options filter_options(Arguments& a) {
  auto options = weight_options<Options>(a);
  a.read("stride", options.stride);
  if constexpr (requires { options.pad; }) a.read("pad", options.pad);
  if constexpr (requires { options.cover_all; }) a.read("cover_all", options.cover_all);
  if constexpr (requires { options.outsize; }) a.read("outsize", options.outsize);
  if constexpr (requires { options.dilate; }) a.read("dilate", options.dilate);
  if constexpr (requires { options.groups; }) a.read("groups", options.groups);
  return options;
}

template <class L, class Window, class Options>
BoundLink make_filter_link(Arguments& a) {
  return of_images(with_sizes<L>(a["in_channels"], a["out_channels"], a["ksize"].as<Window>(),
                                 filter_options<Options>(a)));
}

template <class L, class Options>
BoundLink make_filter_link_nd(Arguments& a) {
  return of_images(std::make_shared<L>(a["ndim"].as<int>(), a["in_channels"].as<std::int64_t>(),
                                       a["out_channels"].as<std::int64_t>(),
                                       a["ksize"].as<ct::SizeN>(), filter_options<Options>(a)));
}

BoundLink make_depthwise_convolution(Arguments& a) {
  return of_images(with_sizes<ct::DepthwiseConvolution2D>(
      a["in_channels"], a["channel_multiplier"], a["ksize"].as<ct::Size2>(),
      filter_options<ct::DepthwiseConvolution2DOptions>(a)));
}

BoundLink make_local_convolution(Arguments& a) {
  return of_images(std::make_shared<ct::LocalConvolution2D>(
      a["in_channels"].as<std::int64_t>(), a["out_channels"].as<std::int64_t>(),
      a["in_size"].as<ct::Size2>(), a["ksize"].as<ct::Size2>(),
      filter_options<ct::LocalConvolution2DOptions>(a)));
}

BoundLink make_deformable_convolution(Arguments& a) {
  ct::DeformableConvolution2DOptions options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  return of_images(with_sizes<ct::DeformableConvolution2D>(a["in_channels"], a["out_channels"],
                                                           a["ksize"].as<ct::Size2>(), options));
}

BoundLink make_mlp_convolution(Arguments& a) {
  ct::MLPConvolution2DOptions options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  return of_images(std::make_shared<ct::MLPConvolution2D>(
      a["in_channels"].as<std::int64_t>(), a["out_channels"].as<std::vector<std::int64_t>>(),
      a["ksize"].as<ct::Size2>(), options));
}

BoundLink make_inception(Arguments& a) {
  const auto size = [&](const char* name) { return a[name].as<std::int64_t>(); };
  return of_images(std::make_shared<ct::Inception>(size("in_channels"), size("out1"), size("proj3"),
                                                   size("out3"), size("proj5"), size("out5"),
                                                   size("proj_pool")));
}

BoundLink make_inception_bn(Arguments& a) {
  const auto size = [&](const char* name) { return a[name].as<std::int64_t>(); };
  ct::InceptionBNOptions options;
  a.read("proj_pool", options.proj_pool);
  a.read("stride", options.stride);
  return of_images(std::make_shared<ct::InceptionBN>(
      size("in_channels"), size("out1"), size("proj3"), size("out3"), size("proj33"), size("out33"),
      a["pooltype"].as<std::string>() == "max" ? ct::PoolType::max : ct::PoolType::avg, options));
}

Table<BoundLink> convolution_links() {
  using Forward = ct::ConvolutionNDOptions;
  using Transposed = ct::DeconvolutionNDOptions;
  const std::string sizes = "in_channels out_channels ksize stride pad ";
  const std::string forward = sizes + "nobias initialW initial_bias cover_all dilate groups";
  const std::string transposed = sizes + "nobias outsize initialW initial_bias dilate groups";
  return {
      {"Convolution1D", {forward, make_filter_link<ct::Convolution1D, ct::SizeN, Forward>}},
      {"Convolution2D", {forward, make_filter_link<ct::Convolution2D, ct::Size2, Forward>}},
      {"Convolution3D", {forward, make_filter_link<ct::Convolution3D, ct::SizeN, Forward>}},
      {"ConvolutionND", {"ndim " + forward, make_filter_link_nd<ct::ConvolutionND, Forward>}},
      {"Deconvolution1D",
       {transposed, make_filter_link<ct::Deconvolution1D, ct::SizeN, Transposed>}},
      {"Deconvolution2D",
       {transposed, make_filter_link<ct::Deconvolution2D, ct::Size2, Transposed>}},
      {"Deconvolution3D",
       {transposed, make_filter_link<ct::Deconvolution3D, ct::SizeN, Transposed>}},
      {"DeconvolutionND",
       {"ndim " + transposed, make_filter_link_nd<ct::DeconvolutionND, Transposed>}},
      {"DeformableConvolution2D",
       {"in_channels out_channels ksize stride pad", make_deformable_convolution}},
      {"DepthwiseConvolution2D",
       {"in_channels channel_multiplier ksize stride pad nobias initialW initial_bias",
        make_depthwise_convolution}},
      {"DilatedConvolution2D",
       {sizes + "dilate nobias initialW initial_bias",
        make_filter_link<ct::DilatedConvolution2D, ct::Size2, Forward>}},
      {"Inception", {"in_channels out1 proj3 out3 proj5 out5 proj_pool", make_inception}},
      {"InceptionBN",
       {"in_channels out1 proj3 out3 proj33 out33 pooltype proj_pool stride", make_inception_bn}},
      {"LocalConvolution2D",
       {"in_channels out_channels in_size ksize stride nobias initialW initial_bias",
        make_local_convolution}},
      {"MLPConvolution2D", {"in_channels out_channels ksize stride pad", make_mlp_convolution}},
  };
}

const Registration kConvolutionLinks(convolution_links());

}  // namespace
}  // namespace conformance
