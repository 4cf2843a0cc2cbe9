#include "catena/links/convolution.h"

#include "catena/array/manipulation.h"
#include "functions/convolution/sliding.h"
#include "links/weights.h"

namespace catena {
namespace {

std::int64_t channels_in_group(const char* link, const char* what, std::int64_t channels,
                               std::int64_t groups) {
  if (checked_size(link, what, channels) % checked_size(link, "groups", groups, 1) != 0) {
    fail<ShapeError>(link, "{} channels do not divide into {} groups", channels, groups);
  }
  return channels / groups;
}

/// Filters laid out as images are, which the kernels read without a copy.
Initializer channels_last(const Initializer& initializer) {
  return [initializer](const Shape& shape, Dtype dtype) {
    return moveaxis(moveaxis(initializer(shape, dtype), 1, -1).contiguous(), -1, 1);
  };
}

/// The window's size along each axis. It checks the rest of the request too.
Shape checked_ksize(const char* link, int ndim, const WindowRequest& request) {
  if (ndim < 1 || ndim > primitive::kMaxSpatialDims) {
    fail<ValueError>(link, "ndim must be from 1 to {}, but it is {}", primitive::kMaxSpatialDims,
                     ndim);
  }
  per_axis(link, "stride", request.stride, ndim, 1);
  per_axis(link, "pad", request.pad, ndim, 0);
  per_axis(link, "dilate", request.dilate, ndim, 1);
  return per_axis(link, "ksize", request.size, ndim, 1);
}

/// The axes of the channels, and then those of the window.
Shape filter_shape(Shape channels, const SizeN& ksize) {
  for (const std::int64_t size : ksize.list()) channels.push_back(size);
  return channels;
}

/// The weights of a convolution or a deconvolution, whose input channels are still unknown.
template <class Options>
Parameter waiting_filters(const char* link, int ndim, bool is_transposed, std::int64_t out_channels,
                          const SizeN& ksize, const Options& options) {
  const Shape window =
      checked_ksize(link, ndim, {ksize, options.stride, options.pad, options.dilate});
  const std::int64_t in_group =
      channels_in_group(link, "out_channels", out_channels, options.groups);
  return {channels_last(options.initialW),
          filter_shape(is_transposed ? Shape{kUnknown, in_group} : Shape{out_channels, kUnknown},
                       window)};
}

/// A bias whose shape the first input will give.
template <class Options>
Parameter& add_waiting_bias(Link& link, const Options& options, const Shape& shape) {
  return options.bias ? link.add("b", Parameter(options.initial_bias, shape))
                      : absent_parameter(link);
}

Variable bias_or_none(const Parameter& b) { return b.is_initialized() ? Variable(b) : Variable(); }

/// Stands in for weights while a layer is tried, so that a refused input does not fix their shape.
Variable stand_in_for(const Parameter& weight, const Shape& shape) {
  return zeros(shape, weight.dtype(), weight.device());
}

}  // namespace

ConvolutionND::ConvolutionND(const Kind& kind, std::optional<std::int64_t> in_channels,
                             std::int64_t out_channels, const SizeN& ksize,
                             const ConvolutionNDOptions& options)
    : W(add("W", waiting_filters(kind.name, kind.ndim, false, out_channels, ksize, options))),
      b(add_bias(*this, options, out_channels)),
      kind_(kind),
      out_channels_(out_channels),
      ksize_(per_axis(kind.name, "ksize", ksize, kind.ndim, 1)),
      options_{options.stride, options.pad, options.cover_all, options.dilate, options.groups} {
  if (in_channels) W.initialize(weight_shape(*in_channels));
}

Shape ConvolutionND::weight_shape(std::int64_t in_channels) const {
  return filter_shape(
      {out_channels_, channels_in_group(kind_.name, "in_channels", in_channels, options_.groups)},
      ksize_);
}

Variable ConvolutionND::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& weight) {
    return kind_.function(x, weight, bias_or_none(b), options_);
  };
  if (!W.is_initialized()) {
    require_ndim(kind_.name, "x", x.shape(), kind_.ndim + 2);
    initialize_weight(W, weight_shape(x.shape()[1]), layer);
  }
  return layer(W);
}

