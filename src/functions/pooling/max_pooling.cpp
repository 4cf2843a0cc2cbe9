#include <limits>
#include <utility>

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/pooling.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

struct Maxima {
  Variable y;
  /// Among x's spatial positions, in row-major order; -1 for a window of padding alone.
  Array positions;
  Window window;
};

std::int64_t spatial_size(const Shape& images) {
  return Shape(std::span(images.begin() + 2, images.end())).elements();
}

bool has_window_of_padding(const Shape& images, const Window& window) {
  for (int d = 0; d < window.ndim; ++d) {
    const std::int64_t last = std::int64_t{window.out[d] - 1} * window.stride[d] - window.pad[d];
    if (window.size[d] <= window.pad[d] || last >= images[2 + d] || images[2 + d] == 0) return true;
  }
  return false;
}

/// Moves one axis, as `moveaxis` does for arrays.
Variable move_axis(const Variable& x, int source, int destination) {
  std::vector<int> order;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (axis != source) order.push_back(axis);
  }
  order.insert(order.begin() + destination, source);
  return transpose(x, Axes(order));
}

/// Adds each gradient at its maximum's position. With the channels last, only the sum is new.
Variable spread(const Variable& gy, const Array& positions, Shape images, bool has_strays) {
  const int last = images.ndim() - 1;
  const std::int64_t size = spatial_size(images);
  const Array indices = as_rows(positions);
  const Variable rows = reshape(move_axis(gy, 1, last), indices.shape());
  // Position -1 is a spare row at the end.
  Variable sums = scatter_along_axis(rows, indices, 1, size + (has_strays ? 1 : 0));
  if (has_strays) sums = get_item(sums, {slice(), slice(0, size)});
  const std::int64_t channels = images[1];
  images.erase(1);
  images.push_back(channels);
  return move_axis(reshape(sums, images), last, 1);
}

Maxima max_pooling(const char* function, const Variable& x, const WindowRequest& request) {
  require_floating(function, x.dtype());
  const Shape& images = x.shape();
  const Window window = checked_window(function, images, request);
  const Shape shape = windows_shape(images[0], images[1], window);
  const bool is_vast = spatial_size(images) > std::numeric_limits<std::int32_t>::max();
  const Array y = allocate_images(shape, x.dtype(), x.device());
  const Array positions = allocate_images(shape, is_vast ? int64 : int32, x.device());
  launch(primitive::MaxPool{window}, {x.array()}, {y, positions});
  const auto rule = [positions, images,
                     has_strays = has_window_of_padding(images, window)](Backward& pass) {
    pass.add(0, spread(pass.grad(), positions, images, has_strays));
  };
  return {record(function, {&x}, y, {}, rule), positions, window};
}

/// Turns positions in the image into row-major positions in the window.
Array positions_in_windows(const Maxima& maxima, const Shape& images) {
  const auto beside = using_device(maxima.y.device());
  if (spatial_size(images) == 0) return zeros(maxima.y.shape(), int64);
  // Both are counted as if the image's rows were as long as the window's.
  const Window& window = maxima.window;
  Array places = zeros({}, int64);
  Array corners = places;
  for (int d = 0; d < window.ndim; ++d) {
    places = expand_dims(places * window.size[d], -1) + arange(images[2 + d], int64);
    corners = expand_dims(corners * window.size[d], -1) +
              (arange(window.out[d], int64) * window.stride[d] - window.pad[d]);
  }
  return where(maxima.positions < 0, 0, places.reshape({-1})[maxima.positions] - corners);
}

Maxima pool_2d(const Variable& x, Size2 ksize, const MaxPoolingOptions& options) {
  return max_pooling("max_pooling_2d", x,
                     {per_axis(ksize),
                      per_axis(options.stride.value_or(ksize)),
                      per_axis(options.pad),
                      {1, 1},
                      options.cover_all});
}

}  // namespace

Variable max_pooling_2d(const Variable& x, Size2 ksize, const MaxPoolingOptions& options) {
  const FunctionScope scope("max_pooling_2d");
  return pool_2d(x, ksize, options).y;
}

PooledWithIndices max_pooling_2d_with_indices(const Variable& x, Size2 ksize,
                                              const MaxPoolingOptions& options) {
  const FunctionScope scope("max_pooling_2d_with_indices");
  const Maxima maxima = pool_2d(x, ksize, options);
  return {maxima.y, positions_in_windows(maxima, x.shape())};
}

}  // namespace catena
