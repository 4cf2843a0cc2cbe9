#include "conformance/runner/binding.h"

namespace conformance {
namespace {

template <class Options>
Options stride_and_pad(Arguments& a) {
  Options options;
  a.read("stride", options.stride);
  a.read("pad", options.pad);
  return options;
}

Binding<Outputs> bind_convolution(
    decltype(&ct::convolution_nd) function,
    const char* signature = "x W b stride pad cover_all dilate groups") {
  return {signature, [function](Arguments& a) {
            auto options = stride_and_pad<ct::ConvolutionOptions>(a);
            a.read("cover_all", options.cover_all);
            a.read("dilate", options.dilate);
            a.read("groups", options.groups);
            return function(a.variable("x"), a.variable("W"), a.variable("b"), options);
          }};
}

Binding<Outputs> bind_deconvolution(decltype(&ct::deconvolution_nd) function) {
  return {"x W b stride pad outsize dilate groups", [function](Arguments& a) {
            auto options = stride_and_pad<ct::DeconvolutionOptions>(a);
            a.read("outsize", options.outsize);
            a.read("dilate", options.dilate);
            a.read("groups", options.groups);
            return function(a.variable("x"), a.variable("W"), a.variable("b"), options);
          }};
}

Outputs call_depthwise_convolution(Arguments& a) {
  return depthwise_convolution_2d(a.variable("x"), a.variable("W"), a.variable("b"),
                                  stride_and_pad<ct::StrideAndPad>(a));
}

Outputs call_local_convolution(Arguments& a) {
  ct::LocalConvolutionOptions options;
  a.read("stride", options.stride);
  return local_convolution_2d(a.variable("x"), a.variable("W"), a.variable("b"), options);
}

Outputs call_deformable_convolution(Arguments& a) {
  return deformable_convolution_2d_sampler(a.variable("x"), a.variable("offset"), a.variable("W"),
                                           a.variable("b"), stride_and_pad<ct::StrideAndPad>(a));
}

Outputs call_shift(Arguments& a) {
  ct::ShiftOptions options;
  a.read("ksize", options.ksize);
  a.read("dilate", options.dilate);
  return shift(a.variable("x"), options);
}

Outputs call_im2col(Arguments& a) {
  auto options = stride_and_pad<ct::Im2ColOptions>(a);
  a.read("cover_all", options.cover_all);
  a.read("dilate", options.dilate);
  return im2col(a.variable("x"), a["ksize"].as<ct::Size2>(), options);
}

template <class Result, class Size, class Options>
using PoolingFunction = Result (*)(const ct::Variable&, Size, const Options&);

template <class Size>
std::remove_cvref_t<Size> window_size(Arguments& a) {
  return a["ksize"].as<std::remove_cvref_t<Size>>();
}

template <class Size>
Binding<Outputs> bind_max_pooling(
    PoolingFunction<ct::Variable, Size, ct::MaxPoolingOptions> function,
    PoolingFunction<ct::PooledWithIndices, Size, ct::MaxPoolingOptions> with_indices) {
  return {"x ksize stride pad cover_all return_indices", [=](Arguments& a) -> Outputs {
            auto options = stride_and_pad<ct::MaxPoolingOptions>(a);
            a.read("cover_all", options.cover_all);
            bool return_indices = false;
            a.read("return_indices", return_indices);
            if (return_indices) return with_indices(a.variable("x"), window_size<Size>(a), options);
            return function(a.variable("x"), window_size<Size>(a), options);
          }};
}

template <class Size>
Binding<Outputs> bind_average_pooling(
    PoolingFunction<ct::Variable, Size, ct::AveragePoolingOptions> function) {
  return {"x ksize stride pad pad_value", [function](Arguments& a) {
            auto options = stride_and_pad<ct::AveragePoolingOptions>(a);
            if (a.has("pad_value")) options.include_pad = !a["pad_value"].holds<Value::None>();
            return function(a.variable("x"), window_size<Size>(a), options);
          }};
}

ct::UnpoolingOptions unpooling_options(Arguments& a) {
  auto options = stride_and_pad<ct::UnpoolingOptions>(a);
  a.read("outsize", options.outsize);
  a.read("cover_all", options.cover_all);
  return options;
}

template <class Size>
Binding<Outputs> bind_unpooling(
    PoolingFunction<ct::Variable, Size, ct::UnpoolingOptions> function) {
  return {"x ksize stride pad outsize cover_all", [function](Arguments& a) {
            return function(a.variable("x"), window_size<Size>(a), unpooling_options(a));
          }};
}

Outputs call_upsampling(Arguments& a) {
  return upsampling_2d(a.variable("x"), a.variable("indexes").array(), a["ksize"].as<ct::Size2>(),
                       unpooling_options(a));
}

Outputs call_pyramid_pooling(Arguments& a) {
  if (a["pooling"].as<std::string>() != "max") throw Failure("the only pooling is max");
  return spatial_pyramid_pooling_2d(a.variable("x"), a["pyramid_height"].as<int>());
}

Binding<Outputs> bind_roi_pooling(decltype(&ct::roi_max_pooling_2d) function) {
  return {"x rois roi_indices outsize spatial_scale", [function](Arguments& a) {
            return function(a.variable("x"), a.variable("rois").array(),
                            a.variable("roi_indices").array(), a["outsize"].as<ct::Size2>(),
                            a["spatial_scale"].as<double>());
          }};
}

Binding<Outputs> bind_roi_align(decltype(&ct::roi_max_align_2d) function) {
  return {"x rois roi_indices outsize spatial_scale sampling_ratio", [function](Arguments& a) {
            ct::RoiAlignOptions options;
            a.read("sampling_ratio", options.sampling_ratio);
            return function(a.variable("x"), a.variable("rois").array(),
                            a.variable("roi_indices").array(), a["outsize"].as<ct::Size2>(),
                            a["spatial_scale"].as<double>(), options);
          }};
}

Outputs call_older_roi_pooling(Arguments& a) {
  return roi_pooling_2d(a.variable("x"), a.variable("rois").array(),
                        {a["outh"].as<std::int64_t>(), a["outw"].as<std::int64_t>()},
                        a["spatial_scale"].as<double>());
}

Outputs call_resize_images(Arguments& a) {
  ct::ResizeOptions options;
  if (a.has("mode")) {
    options.mode = a["mode"].as<std::string>() == "nearest" ? ct::Interpolation::nearest
                                                            : ct::Interpolation::bilinear;
  }
  a.read("align_corners", options.align_corners);
  return resize_images(a.variable("x"), a["output_shape"].as<ct::Size2>(), options);
}

Outputs call_local_response_normalization(Arguments& a) {
  ct::LocalResponseOptions options;
  a.read("n", options.n);
  a.read("k", options.k);
  a.read("alpha", options.alpha);
  a.read("beta", options.beta);
  return local_response_normalization(a.variable("x"), options);
}

Functions image_functions() {
  return {
      {"average_pooling_1d", bind_average_pooling(ct::average_pooling_1d)},
      {"average_pooling_2d", bind_average_pooling(ct::average_pooling_2d)},
      {"average_pooling_3d", bind_average_pooling(ct::average_pooling_3d)},
      {"average_pooling_nd", bind_average_pooling(ct::average_pooling_nd)},
      {"convolution_1d", bind_convolution(ct::convolution_1d)},
      {"convolution_2d", bind_convolution(ct::convolution_2d)},
      {"convolution_3d", bind_convolution(ct::convolution_3d)},
      {"convolution_nd", bind_convolution(ct::convolution_nd)},
      {"deconvolution_1d", bind_deconvolution(ct::deconvolution_1d)},
      {"deconvolution_2d", bind_deconvolution(ct::deconvolution_2d)},
      {"deconvolution_3d", bind_deconvolution(ct::deconvolution_3d)},
      {"deconvolution_nd", bind_deconvolution(ct::deconvolution_nd)},
      {"max_pooling_1d", bind_max_pooling(ct::max_pooling_1d, ct::max_pooling_1d_with_indices)},
      {"max_pooling_2d", bind_max_pooling(ct::max_pooling_2d, ct::max_pooling_2d_with_indices)},
      {"max_pooling_3d", bind_max_pooling(ct::max_pooling_3d, ct::max_pooling_3d_with_indices)},
      {"max_pooling_nd", bind_max_pooling(ct::max_pooling_nd, ct::max_pooling_nd_with_indices)},
      {"unpooling_1d", bind_unpooling(ct::unpooling_1d)},
      {"unpooling_2d", bind_unpooling(ct::unpooling_2d)},
      {"unpooling_3d", bind_unpooling(ct::unpooling_3d)},
      {"unpooling_nd", bind_unpooling(ct::unpooling_nd)},
      {"deformable_convolution_2d_sampler",
       {"x offset W b stride pad", call_deformable_convolution}},
      {"depthwise_convolution_2d", {"x W b stride pad", call_depthwise_convolution}},
      {"dilated_convolution_2d",
       bind_convolution(ct::dilated_convolution_2d, "x W b stride pad dilate cover_all")},
      {"im2col", {"x ksize stride pad cover_all dilate", call_im2col}},
      {"local_convolution_2d", {"x W b stride", call_local_convolution}},
      {"local_response_normalization", {"x n k alpha beta", call_local_response_normalization}},
      {"resize_images", {"x output_shape mode align_corners", call_resize_images}},
      {"roi_average_align_2d", bind_roi_align(ct::roi_average_align_2d)},
      {"roi_average_pooling_2d", bind_roi_pooling(ct::roi_average_pooling_2d)},
      {"roi_max_align_2d", bind_roi_align(ct::roi_max_align_2d)},
      {"roi_max_pooling_2d", bind_roi_pooling(ct::roi_max_pooling_2d)},
      {"roi_pooling_2d", {"x rois outh outw spatial_scale", call_older_roi_pooling}},
      {"shift", {"x ksize dilate", call_shift}},
      {"spatial_pyramid_pooling_2d", {"x pyramid_height pooling", call_pyramid_pooling}},
      {"spatial_transformer_grid",
       {"theta output_shape", positional<ct::Variable, ct::Size2>(ct::spatial_transformer_grid)}},
      {"spatial_transformer_sampler", binary(ct::spatial_transformer_sampler, "x grid")},
      {"upsampling_2d", {"x indexes ksize stride pad outsize cover_all", call_upsampling}},
  };
}

const Registration kImageFunctions(image_functions());

}  // namespace
}  // namespace conformance
