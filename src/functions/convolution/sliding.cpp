#include "functions/convolution/sliding.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "catena/array/arithmetic.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

// A part fits a CPU's cache, or keeps a whole GPU busy.
constexpr std::int64_t kColumnElements = std::int64_t{1} << 20;
constexpr std::int64_t kGpuColumnElements = std::int64_t{1} << 25;

Shape shape_of(const Window::Sizes& sizes, int ndim) {
  Shape shape;
  for (int d = 0; d < ndim; ++d) shape.push_back(sizes[d]);
  return shape;
}

struct Range {
  std::int64_t begin, end;
};

Array part_of(const Array& x, Range images, Range rows) {
  Shape shape = x.shape();
  shape[0] = images.end - images.begin;
  shape[2] = rows.end - rows.begin;
  return restride(x, shape, x.strides(),
                  images.begin * x.strides()[0] + rows.begin * x.strides()[2]);
}

/// How many rows of windows, along the first spatial axis, are unfolded at a time.
std::int64_t rows_at_a_time(const Array& images, const Window& window) {
  std::int64_t rows = (images.device().is_cpu() ? kColumnElements : kGpuColumnElements) /
                      std::max<std::int64_t>(images.shape()[1], 1);
  for (int d = 0; d < window.ndim; ++d) {
    rows /= std::int64_t{window.size[d]} * (d == 0 ? 1 : window.out[d]);
  }
  return std::max<std::int64_t>(rows, 1);
}

/// Calls `visit(part of x, its window, room for its columns, pick)`. A part is some whole images,
/// or some rows of one.
template <class Visit>
void for_each_part(const Array& x, const Window& window, const Visit& visit) {
  const Shape& shape = x.shape();
  const std::int64_t rows = rows_at_a_time(x, window);
  const std::int64_t count = std::max<std::int64_t>(rows / window.out[0], 1);
  const std::int64_t span = std::int64_t{window.size[0] - 1} * window.dilate[0] + 1;
  for (std::int64_t first = 0; first < shape[0]; first += count) {
    const Range images{first, std::min(first + count, shape[0])};
    for (std::int64_t top = 0; top < window.out[0]; top += rows) {
      const Range windows{top, std::min<std::int64_t>(top + rows, window.out[0])};
      const std::int64_t start = top * window.stride[0] - window.pad[0];
      const std::int64_t stop = (windows.end - 1) * window.stride[0] - window.pad[0] + span;
      Range covered{0, shape[2]};
      if (rows < window.out[0]) {
        covered = {std::clamp<std::int64_t>(start, 0, shape[2]),
                   std::clamp<std::int64_t>(stop, 0, shape[2])};
      }
      Window own = window;
      own.out[0] = static_cast<std::int32_t>(windows.end - top);
      own.pad[0] = static_cast<std::int32_t>(covered.begin - start);
      const Array columns = allocate({images.end - first, shape_of(own.out, own.ndim).elements(),
                                      shape_of(own.size, own.ndim).elements(), shape[1]},
                                     x.dtype(), x.device());
      visit(part_of(x, images, covered), own, columns,
            [&](const Array& all) { return part_of(all, images, windows); });
    }
  }
}

/// The axes of images, with those after the first rotated to the left.
Axes rotated_axes(int ndim, int places) {
  std::vector<int> order(ndim);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 1 + places, order.end());
  return Axes(order);
}

}  // namespace

Shape windows_shape(std::int64_t batch, std::int64_t channels, const Window& window) {
  Shape shape{batch, channels};
  for (int d = 0; d < window.ndim; ++d) shape.push_back(window.out[d]);
  return shape;
}

Array allocate_images(const Shape& shape, Dtype dtype, Device device) {
  Shape stored = shape;
  stored.erase(1);
  stored.push_back(shape[1]);
  stored.elements();  // throws before a stride can overflow
  Strides strides = contiguous_strides(stored);
  strides.erase(shape.ndim() - 1);
  strides.insert(1, 1);
  return allocate(shape, strides, dtype, device);
}

Array as_rows(const Array& images) {
  const Shape& shape = images.shape();
  return moveaxis(images, 1, -1).reshape({shape[0], spatial_shape(shape).elements(), shape[1]});
}

Variable with_channels_last(const Variable& images) {
  return transpose(images, rotated_axes(images.ndim(), 1));
}

Variable with_channels_second(const Variable& images) {
  return transpose(images, rotated_axes(images.ndim(), images.ndim() - 2));
}

Array cast_in_layout(const Array& x, Dtype dtype) {
  if (x.dtype() == dtype) return x;
  Array result = allocate_like(view_of(x), dtype);
  result.assign(x);
  return result;
}

void unfold_in_parts(const Array& x, const Window& window,
                     const std::function<void(const Array& columns, const PickWindows&)>& use) {
  for_each_part(
      x, window,
      [&](const Array& part, const Window& own, const Array& columns, const PickWindows& pick) {
        launch(primitive::Unfold{own}, {part}, {columns});
        use(columns, pick);
      });
}

void fold_in_parts(const Array& x, const Window& window,
                   const std::function<void(const Array& columns, const PickWindows&)>& fill) {
  const bool parts_overlap = rows_at_a_time(x, window) < window.out[0];
  if (parts_overlap) x.fill(0);
  for_each_part(
      x, window,
      [&](const Array& part, const Window& own, const Array& columns, const PickWindows& pick) {
        fill(columns, pick);
        const Array folded =
            parts_overlap ? allocate_images(part.shape(), x.dtype(), x.device()) : part;
        launch(primitive::FoldWindows{own}, {columns}, {folded});
        if (parts_overlap) part += folded;
      });
}

}  // namespace catena
