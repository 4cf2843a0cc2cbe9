#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// x is (batch, channels, height, width), and must have pixels. Shapes that do not fit throw
// ShapeError, and an output size below 1 ValueError.
namespace catena {

/// How to read between pixels.
enum class Interpolation : std::uint8_t { bilinear, nearest };

struct ResizeOptions {
  /// `nearest` takes the pixel at or before `position * old size / new size`.
  Interpolation mode = Interpolation::bilinear;
  /// For `bilinear`: whether the centres of the corner pixels line up, or the edges of the images.
  bool align_corners = true;
};

/// The images at another height and width. Nothing is smoothed before they shrink.
Variable resize_images(const Variable& x, Size2 output_shape, const ResizeOptions& options = {});

/// Applies the affine maps theta (batch, 2, 3) to an even grid of (x, y, 1) from -1 to 1. The
/// result is (batch, 2, height, width), with x before y.
Variable spatial_transformer_grid(const Variable& theta, Size2 output_shape);

/// Reads x by bilinear interpolation at a grid (batch, 2, rows, columns) of (x, y), in which -1 and
/// 1 are the centres of the edge pixels. Zeros lie around the image. The result is (batch,
/// channels, rows, columns).
Variable spatial_transformer_sampler(const Variable& x, const Variable& grid);

}  // namespace catena
