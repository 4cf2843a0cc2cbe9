// im2col, and the convolution that needs its columns.

#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/convolution.h"
#include "catena/functions/manipulation.h"
#include "functions/convolution/filters.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

/// Images become (batch, windows, window elements, channels), or the adjoint of that.
Variable unfolded(const char* function, const Variable& x, const WindowedImages& source,
                  bool adjoint) {
  const auto& [images, window] = source;
  const Array result = adjoint
                           ? allocate_images(images, x.dtype(), x.device())
                           : allocate({images[0], std::int64_t{window.out[0]} * window.out[1],
                                       std::int64_t{window.size[0]} * window.size[1], images[1]},
                                      x.dtype(), x.device());
  if (adjoint) {
    launch(primitive::FoldWindows{window}, {x.array().contiguous()}, {result});
  } else {
    launch(primitive::Unfold{window}, {x.array()}, {result});
  }
  return record(function, {&x}, result, {}, [=](Backward& pass) {
    pass.add(0, unfolded(function, pass.grad(), source, !adjoint));
  });
}

/// (batch, windows down, windows across, channels * window elements).
Variable flat_windows(const char* function, const Variable& x, const Window& window) {
  const Variable columns = swapaxes(unfolded(function, x, {x.shape(), window}, false), 2, 3);
  const Shape& shape = columns.shape();
  return reshape(columns, {shape[0], window.out[0], window.out[1], shape[2] * shape[3]});
}

}  // namespace

Variable im2col(const Variable& x, Size2 ksize, const Im2ColOptions& options) {
  constexpr const char* kName = "im2col";
  const Composite name(kName);
  require_images(kName, x, 2);
  const Window window = checked_window(
      kName, x.shape(), {ksize, options.stride, options.pad, options.dilate, options.cover_all});
  if (!x.device().is_cpu()) return with_channels_second(flat_windows(kName, x, window));
  // If windows and their elements trade roles, each plane unfolds in the result's own order. A GPU
  // would take too long to fold such large windows.
  const Window traded{2, window.out, window.dilate, window.pad, window.stride, window.size};
  const Shape& shape = x.shape();
  const Variable planes = reshape(x, {shape[0] * shape[1], 1, shape[2], shape[3]});
  return reshape(unfolded(kName, planes, {planes.shape(), traded}, false),
                 windows_shape(shape[0], shape[1] * ksize.height * ksize.width, window));
}

Variable local_convolution_2d(const Variable& x, const Variable& w, const Variable& b,
                              const LocalConvolutionOptions& options) {
  constexpr const char* kName = "local_convolution_2d";
  const Composite name(kName);
  require_images(kName, x, 2);
  require_beside(kName, "W", w, x, 6);
  require_channels(kName, x, w, 3);
  const Shape& shape = w.shape();
  require_bias(kName, b, x, w, {shape[0], shape[1], shape[2]});
  const Window window = checked_window(kName, x.shape(), {{shape[4], shape[5]}, options.stride, 0});
  if (window.out[0] != shape[1] || window.out[1] != shape[2]) {
    fail<ShapeError>(kName, "x of shape {} has {} by {} windows, but W of shape {} is for {} by {}",
                     x.shape(), window.out[0], window.out[1], shape, shape[1], shape[2]);
  }
  // One product for each position: (batch, features) by (features, out).
  const Variable columns = flat_windows(kName, x, window);
  const Variable filters = reshape(w, {shape[0], shape[1], shape[2], columns.shape()[3]});
  const Variable products =
      matmul(transpose(columns, {1, 2, 0, 3}), transpose(filters, {1, 2, 0, 3}), {.transb = true});
  const Variable y = transpose(products, {2, 3, 0, 1});
  return b.defined() ? y + lowered(b) : y;
}

}  // namespace catena
