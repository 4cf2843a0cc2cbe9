#include "catena/functions/convolution.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "functions/convolution/convolve.h"
#include "functions/convolution/filters.h"

namespace catena {
namespace {

using Kind = primitive::ConvolutionKind;

/// The labels of a convolution's nodes, in the order of their kinds.
using Labels = std::array<const char*, 3>;

Axes all_but_channels(int ndim) {
  std::vector<int> axes{0};
  for (int axis = 2; axis < ndim; ++axis) axes.push_back(axis);
  return Axes(axes);
}

/// The three kinds are the derivatives of one sum, of gy * (x * w), for each of its factors. So
/// the gradient of any of them is another, with the incoming gradient in place of the result.
Variable apply(Kind kind, const Labels& labels, const ConvolutionGeometry& geometry,
               const Variable& first, const Variable& second, const Variable& bias = {}) {
  const Keep keep{.inputs = bit_if(second.requires_grad(), 0) | bit_if(first.requires_grad(), 1)};
  const auto rule = [kind, &labels, geometry](Backward& pass) {
    const Variable& grad = pass.grad();
    const auto add = [&](std::size_t input, Kind other, const Variable& a, const Variable& b) {
      pass.add(input, apply(other, labels, geometry, a, b));
    };
    switch (kind) {
      case Kind::forward:
        if (pass.needs(0)) add(0, Kind::input_gradient, grad, pass.input(1));
        if (pass.needs(1)) add(1, Kind::weight_gradient, pass.input(0), grad);
        break;
      case Kind::input_gradient:
        if (pass.needs(0)) add(0, Kind::forward, grad, pass.input(1));
        if (pass.needs(1)) add(1, Kind::weight_gradient, grad, pass.input(0));
        break;
      case Kind::weight_gradient:
        if (pass.needs(0)) add(0, Kind::input_gradient, pass.input(1), grad);
        if (pass.needs(1)) add(1, Kind::forward, pass.input(0), grad);
        break;
    }
    if (pass.needs(2)) pass.add(2, sum(grad, all_but_channels(grad.ndim())));
  };
  const bool adds_bias = kind == Kind::forward;
  Array result =
      convolve(kind, geometry, first.array(), second.array(), adds_bias ? bias.array() : Array());
  if (!adds_bias && bias.defined()) moveaxis(result, 1, -1) += bias.array();
  return record(labels[static_cast<std::size_t>(kind)], {&first, &second, &bias}, std::move(result),
                keep, rule);
}

std::int32_t checked_groups(const char* function, std::int64_t groups) {
  if (groups < 1 || groups > std::numeric_limits<std::int32_t>::max()) {
    fail<ValueError>(function, "groups must be from 1 to {}, but it is {}",
                     std::numeric_limits<std::int32_t>::max(), groups);
  }
  return static_cast<std::int32_t>(groups);
}

Variable convolution(const Labels& labels, int spatial_dims, const Variable& x, const Variable& w,
                     const Variable& b, const ConvolutionOptions& options) {
  const char* function = labels[0];
  const FunctionScope scope(function);
  require_images(function, x, spatial_dims);
  require_beside(function, "W", w, x, x.ndim());
  const std::int32_t groups = checked_groups(function, options.groups);
  const std::int64_t inputs = x.shape()[1];
  const std::int64_t outputs = w.shape()[0];
  if (inputs % groups != 0 || outputs % groups != 0) {
    fail<ShapeError>(function, "{} groups do not divide {} input and {} output channels", groups,
                     inputs, outputs);
  }
  if (w.shape()[1] != inputs / groups) {
    fail<ShapeError>(function, "x of shape {} has {} channels a group, but W of shape {} takes {}",
                     x.shape(), inputs / groups, w.shape(), w.shape()[1]);
  }
  require_bias(function, b, x, w, {outputs});
  const Window window = checked_window(
      function, x.shape(),
      {spatial_shape(w.shape()), options.stride, options.pad, options.dilate, options.cover_all});
  return apply(Kind::forward, labels, {window, groups, x.shape(), w.shape(), w.array().strides()},
               lowered(x), lowered(w), lowered(b));
}

/// It is the input gradient of the convolution that would take its result to x.
Variable deconvolution(const Labels& labels, int spatial_dims, const Variable& x, const Variable& w,
                       const Variable& b, const DeconvolutionOptions& options) {
  const char* function = labels[1];
  const FunctionScope scope(function);
  require_images(function, x, spatial_dims);
  require_beside(function, "W", w, x, x.ndim());
  require_channels(function, x, w, 0);
  const std::int32_t groups = checked_groups(function, options.groups);
  if (x.shape()[1] % groups != 0) {
    fail<ShapeError>(function, "{} groups do not divide {} input channels", groups, x.shape()[1]);
  }
  auto [images, window] = checked_source(
      function, x.shape(), {spatial_shape(w.shape()), options.stride, options.pad, options.dilate},
      options.outsize);
  images[1] = Shape{w.shape()[1], groups}.elements();
  require_bias(function, b, x, w, {images[1]});
  return apply(Kind::input_gradient, labels,
               {window, groups, images, w.shape(), w.array().strides()}, lowered(x), lowered(w),
               lowered(b));
}

}  // namespace

Variable convolution_1d(const Variable& x, const Variable& w, const Variable& b,
                        const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"convolution_1d", "convolution_1d_input_grad",
                                  "convolution_1d_weight_grad"};
  return convolution(kLabels, 1, x, w, b, options);
}

