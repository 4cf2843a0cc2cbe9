// Pooling regions of interest. The boxes become samples here, and PoolRegions reads those.

#include "catena/functions/roi.h"

#include <limits>

#include "array/selection.h"
#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "functions/convolution/sliding.h"
#include "functions/resampling/bilinear.h"

namespace catena {
namespace {

using primitive::PoolRegions;
using primitive::RegionsKind;

/// How a box becomes bins.
enum class RoiBinning : std::uint8_t {
  whole_pixels,       // the box ends before its far corner
  whole_pixels_with,  // and with it
  aligned,
};

struct RoiRequest {
  const char* function;
  RoiBinning binning;
  Size2 outsize;
  double scale;
  /// 0 to adapt to the bin.
  Size2 sampling_ratio = 0;
};

/// The operands of PoolRegions that say where the bins are.
struct RoiBins {
  Array images, rows, columns;
};

/// 0, or NaN for a box that is not finite.
Expr box_taint(Expr start, Expr end) { return (start - start) + (end - end); }

/// A bin covers each pixel that it touches.
std::array<Expr, 4> whole_pixel_bin(Expr start, Expr end, Expr bin, Expr bins, Expr length,
                                    Expr extra) {
  const Expr corner = round(start);
  const Expr size = maximum(round(end) - corner + extra, 1);
  const Expr first = maximum(corner + floor(bin * size / bins), 0);
  const Expr stop = minimum(corner + ceil((bin + 1) * size / bins), length);
  const Expr taint = box_taint(start, end);
  const Expr count = where(stop + taint > first, stop - first, 0);
  return {first, 1, count, 1 / maximum(count, 1) + taint};
}

/// Samples more than a pixel from the image are left out, but count in the mean.
std::array<Expr, 4> aligned_bin(Expr start, Expr end, Expr bin, Expr bins, Expr length,
                                Expr ratio) {
  const Expr size = maximum(end - start, 1) / bins;
  const Expr samples = where(ratio, ratio, ceil(size));
  const Expr step = size / samples;
  const Expr first = start + bin * size + step / 2;
  const Expr skipped = maximum(ceil((-1 - first) / step), 0);
  const Expr stop = minimum(floor((length - first) / step) + 1, samples);
  // Adapted samples are half a pixel apart or more. This bounds the work if a vast box rounds.
  const Expr count = minimum(stop - skipped, maximum(ratio, 2 * length + 3));
  const Expr taint = box_taint(start, end);
  return {first + skipped * step, step, where(count + taint > 0, count, 0), 1 / samples + taint};
}

/// Along axis d of boxes that are (top, left, bottom, right) in pixels.
Array bin_sides(const RoiRequest& request, const Array& boxes, int d, std::int64_t length) {
  static const Program& aligned = detail::trace(
      [](Expr a, Expr b, Expr c, Expr e, Expr f, Expr g) { return aligned_bin(a, b, c, e, f, g); });
  static const Program& whole = detail::trace([](Expr a, Expr b, Expr c, Expr e, Expr f, Expr g) {
    return whole_pixel_bin(a, b, c, e, f, g);
  });
  const auto along = [d](Size2 size) { return d == 0 ? size.height : size.width; };
  const bool is_aligned = request.binning == RoiBinning::aligned;
  const std::int64_t extra = request.binning == RoiBinning::whole_pixels_with ? 1 : 0;
  const std::int64_t bins = along(request.outsize);
  Arrays parts;
  for (int part = 0; part < 4; ++part)
    parts.push_back(allocate({boxes.shape()[0], bins}, float64, boxes.device()));
  launch(primitive::Map{is_aligned ? &aligned : &whole},
         {boxes[{slice(), d, newaxis}], boxes[{slice(), d + 2, newaxis}],
          arange(bins, float64, boxes.device()), bins, length,
          is_aligned ? along(request.sampling_ratio) : extra},
         {parts[0], parts[1], parts[2], parts[3]});
  return stack_arrays(parts, 2);
}

void require_boxes(const char* function, const Variable& x, const Array& rois, std::int64_t width) {
  require_images(function, x, 2);
  require_floating(function, rois.dtype());
  require_same_device(function, x.device(), rois.device());
  if (rois.ndim() != 2 || rois.shape()[1] != width) {
    fail<ShapeError>(function, "rois must be (regions, {}), but their shape is {}", width,
                     rois.shape());
  }
}

RoiBins checked_bins(const RoiRequest& request, const Variable& x, const Array& rois,
                     const Array& indices) {
  const char* function = request.function;
  const Shape& shape = x.shape();
  require_pixels(function, shape);
  per_axis(function, "outsize", request.outsize, 2, 1);
  per_axis(function, "sampling_ratio", request.sampling_ratio, 2, 0);
  if (!(request.scale > 0 && request.scale < std::numeric_limits<double>::infinity())) {
    fail<ValueError>(function, "spatial_scale must be positive and finite, but it is {}",
                     request.scale);
  }
  if (indices.shape() != Shape{rois.shape()[0]}) {
    fail<ShapeError>(function, "roi_indices must have the shape {}, but they have {}",
                     Shape{rois.shape()[0]}, indices.shape());
  }
  if (shape[0] == 0 && indices.size() != 0) {
    fail<IndexError>(function, "x of shape {} has no image for a region", shape);
  }
  const Array images =
      select_items(function, {shape[0]}, std::array{Index(checked_positions(function, indices))})
          .take(arange(shape[0], int64, x.device()));
  const Array boxes = rois.astype(float64) * request.scale;
  // A GPU reports a bad index later, and meanwhile must not follow it.
  return {minimum(maximum(images, 0), shape[0] - 1), bin_sides(request, boxes, 0, shape[2]),
          bin_sides(request, boxes, 1, shape[3])};
}

Shape pooled_shape(const RoiBins& bins, std::int64_t channels) {
  return {bins.images.size(), bins.rows.shape()[1], bins.columns.shape()[1], channels};
}

/// The weighted sums and their adjoint are each other's gradient. Channels are the last axis.
Variable sum_bins(const char* function, const Variable& from, const RoiBins& bins,
                  const Shape& shape, bool adjoint) {
  const Array to = allocate(shape, from.dtype(), from.device());
  if (from.size() == 0 || to.size() == 0) {
    to.fill(0);
  } else {
    launch(PoolRegions{adjoint ? RegionsKind::adjoint : RegionsKind::sum},
           {from.array().contiguous(), bins.images, bins.rows, bins.columns}, {to});
  }
  return record(function, {&from}, to, {}, [=, back = from.shape()](Backward& pass) {
    pass.add(0, sum_bins(function, pass.grad(), bins, back, !adjoint));
  });
}

Variable roi_averages(const RoiRequest& request, const Variable& x, const Array& rois,
                      const Array& indices) {
  const RoiBins bins = checked_bins(request, x, rois, indices);
  const Variable y =
      sum_bins(request.function, with_channels_last(cast(x, computed_dtype(x.dtype()))), bins,
               pooled_shape(bins, x.shape()[1]), false);
  return cast(with_channels_second(y), x.dtype());
}

/// Finds the largest sample of each bin, and reads it again in a way that has gradients.
Variable roi_maxima(const RoiRequest& request, const Variable& x, const Array& rois,
                    const Array& indices, double if_empty) {
  const RoiBins bins = checked_bins(request, x, rois, indices);
  const Shape& shape = x.shape();
  const Dtype dtype = computed_dtype(x.dtype());
  const Variable pixels = in_row_major(with_channels_last(cast(x, dtype)));
  const Array rows = allocate(pooled_shape(bins, shape[1]), dtype, x.device());
  const Array columns = empty_like(rows);
  if (rows.size() != 0) {
    launch(PoolRegions{RegionsKind::argmax}, {pixels.array(), bins.images, bins.rows, bins.columns},
           {rows, columns});
  }

  const Variable table = reshape(pixels, {1, 1, shape[0] * shape[2] * shape[3], shape[1]});
  const Array starts = (bins.images * (shape[2] * shape[3])).reshape({rows.shape()[0], 1, 1, 1});
  const Shape list{1, 1, Shape(std::span(rows.shape().begin(), 3)).elements(), shape[1]};
  const auto read = [&](const Array& positions) {
    return reshape(take_along_axis(table, positions.reshape(list), 2), rows.shape());
  };
  const Program& place = program_of([](Expr start, Expr row, Expr column, Expr width) {
    return start + maximum(row * width + column, 0);
  });
  const Variable y =
      request.binning == RoiBinning::aligned
          ? interpolate_2d(rows, columns, shape[2], shape[3],
                           [&](const Array& positions) { return read(positions + starts); })
          : read(map(request.function, place, {starts.astype(float64), rows, columns, shape[3]},
                     int64));
  // The weights are NaN where the box is not finite.
  const Array weights = bins.rows[{ellipsis, 3, newaxis, newaxis}] *
                        bins.columns[{slice(), newaxis, slice(), 3, newaxis}];
  const Array fillers = (weights - weights + if_empty).astype(dtype);
  const Array is_empty = rows[{ellipsis, slice(0, 1)}] < 0;
  return cast(with_channels_second(where(is_empty, fillers, y)), x.dtype());
}

constexpr double kNoMaximum = -std::numeric_limits<double>::infinity();

}  // namespace

Variable roi_average_pooling_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                                Size2 outsize, double spatial_scale) {
  const RoiRequest request{"roi_average_pooling_2d", RoiBinning::whole_pixels, outsize,
                           spatial_scale};
  const Composite name(request.function);
  require_boxes(request.function, x, rois, 4);
  return roi_averages(request, x, rois, roi_indices);
}

