#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/connection.h"
#include "catena/functions/convolution.h"
#include "catena/functions/manipulation.h"
#include "functions/convolution/filters.h"
#include "functions/convolution/sliding.h"
#include "functions/resampling/bilinear.h"

namespace catena {
namespace {

/// Where each element of each window lies on one axis before it is moved: (windows, elements).
Array resting_places(const Window& window, int d, Dtype dtype, Device device) {
  return expand_dims(arange(window.out[d], dtype, device) * window.stride[d] - window.pad[d], 1) +
         arange(window.size[d], dtype, device);
}

}  // namespace

Variable deformable_convolution_2d_sampler(const Variable& x, const Variable& offset,
                                           const Variable& w, const Variable& b,
                                           const StrideAndPad& options) {
  constexpr const char* kName = "deformable_convolution_2d_sampler";
  const Composite name(kName);
  require_images(kName, x, 2);
  require_pixels(kName, x.shape());
  require_beside(kName, "offset", offset, x, 4);
  require_beside(kName, "W", w, x, 4);
  require_channels(kName, x, w, 1);
  const Shape& filters = w.shape();
  require_bias(kName, b, x, w, {filters[0]});
  const Window window =
      checked_window(kName, x.shape(), {spatial_shape(filters), options.stride, options.pad});
  const std::int64_t batch = x.shape()[0];
  const std::int64_t down = window.out[0];
  const std::int64_t across = window.out[1];
  const std::int64_t elements = filters[2] * filters[3];
  if (const Shape wanted{batch, 2 * elements, down, across}; offset.shape() != wanted) {
    fail<ShapeError>(kName, "offset must have the shape {} for x {} and W {}, but it has {}",
                     wanted, x.shape(), filters, offset.shape());
  }

  const Dtype dtype = computed_dtype(x.dtype());
  const Variable moves = reshape(with_channels_last(cast(offset, dtype)),
                                 {batch, down, across, 2, filters[2], filters[3]});
  const auto places = [&](int d, const Shape& shape) {
    return reshape(moves[{ellipsis, 1 - d, slice(), slice()}] +
                       resting_places(window, d, dtype, x.device()).reshape(shape),
                   {batch, down * across * elements});
  };
  const Variable samples = sample_pixels(cast(x, dtype), places(0, {down, 1, filters[2], 1}),
                                         places(1, {across, 1, filters[3]}));
  const std::int64_t features = elements * filters[1];
  const Variable y =
      linear(cast(reshape(samples, {batch, down, across, features}), x.dtype()),
             reshape(with_channels_last(w), {filters[0], features}), b, {.n_batch_axes = 3});
  return with_channels_second(y);
}

}  // namespace catena
