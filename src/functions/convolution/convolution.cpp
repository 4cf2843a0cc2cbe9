#include "catena/functions/convolution.h"

#include <limits>
#include <utility>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/reduction.h"
#include "functions/convolution/convolve.h"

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
        if (pass.needs(2)) pass.add(2, sum(grad, all_but_channels(grad.ndim())));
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
  };
  return record(labels[static_cast<std::size_t>(kind)], {&first, &second, &bias},
                convolve(kind, geometry, first.array(), second.array(), bias.array()), keep, rule);
}

/// The request needs no size, which the weights give.
Variable convolution(const Labels& labels, const Variable& x, const Variable& w, const Variable& b,
                     WindowRequest request, std::int64_t groups) {
  const char* function = labels[0];
  const FunctionScope scope(function);
  const int ndim = request.stride.ndim() + 2;
  require_floating(function, x.dtype());
  require_mixable(function, x.dtype(), w.dtype());
  require_same_device(function, x.device(), w.device());
  require_ndim(function, "x", x.shape(), ndim);
  require_ndim(function, "W", w.shape(), ndim);
  if (groups < 1 || groups > std::numeric_limits<std::int32_t>::max()) {
    fail<ValueError>(function, "groups must be from 1 to {}, but it is {}",
                     std::numeric_limits<std::int32_t>::max(), groups);
  }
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
  if (b.defined()) {
    require_mixable(function, x.dtype(), b.dtype());
    require_same_device(function, x.device(), b.device());
    if (b.shape() != Shape{outputs}) {
      fail<ShapeError>(function, "b must have the shape {} for W of shape {}, but it has {}",
                       Shape{outputs}, w.shape(), b.shape());
    }
  }
  request.size = Shape(std::span(w.shape().begin() + 2, w.shape().end()));
  const ConvolutionGeometry geometry{checked_window(function, x.shape(), request),
                                     static_cast<std::int32_t>(groups), x.shape(), w.shape(),
                                     w.array().strides()};
  return apply(Kind::forward, labels, geometry, lowered(x), lowered(w), lowered(b));
}

}  // namespace

Variable convolution_2d(const Variable& x, const Variable& w, const Variable& b,
                        const ConvolutionOptions& options) {
  static constexpr Labels kLabels{"convolution_2d", "convolution_2d_input_grad",
                                  "convolution_2d_weight_grad"};
  return convolution(kLabels, x, w, b,
                     {{},
                      per_axis(options.stride),
                      per_axis(options.pad),
                      per_axis(options.dilate),
                      options.cover_all},
                     options.groups);
}

}  // namespace catena