ConvolutionND::ConvolutionND(int ndim, std::int64_t out_channels, const SizeN& ksize,
                             const ConvolutionNDOptions& options)
    : ConvolutionND(Kind{"ConvolutionND", ndim, convolution_nd}, std::nullopt, out_channels, ksize,
                    options) {}

ConvolutionND::ConvolutionND(int ndim, std::int64_t in_channels, std::int64_t out_channels,
                             const SizeN& ksize, const ConvolutionNDOptions& options)
    : ConvolutionND(Kind{"ConvolutionND", ndim, convolution_nd}, in_channels, out_channels, ksize,
                    options) {}

Convolution1D::Convolution1D(std::int64_t out_channels, const SizeN& ksize,
                             const Convolution1DOptions& options)
    : ConvolutionND(Kind{"Convolution1D", 1, convolution_1d}, std::nullopt, out_channels, ksize,
                    options) {}

Convolution1D::Convolution1D(std::int64_t in_channels, std::int64_t out_channels,
                             const SizeN& ksize, const Convolution1DOptions& options)
    : ConvolutionND(Kind{"Convolution1D", 1, convolution_1d}, in_channels, out_channels, ksize,
                    options) {}

Convolution2D::Convolution2D(std::int64_t out_channels, Size2 ksize,
                             const Convolution2DOptions& options)
    : ConvolutionND(Kind{"Convolution2D", 2, convolution_2d}, std::nullopt, out_channels, ksize,
                    options) {}

Convolution2D::Convolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                             const Convolution2DOptions& options)
    : ConvolutionND(Kind{"Convolution2D", 2, convolution_2d}, in_channels, out_channels, ksize,
                    options) {}

Convolution3D::Convolution3D(std::int64_t out_channels, const SizeN& ksize,
                             const Convolution3DOptions& options)
    : ConvolutionND(Kind{"Convolution3D", 3, convolution_3d}, std::nullopt, out_channels, ksize,
                    options) {}

Convolution3D::Convolution3D(std::int64_t in_channels, std::int64_t out_channels,
                             const SizeN& ksize, const Convolution3DOptions& options)
    : ConvolutionND(Kind{"Convolution3D", 3, convolution_3d}, in_channels, out_channels, ksize,
                    options) {}

DilatedConvolution2D::DilatedConvolution2D(std::int64_t out_channels, Size2 ksize,
                                           const Convolution2DOptions& options)
    : ConvolutionND(Kind{"DilatedConvolution2D", 2, dilated_convolution_2d}, std::nullopt,
                    out_channels, ksize, options) {}

DilatedConvolution2D::DilatedConvolution2D(std::int64_t in_channels, std::int64_t out_channels,
                                           Size2 ksize, const Convolution2DOptions& options)
    : ConvolutionND(Kind{"DilatedConvolution2D", 2, dilated_convolution_2d}, in_channels,
                    out_channels, ksize, options) {}

DeconvolutionND::DeconvolutionND(const Kind& kind, std::optional<std::int64_t> in_channels,
                                 std::int64_t out_channels, const SizeN& ksize,
                                 const DeconvolutionNDOptions& options)
    : W(add("W", waiting_filters(kind.name, kind.ndim, true, out_channels, ksize, options))),
      b(add_bias(*this, options, out_channels)),
      kind_(kind),
      out_channels_(out_channels),
      ksize_(per_axis(kind.name, "ksize", ksize, kind.ndim, 1)),
      options_{options.stride, options.pad, options.outsize, options.dilate, options.groups} {
  if (in_channels) W.initialize(weight_shape(*in_channels));
}

Shape DeconvolutionND::weight_shape(std::int64_t in_channels) const {
  channels_in_group(kind_.name, "in_channels", in_channels, options_.groups);
  return filter_shape({in_channels, out_channels_ / options_.groups}, ksize_);
}

