#pragma once

#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// Each function cuts regions of x (batch, channels, height, width) into `outsize` bins, and returns
// (regions, channels, bins down, bins across). `rois` are floats (regions, 4): top, left, bottom
// and right, which times `spatial_scale` count pixels. The integers `roi_indices` (regions,) name
// their images, or throw IndexError. A region that is not finite gives NaN. Only x gets a gradient.
namespace catena {

/// The mean of the pixels that each bin touches, or 0 outside the image. Corners are rounded to
/// whole pixels, and the far one is not part of the region.
Variable roi_average_pooling_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                                Size2 outsize, double spatial_scale);

/// The same with the maximum, or -inf outside the image. NaN wins, and a tie goes to the first.
Variable roi_max_pooling_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                            Size2 outsize, double spatial_scale);

/// The older form of `roi_max_pooling_2d`. `rois` are (regions, 5): image, left, top, right and
/// bottom. The far corner is part of the region, and a bin outside the image gives 0.
Variable roi_pooling_2d(const Variable& x, const Array& rois, Size2 outsize, double spatial_scale);

struct RoiAlignOptions {
  /// The samples down and across a bin. 0 takes one for each pixel of the bin, rounded up.
  Size2 sampling_ratio = 0;
};

/// The mean of evenly spaced bilinear samples in each bin, without rounding the corners. A sample
/// more than a pixel outside the image counts as 0.
Variable roi_average_align_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                              Size2 outsize, double spatial_scale,
                              const RoiAlignOptions& options = {});

/// The largest of those samples, or -inf if all are outside. NaN wins, and a tie goes to the first.
Variable roi_max_align_2d(const Variable& x, const Array& rois, const Array& roi_indices,
                          Size2 outsize, double spatial_scale, const RoiAlignOptions& options = {});

}  // namespace catena