Variable convolution_2d(const Variable& x, const Variable& w, const Variable& b,
                        const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"convolution_2d", "convolution_2d_input_grad",
                                  "convolution_2d_weight_grad"};
  return convolution(kLabels, 2, x, w, b, options);
}

Variable convolution_3d(const Variable& x, const Variable& w, const Variable& b,
                        const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"convolution_3d", "convolution_3d_input_grad",
                                  "convolution_3d_weight_grad"};
  return convolution(kLabels, 3, x, w, b, options);
}

Variable convolution_nd(const Variable& x, const Variable& w, const Variable& b,
                        const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"convolution_nd", "convolution_nd_input_grad",
                                  "convolution_nd_weight_grad"};
  return convolution(kLabels, kAnySpatialDims, x, w, b, options);
}

Variable dilated_convolution_2d(const Variable& x, const Variable& w, const Variable& b,
                                const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"dilated_convolution_2d", "dilated_convolution_2d_input_grad",
                                  "dilated_convolution_2d_weight_grad"};
  return convolution(kLabels, 2, x, w, b, options);
}

Variable deconvolution_1d(const Variable& x, const Variable& w, const Variable& b,
                          const DeconvolutionOptions& options) {
  static constexpr Labels kLabels{"deconvolution_1d_input_grad", "deconvolution_1d",
                                  "deconvolution_1d_weight_grad"};
  return deconvolution(kLabels, 1, x, w, b, options);
}

Variable deconvolution_2d(const Variable& x, const Variable& w, const Variable& b,
                          const DeconvolutionOptions& options) {
  static constexpr Labels kLabels{"deconvolution_2d_input_grad", "deconvolution_2d",
                                  "deconvolution_2d_weight_grad"};
  return deconvolution(kLabels, 2, x, w, b, options);
}

Variable deconvolution_3d(const Variable& x, const Variable& w, const Variable& b,
                          const DeconvolutionOptions& options) {
  static constexpr Labels kLabels{"deconvolution_3d_input_grad", "deconvolution_3d",
                                  "deconvolution_3d_weight_grad"};
  return deconvolution(kLabels, 3, x, w, b, options);
}

Variable deconvolution_nd(const Variable& x, const Variable& w, const Variable& b,
                          const DeconvolutionOptions& options) {
  static constexpr Labels kLabels{"deconvolution_nd_input_grad", "deconvolution_nd",
                                  "deconvolution_nd_weight_grad"};
  return deconvolution(kLabels, kAnySpatialDims, x, w, b, options);
}

Variable depthwise_convolution_2d(const Variable& x, const Variable& w, const Variable& b,
                                  const StrideAndPad& options) {
  static constexpr Labels kLabels{"depthwise_convolution_2d", "depthwise_convolution_2d_input_grad",
                                  "depthwise_convolution_2d_weight_grad"};
  const char* function = kLabels[0];
  const Composite name(function);
  require_images(function, x, 2);
  require_beside(function, "W", w, x, 4);
  require_channels(function, x, w, 1);
  const Shape& shape = w.shape();
  require_bias(function, b, x, w, {shape[0] * shape[1]});
  const std::int64_t groups = std::max<std::int64_t>(shape[1], 1);
  const Variable grouped =
      reshape(swapaxes(w, 0, 1), {shape[0] * shape[1], shape[1] / groups, shape[2], shape[3]});
  return convolution(kLabels, 2, x, grouped, b,
                     {.stride = options.stride, .pad = options.pad, .groups = groups});
}

}  // namespace catena
