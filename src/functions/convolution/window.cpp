// The sizes of windows, and their checks.

#include <limits>

#include "functions/convolution/sliding.h"

namespace catena {
namespace {

constexpr std::int64_t kLargestSize = std::numeric_limits<std::int32_t>::max();

/// A window along one axis. Its sizes and the lengths fit in 31 bits, so nothing overflows.
struct WindowAxis {
  std::int64_t size, stride, pad, dilate;

  std::int64_t span() const { return (size - 1) * dilate + 1; }

  std::int64_t windows_in(std::int64_t length, bool cover_all) const {
    const std::int64_t travel = length + 2 * pad - span() + (cover_all ? stride - 1 : 0);
    return (travel - (travel < 0 ? stride - 1 : 0)) / stride + 1;
  }

  std::int64_t least_length_for(std::int64_t windows, bool cover_all) const {
    return stride * (windows - 1) + span() - 2 * pad - (cover_all ? stride - 1 : 0);
  }
};

WindowAxis axis_of(const Window& window, int d) {
  return {window.size[d], window.stride[d], window.pad[d], window.dilate[d]};
}

/// All of the window but `out`.
Window checked_sizes(const char* function, const WindowRequest& request, int ndim) {
  Window window{.ndim = ndim};
  const auto take = [&](Window::Sizes& to, const char* what, const SizeN& sizes, int least) {
    const Shape each = per_axis(function, what, sizes, ndim, least);
    for (int d = 0; d < ndim; ++d) to[d] = static_cast<std::int32_t>(each[d]);
  };
  take(window.size, "the window's size", request.size, 1);
  take(window.stride, "stride", request.stride, 1);
  take(window.pad, "pad", request.pad, 0);
  take(window.dilate, "dilate", request.dilate, 1);
  std::int64_t elements = 1;
  for (int d = 0; d < ndim; ++d) {
    elements *= window.size[d];
    if (elements > kLargestSize) {
      fail<ValueError>(function, "a window of size {} has more than {} elements",
                       request.size.list(), kLargestSize);
    }
  }
  return window;
}

void require_short_axis(const char* function, const char* what, const Shape& images, int d,
                        std::int64_t pad) {
  if (images[2 + d] > kLargestSize - 2 * pad) {
    fail<ShapeError>(function, "{} of shape {} with pad {} is longer than {} on axis {}", what,
                     images, pad, kLargestSize, 2 + d);
  }
}

WindowAxis checked_window_axis(const char* function, std::int64_t length,
                               const WindowRequest& request) {
  per_axis(function, "size", length, 1, 0);
  return axis_of(checked_sizes(function, request, 1), 0);
}

}  // namespace

void require_images(const char* function, const Variable& x, int spatial_dims) {
  require_floating(function, x.dtype());
  if (spatial_dims != kAnySpatialDims) require_ndim(function, "x", x.shape(), spatial_dims + 2);
  if (x.ndim() < 3) {
    fail<ShapeError>(function, "x must have 3 dimensions or more, but its shape is {}", x.shape());
  }
}

void require_pixels(const char* function, const Shape& images) {
  if (spatial_shape(images).elements() == 0) {
    fail<ShapeError>(function, "x of shape {} has no pixels", images);
  }
}

Shape per_axis(const char* function, const char* what, const SizeN& sizes, int ndim,
               std::int64_t least) {
  Shape each = sizes.list();
  if (each.ndim() != 1 && each.ndim() != ndim) {
    fail<ValueError>(function, "{} must be one number, or one for each of {} axes, but it is {}",
                     what, ndim, each);
  }
  while (each.ndim() < ndim) each.push_back(each[0]);
  for (const std::int64_t size : each) {
    if (size < least || size > kLargestSize) {
      fail<ValueError>(function, "{} must be from {} to {}, but it is {}", what, least,
                       kLargestSize, each);
    }
  }
  return each;
}

Window checked_window(const char* function, const Shape& images, const WindowRequest& request) {
  Window window = checked_sizes(function, request, images.ndim() - 2);
  for (int d = 0; d < window.ndim; ++d) {
    const WindowAxis axis = axis_of(window, d);
    require_short_axis(function, "x", images, d, axis.pad);
    const std::int64_t count = axis.windows_in(images[2 + d], request.cover_all);
    if (count < 1) {
      fail<ShapeError>(function,
                       "a window of size {} that spans {} on axis {} does not fit x of shape {} "
                       "with pad {}",
                       request.size.list(), axis.span(), 2 + d, images, axis.pad);
    }
    window.out[d] = static_cast<std::int32_t>(count);
  }
  return window;
}

WindowedImages checked_source(const char* function, const Shape& x, const WindowRequest& request,
                              const SizeN& outsize) {
  require_pixels(function, x);
  Window window = checked_sizes(function, request, x.ndim() - 2);
  const Shape given =
      outsize.is_given() ? per_axis(function, "outsize", outsize, window.ndim, 1) : Shape();
  Shape images = x;
  for (int d = 0; d < window.ndim; ++d) {
    require_short_axis(function, "x", x, d, 0);
    const WindowAxis axis = axis_of(window, d);
    const std::int64_t count = x[2 + d];
    const std::int64_t length =
        outsize.is_given() ? given[d] : axis.least_length_for(count, request.cover_all);
    if (length < 1) {
      fail<ShapeError>(function, "pad {} leaves nothing on axis {} of the result for x of shape {}",
                       axis.pad, 2 + d, x);
    }
    const std::int64_t least = axis.least_length_for(count, true);
    const std::int64_t most = axis.least_length_for(count + 1, false) - 1;
    if (length < least || length > most) {
      fail<ShapeError>(function, "outsize {} must be from {} to {} on axis {} for x of shape {}",
                       given, least, most, 2 + d, x);
    }
    images[2 + d] = length;
    require_short_axis(function, "the result", images, d, axis.pad);
    window.out[d] = static_cast<std::int32_t>(count);
  }
  return {images, window};
}

std::int64_t get_conv_outsize(std::int64_t size, std::int64_t ksize, std::int64_t stride,
                              std::int64_t pad, const OutsizeOptions& options) {
  return checked_window_axis("get_conv_outsize", size, {ksize, stride, pad, options.dilate})
      .windows_in(size, options.cover_all);
}

std::int64_t get_deconv_outsize(std::int64_t size, std::int64_t ksize, std::int64_t stride,
                                std::int64_t pad, const OutsizeOptions& options) {
  return checked_window_axis("get_deconv_outsize", size, {ksize, stride, pad, options.dilate})
      .least_length_for(size, options.cover_all);
}

}  // namespace catena