Variable roi_max_pooling_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                            Size2 outsize, double spatial_scale) {
  const RoiRequest request{"roi_max_pooling_2d", RoiBinning::whole_pixels, outsize, spatial_scale};
  const Composite name(request.function);
  require_boxes(request.function, x, rois, 4);
  return roi_maxima(request, x, rois, roi_indices, kNoMaximum);
}

Variable roi_average_align_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                              Size2 outsize, double spatial_scale, const RoiAlignOptions& options) {
  const RoiRequest request{"roi_average_align_2d", RoiBinning::aligned, outsize, spatial_scale,
                           options.sampling_ratio};
  const Composite name(request.function);
  require_boxes(request.function, x, rois, 4);
  return roi_averages(request, x, rois, roi_indices);
}

Variable roi_max_align_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                          Size2 outsize, double spatial_scale, const RoiAlignOptions& options) {
  const RoiRequest request{"roi_max_align_2d", RoiBinning::aligned, outsize, spatial_scale,
                           options.sampling_ratio};
  const Composite name(request.function);
  require_boxes(request.function, x, rois, 4);
  return roi_maxima(request, x, rois, roi_indices, kNoMaximum);
}

Variable roi_pooling_2d(const Variable& x, const Array& rois, Size2 outsize, double spatial_scale) {
  const RoiRequest request{"roi_pooling_2d", RoiBinning::whole_pixels_with, outsize, spatial_scale};
  const Composite name(request.function);
  require_boxes(request.function, x, rois, 5);
  const auto column = [&](int index) { return rois[{slice(), index}]; };
  return roi_maxima(request, x, stack_arrays({column(2), column(1), column(4), column(3)}, 1),
                    column(0).astype(int64), 0);
}

}  // namespace catena
