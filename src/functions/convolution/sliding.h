#pragma once

#include <cstdint>
#include <functional>

#include "array/internal.h"
#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// What convolution and pooling share. Images are (batch, channels, spatial...).
namespace catena {

using primitive::Window;

/// For the functions that take any number of spatial axes.
inline constexpr int kAnySpatialDims = 0;

/// Throws unless x holds floats, and has so many spatial axes.
void require_images(const char* function, const Variable& x, int spatial_dims);

/// Throws ShapeError if a spatial axis is empty.
void require_pixels(const char* function, const Shape& images);

/// One size for each axis. Throws ValueError unless each is from `least` to the largest int32.
Shape per_axis(const char* function, const char* what, const SizeN& sizes, int ndim,
               std::int64_t least);

/// A window as the caller asked for it.
struct WindowRequest {
  SizeN size, stride, pad;
  SizeN dilate = 1;
  bool cover_all = false;
};

/// A pooling strides by its size unless it is told otherwise.
inline WindowRequest pooling_request(const SizeN& size, const SizeN& stride, const SizeN& pad,
                                     bool cover_all) {
  return {size, stride.is_given() ? stride : size, pad, 1, cover_all};
}

/// Throws ValueError for a bad request, and ShapeError if it does not fit the images.
Window checked_window(const char* function, const Shape& images, const WindowRequest& request);

/// Images, and a window that slides over them.
struct WindowedImages {
  Shape images;
  Window window;
};

/// The other way: the images that have a window for each position of x. Their spatial size is
/// `outsize` if that is given, and else the least.
WindowedImages checked_source(const char* function, const Shape& x, const WindowRequest& request,
                              const SizeN& outsize);

inline Shape spatial_shape(const Shape& images) {
  return Shape(std::span(images.begin() + 2, images.end()));
}

/// The shape of images with one position for each window.
Shape windows_shape(std::int64_t batch, std::int64_t channels, const Window& window);

/// Uninitialised images with their channels last in memory.
Array allocate_images(const Shape& shape, Dtype dtype, Device device);

/// Images as (batch, positions, channels): a view if their channels are last in memory.
Array as_rows(const Array& images);

/// Views with axis 1 moved to the end, and back.
Variable with_channels_last(const Variable& images);
Variable with_channels_second(const Variable& images);

/// Half types are computed in float32.
inline Dtype computed_dtype(Dtype dtype) { return dtype == float64 ? float64 : float32; }

/// The values in another dtype, with the axes in the same order in memory.
Array cast_in_layout(const Array& x, Dtype dtype);

/// Picks the part that belongs to some of the windows from an array of `windows_shape`.
using PickWindows = std::function<Array(const Array& all)>;

// These unfold a few megabytes at a time. Columns are (images, windows, window elements, channels).

/// Gives `use` the columns of each part of x.
void unfold_in_parts(const Array& x, const Window& window,
                     const std::function<void(const Array& columns, const PickWindows&)>& use);

/// Overwrites x with the fold of the columns that `fill` writes for each part.
void fold_in_parts(const Array& x, const Window& window,
                   const std::function<void(const Array& columns, const PickWindows&)>& fill);

}  // namespace catena
