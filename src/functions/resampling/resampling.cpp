#include "catena/functions/resampling.h"

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "functions/convolution/filters.h"
#include "functions/convolution/sliding.h"
#include "functions/resampling/bilinear.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

/// Where each pixel of a resized axis lies on the old one, in float64.
Array resized_positions(std::int64_t length, std::int64_t count, const ResizeOptions& options,
                        Device device) {
  const auto last = static_cast<double>(length - 1);
  const double scale = static_cast<double>(length) / static_cast<double>(count);
  if (options.mode == Interpolation::nearest) {
    return minimum(arange(count, float64, device) * scale, last);
  }
  if (options.align_corners) return linspace(0, last, count, float64, device);
  return minimum(maximum((arange(count, float64, device) + 0.5) * scale - 0.5, 0), last);
}

Variable resize_axis(const Variable& x, int axis, std::int64_t count,
                     const ResizeOptions& options) {
  static const auto blend = fuse("resize_images", [](Expr low, Expr a, Expr high, Expr b) {
    return multiply_or_zero(low, a) + multiply_or_zero(high, b);
  });
  const std::int64_t length = x.shape()[axis];
  Shape along{1, 1, 1, 1};
  along[axis] = count;
  const Array positions = resized_positions(length, count, options, x.device()).reshape(along);
  if (options.mode == Interpolation::nearest) {
    return take_along_axis(x, positions.astype(int64), axis);
  }
  const auto [pixels, shares] = pixels_around(positions, length);
  return blend(cast(shares[0], x.dtype()), take_along_axis(x, pixels[0], axis),
               cast(shares[1], x.dtype()), take_along_axis(x, pixels[1], axis));
}

}  // namespace

Variable resize_images(const Variable& x, Size2 output_shape, const ResizeOptions& options) {
  constexpr const char* kName = "resize_images";
  const Composite name(kName);
  require_images(kName, x, 2);
  require_pixels(kName, x.shape());
  const Shape size = per_axis(kName, "output_shape", output_shape, 2, 1);
  const bool is_channels_last = x.shape()[1] > 1 && x.array().strides()[1] == 1;
  Variable y = cast(is_channels_last ? with_channels_last(x) : x, computed_dtype(x.dtype()));
  // Whole rows are the cheaper to move, so they move while the image is the larger.
  const int first = size[0] < x.shape()[2] ? 0 : 1;
  for (const int d : {first, 1 - first}) {
    y = resize_axis(y, d + (is_channels_last ? 1 : 2), size[d], options);
  }
  return cast(is_channels_last ? with_channels_second(y) : y, x.dtype());
}

Variable spatial_transformer_grid(const Variable& theta, Size2 output_shape) {
  constexpr const char* kName = "spatial_transformer_grid";
  const Composite name(kName);
  require_floating(kName, theta.dtype());
  const Shape& shape = theta.shape();
  if (shape.ndim() != 3 || shape[1] != 2 || shape[2] != 3) {
    fail<ShapeError>(kName, "theta must be (batch, 2, 3), but its shape is {}", shape);
  }
  const Shape size = per_axis(kName, "output_shape", output_shape, 2, 1);
  // Not a matmul, which mixed precision would round to a fraction of a pixel.
  const Dtype dtype = computed_dtype(theta.dtype());
  const Variables terms = separate(reshape(cast(theta, dtype), {shape[0], 2, 3, 1, 1}), 2);
  const Array ys = expand_dims(linspace(-1, 1, size[0], dtype, theta.device()), 1);
  const Array xs = linspace(-1, 1, size[1], dtype, theta.device());
  return cast(terms[0] * xs + (terms[1] * ys + terms[2]), theta.dtype());
}

Variable spatial_transformer_sampler(const Variable& x, const Variable& grid) {
  static const auto in_pixels =
      fuse("grid_in_pixels", [](Expr at, Expr length) { return (at + 1) * ((length - 1) / 2); });
  constexpr const char* kName = "spatial_transformer_sampler";
  const Composite name(kName);
  require_images(kName, x, 2);
  require_pixels(kName, x.shape());
  require_beside(kName, "grid", grid, x, 4);
  const Shape& shape = x.shape();
  const Shape& out = grid.shape();
  if (out[0] != shape[0] || out[1] != 2) {
    fail<ShapeError>(kName, "grid must be ({}, 2, height, width) for x of shape {}, but it is {}",
                     shape[0], shape, out);
  }
  const Dtype dtype = computed_dtype(x.dtype());
  const Variables at = separate(reshape(cast(grid, dtype), {out[0], 2, out[2] * out[3]}), 1);
  const Variable samples =
      sample_pixels(cast(x, dtype), in_pixels(at[1], shape[2]), in_pixels(at[0], shape[3]));
  return cast(reshape(swapaxes(samples, 1, 2), {shape[0], shape[1], out[2], out[3]}), x.dtype());
}

}  // namespace catena
