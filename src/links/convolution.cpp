#include "catena/links/convolution.h"

#include "catena/array/manipulation.h"
#include "core/checks.h"
#include "links/weights.h"

namespace catena {
namespace {

std::int64_t channels_in_group(std::int64_t channels, std::int64_t groups) {
  if (channels % checked_size("Convolution2D", "groups", groups, 1) != 0) {
    fail<ShapeError>("Convolution2D", "{} channels do not divide into {} groups", channels, groups);
  }
  return channels / groups;
}

/// Filters laid out as images are, which the kernels read without a copy.
Initializer channels_last(const Initializer& initializer) {
  return [initializer](const Shape& shape, Dtype dtype) {
    return moveaxis(moveaxis(initializer(shape, dtype), 1, -1).contiguous(), -1, 1);
  };
}

Parameter filters(std::int64_t in_group, std::int64_t out_channels, Size2 ksize,
                  const Convolution2DOptions& options) {
  const auto require_both = [](const char* what, Size2 size, std::int64_t least) {
    checked_size("Convolution2D", what, size.height, least);
    checked_size("Convolution2D", what, size.width, least);
  };
  require_both("ksize", ksize, 1);
  require_both("stride", options.stride, 1);
  require_both("pad", options.pad, 0);
  require_both("dilate", options.dilate, 1);
  channels_in_group(checked_size("Convolution2D", "out_channels", out_channels), options.groups);
  return {channels_last(options.initialW), {out_channels, in_group, ksize.height, ksize.width}};
}

ConvolutionOptions function_options(const Convolution2DOptions& options) {
  return {.stride = options.stride,
          .pad = options.pad,
          .dilate = options.dilate,
          .groups = options.groups};
}

}  // namespace

Convolution2D::Convolution2D(std::int64_t out_channels, Size2 ksize,
                             const Convolution2DOptions& options)
    : W(add("W", filters(kUnknown, out_channels, ksize, options))),
      b(add_bias(*this, options, out_channels)),
      out_channels_(out_channels),
      ksize_(ksize),
      options_(function_options(options)) {}

Convolution2D::Convolution2D(std::int64_t in_channels, std::int64_t out_channels, Size2 ksize,
                             const Convolution2DOptions& options)
    : Convolution2D(out_channels, ksize, options) {
  W.initialize(weight_shape(checked_size("Convolution2D", "in_channels", in_channels)));
}

Shape Convolution2D::weight_shape(std::int64_t in_channels) const {
  return {out_channels_, channels_in_group(in_channels, options_.groups), ksize_.height,
          ksize_.width};
}

Variable Convolution2D::operator()(const Variable& x) const {
  const auto layer = [&](const Variable& weight) {
    return b.defined() ? convolution_2d(x, weight, b, options_)
                       : convolution_2d(x, weight, {}, options_);
  };
  if (!W.is_initialized()) {
    require_ndim("Convolution2D", "x", x.shape(), 4);
    initialize_weight(W, weight_shape(x.shape()[1]), layer);
  }
  return layer(W);
}

}  // namespace catena
