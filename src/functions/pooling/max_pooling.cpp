#include <limits>
#include <utility>

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/pooling.h"
#include "core/rounding.h"
#include "functions/convolution/sliding.h"

namespace catena {
namespace {

struct Maxima {
  Variable y;
  /// Among x's spatial positions, in row-major order; -1 for a window of padding alone.
  Array positions;
  Window window;
};

std::int64_t spatial_size(const Shape& images) { return spatial_shape(images).elements(); }

bool has_window_of_padding(const Shape& images, const Window& window) {
  for (int d = 0; d < window.ndim; ++d) {
    const std::int64_t last = std::int64_t{window.out[d] - 1} * window.stride[d] - window.pad[d];
    if (window.size[d] <= window.pad[d] || last >= images[2 + d] || images[2 + d] == 0) return true;
  }
  return false;
}

/// Adds each gradient at its maximum's position. With the channels last, only the sum is new.
Variable spread(const Variable& gy, const Array& positions, Shape images, bool has_strays) {
  const std::int64_t size = spatial_size(images);
  const Array indices = as_rows(positions);
  const Variable rows = reshape(with_channels_last(gy), indices.shape());
  // Position -1 is a spare row at the end.
  Variable sums = scatter_along_axis(rows, indices, 1, size + (has_strays ? 1 : 0));
  if (has_strays) sums = get_item(sums, {slice(), slice(0, size)});
  const std::int64_t channels = images[1];
  images.erase(1);
  images.push_back(channels);
  return with_channels_second(reshape(sums, images));
}

Maxima max_pooling(const char* function, int spatial_dims, const Variable& x, const SizeN& ksize,
                   const MaxPoolingOptions& options) {
  const FunctionScope scope(function);
  require_images(function, x, spatial_dims);
  const Shape& images = x.shape();
  const Window window = checked_window(
      function, images, pooling_request(ksize, options.stride, options.pad, options.cover_all));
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

PooledWithIndices with_indices(const char* function, int spatial_dims, const Variable& x,
                               const SizeN& ksize, const MaxPoolingOptions& options) {
  const FunctionScope scope(function);
  const Maxima maxima = max_pooling(function, spatial_dims, x, ksize, options);
  return {maxima.y, positions_in_windows(maxima, x.shape())};
}

}  // namespace

Variable max_pooling_1d(const Variable& x, const SizeN& ksize, const MaxPoolingOptions& options) {
  return max_pooling("max_pooling_1d", 1, x, ksize, options).y;
}

Variable max_pooling_2d(const Variable& x, Size2 ksize, const MaxPoolingOptions& options) {
  return max_pooling("max_pooling_2d", 2, x, ksize, options).y;
}

Variable max_pooling_3d(const Variable& x, const SizeN& ksize, const MaxPoolingOptions& options) {
  return max_pooling("max_pooling_3d", 3, x, ksize, options).y;
}

Variable max_pooling_nd(const Variable& x, const SizeN& ksize, const MaxPoolingOptions& options) {
  return max_pooling("max_pooling_nd", kAnySpatialDims, x, ksize, options).y;
}

PooledWithIndices max_pooling_1d_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options) {
  return with_indices("max_pooling_1d_with_indices", 1, x, ksize, options);
}

PooledWithIndices max_pooling_2d_with_indices(const Variable& x, Size2 ksize,
                                              const MaxPoolingOptions& options) {
  return with_indices("max_pooling_2d_with_indices", 2, x, ksize, options);
}

PooledWithIndices max_pooling_3d_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options) {
  return with_indices("max_pooling_3d_with_indices", 3, x, ksize, options);
}

PooledWithIndices max_pooling_nd_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options) {
  return with_indices("max_pooling_nd_with_indices", kAnySpatialDims, x, ksize, options);
}

Variable spatial_pyramid_pooling_2d(const Variable& x, int pyramid_height) {
  constexpr const char* kName = "spatial_pyramid_pooling_2d";
  constexpr int kMostLevels = 31;
  const Composite name(kName);
  require_images(kName, x, 2);
  require_pixels(kName, x.shape());
  if (pyramid_height < 1 || pyramid_height > kMostLevels) {
    fail<ValueError>(kName, "pyramid_height must be from 1 to {}, but it is {}", kMostLevels,
                     pyramid_height);
  }
  const Shape& shape = x.shape();
  Variables levels;
  for (int level = 0; level < pyramid_height; ++level) {
    const std::int64_t bins = std::int64_t{1} << level;
    const Size2 ksize(divide_up(shape[2], bins), divide_up(shape[3], bins));
    const Size2 pad((ksize.height * bins - shape[2]) / 2, (ksize.width * bins - shape[3]) / 2);
    const Variable y = max_pooling(kName, 2, x, ksize, {.pad = pad}).y;
    levels.push_back(reshape(y, {shape[0], shape[1] * spatial_size(y.shape()), 1, 1}));
  }
  return concat(levels);
}

}  // namespace catena
