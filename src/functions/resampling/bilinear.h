#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "catena/autograd/variable.h"

// Reading between pixels. Positions are float32 or float64, and count pixels from the first one's
// centre. A pixel without a share adds nothing, even if it is infinite or NaN.
namespace catena {

/// The two pixels around each position along one axis.
struct PixelPair {
  /// int64. One that lies outside the axis is replaced by 0, and has no share.
  std::array<Array, 2> pixels;
  std::array<Variable, 2> shares;
};

PixelPair pixels_around(const Variable& positions, std::int64_t length);

/// Interpolates in an image of zeros all around. `read` takes row-major positions, and gives values
/// that broadcast with them.
Variable interpolate_2d(const Variable& rows, const Variable& columns, std::int64_t height,
                        std::int64_t width, const std::function<Variable(const Array&)>& read);

/// x (batch, channels, height, width) at rows and columns (batch, points), as (batch, points,
/// channels).
Variable sample_pixels(const Variable& x, const Variable& rows, const Variable& columns);

/// The same values, row-major in memory.
Variable in_row_major(const Variable& x);

}  // namespace catena