Variable DeconvolutionND::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& weight) {
    return kind_.function(x, weight, bias_or_none(b), options_);
  };
  if (!W.is_initialized()) {
    require_ndim(kind_.name, "x", x.shape(), kind_.ndim + 2);
    initialize_weight(W, weight_shape(x.shape()[1]), layer);
  }
  return layer(W);
}

DeconvolutionND::DeconvolutionND(int ndim, std::int64_t out_channels, const SizeN& ksize,
                                 const DeconvolutionNDOptions& options)
    : DeconvolutionND(Kind{"DeconvolutionND", ndim, deconvolution_nd}, std::nullopt, out_channels,
                      ksize, options) {}

DeconvolutionND::DeconvolutionND(int ndim, std::int64_t in_channels, std::int64_t out_channels,
                                 const SizeN& ksize, const DeconvolutionNDOptions& options)
    : DeconvolutionND(Kind{"DeconvolutionND", ndim, deconvolution_nd}, in_channels, out_channels,
                      ksize, options) {}

Deconvolution1D::Deconvolution1D(std::int64_t out_channels, const SizeN& ksize,
                                 const Deconvolution1DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution1D", 1, deconvolution_1d}, std::nullopt, out_channels,
                      ksize, options) {}

Deconvolution1D::Deconvolution1D(std::int64_t in_channels, std::int64_t out_channels,
                                 const SizeN& ksize, const Deconvolution1DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution1D", 1, deconvolution_1d}, in_channels, out_channels,
                      ksize, options) {}

Deconvolution2D::Deconvolution2D(std::int64_t out_channels, Size2 ksize,
                                 const Deconvolution2DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution2D", 2, deconvolution_2d}, std::nullopt, out_channels,
                      ksize, options) {}

Deconvolution2D::Deconvolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                                 const Deconvolution2DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution2D", 2, deconvolution_2d}, in_channels, out_channels,
                      ksize, options) {}

Deconvolution3D::Deconvolution3D(std::int64_t out_channels, const SizeN& ksize,
                                 const Deconvolution3DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution3D", 3, deconvolution_3d}, std::nullopt, out_channels,
                      ksize, options) {}

Deconvolution3D::Deconvolution3D(std::int64_t in_channels, std::int64_t out_channels,
                                 const SizeN& ksize, const Deconvolution3DOptions& options)
    : DeconvolutionND(Kind{"Deconvolution3D", 3, deconvolution_3d}, in_channels, out_channels,
                      ksize, options) {}

DepthwiseConvolution2D::DepthwiseConvolution2D(std::int64_t channel_multiplier, Size2 ksize,
                                               const DepthwiseConvolution2DOptions& options)
    : W(add("W", Parameter(options.initialW,
                           filter_shape({checked_size("DepthwiseConvolution2D",
                                                      "channel_multiplier", channel_multiplier),
                                         kUnknown},
                                        checked_ksize("DepthwiseConvolution2D", 2,
                                                      {ksize, options.stride, options.pad}))))),
      b(add_waiting_bias(*this, options, {kUnknown})),
      multiplier_(channel_multiplier),
      ksize_(ksize),
      has_bias_(options.bias),
      options_{options.stride, options.pad} {}

DepthwiseConvolution2D::DepthwiseConvolution2D(std::int64_t in_channels,
                                               std::int64_t channel_multiplier, Size2 ksize,
                                               const DepthwiseConvolution2DOptions& options)
    : DepthwiseConvolution2D(channel_multiplier, ksize, options) {
  initialize(checked_size("DepthwiseConvolution2D", "in_channels", in_channels));
}

Shape DepthwiseConvolution2D::weight_shape(std::int64_t in_channels) const {
  return filter_shape({multiplier_, in_channels}, ksize_);
}

void DepthwiseConvolution2D::initialize(std::int64_t in_channels) const {
  W.initialize(weight_shape(in_channels));
  if (has_bias_) b.initialize({multiplier_ * in_channels});
}

Variable DepthwiseConvolution2D::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& weight) {
    return depthwise_convolution_2d(x, weight, bias_or_none(b), options_);
  };
  if (!W.is_initialized() || (has_bias_ && !b.is_initialized())) {
    require_ndim("DepthwiseConvolution2D", "x", x.shape(), 4);
    layer(W.is_initialized() ? W : stand_in_for(W, weight_shape(x.shape()[1])));
    initialize(x.shape()[1]);
  }
  return layer(W);
}

LocalConvolution2D::LocalConvolution2D(std::int64_t out_channels, Size2 ksize,
                                       const LocalConvolution2DOptions& options)
    : W(add("W",
            Parameter(
                options.initialW,
                filter_shape({checked_size("LocalConvolution2D", "out_channels", out_channels),
                              kUnknown, kUnknown, kUnknown},
                             checked_ksize("LocalConvolution2D", 2, {ksize, options.stride, 0}))))),
      b(add_waiting_bias(*this, options, {out_channels, kUnknown, kUnknown})),
      out_channels_(out_channels),
      ksize_(ksize),
      has_bias_(options.bias),
      options_{options.stride} {}

LocalConvolution2D::LocalConvolution2D(std::int64_t in_channels, std::int64_t out_channels,
                                       Size2 in_size, Size2 ksize,
                                       const LocalConvolution2DOptions& options)
    : LocalConvolution2D(out_channels, ksize, options) {
  per_axis("LocalConvolution2D", "in_size", in_size, 2, 1);
  initialize(weight_shape({1, checked_size("LocalConvolution2D", "in_channels", in_channels),
                           in_size.height, in_size.width}));
}

Shape LocalConvolution2D::weight_shape(const Shape& images) const {
  const Window window = checked_window("LocalConvolution2D", images, {ksize_, options_.stride, 0});
  return filter_shape({out_channels_, window.out[0], window.out[1], images[1]}, ksize_);
}

void LocalConvolution2D::initialize(const Shape& weights) const {
  W.initialize(weights);
  if (has_bias_) b.initialize({weights[0], weights[1], weights[2]});
}

Variable LocalConvolution2D::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& weight) {
    return local_convolution_2d(x, weight, bias_or_none(b), options_);
  };
  if (!W.is_initialized() || (has_bias_ && !b.is_initialized())) {
    require_ndim("LocalConvolution2D", "x", x.shape(), 4);
    const Shape weights = weight_shape(x.shape());
    layer(W.is_initialized() ? W : stand_in_for(W, weights));
    initialize(weights);
  }
  return layer(W);
}

DeformableConvolution2DSampler::DeformableConvolution2DSampler(
    std::int64_t out_channels, Size2 ksize, const DeformableConvolution2DSamplerOptions& options)
    : W(add("W", waiting_filters("DeformableConvolution2DSampler", 2, false, out_channels, ksize,
                                 ConvolutionNDOptions{options.stride, options.pad, options.bias,
                                                      options.initialW}))),
      b(add_bias(*this, options, out_channels)),
      out_channels_(out_channels),
      ksize_(ksize),
      options_{options.stride, options.pad} {}

DeformableConvolution2DSampler::DeformableConvolution2DSampler(
    std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
    const DeformableConvolution2DSamplerOptions& options)
    : DeformableConvolution2DSampler(out_channels, ksize, options) {
  W.initialize(
      weight_shape(checked_size("DeformableConvolution2DSampler", "in_channels", in_channels)));
}

Shape DeformableConvolution2DSampler::weight_shape(std::int64_t in_channels) const {
  return filter_shape({out_channels_, in_channels}, ksize_);
}

Variable DeformableConvolution2DSampler::operator()(const Variable& x,
                                                    const Variable& offset) const {
  const auto layer = [&](const Variable& weight) {
    return deformable_convolution_2d_sampler(x, offset, weight, bias_or_none(b), options_);
  };
  if (!W.is_initialized()) {
    require_ndim("DeformableConvolution2DSampler", "x", x.shape(), 4);
    initialize_weight(W, weight_shape(x.shape()[1]), layer);
  }
  return layer(W);
}

}  // namespace catena
