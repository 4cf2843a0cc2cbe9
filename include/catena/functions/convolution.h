#pragma once

#include <cstdint>

#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// x is (batch, channels, spatial...). A size out of range throws ValueError, and shapes that do not
// fit each other throw ShapeError.
namespace catena {

struct ConvolutionOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  /// Add windows at the far edges until every input position is covered.
  bool cover_all = false;
  SizeN dilate = 1;
  std::int64_t groups = 1;
};

/// Cross-correlates x (batch, in, height, width) with W (out, in / groups, rows, columns) and adds
/// b (out,) if given. The result has its channels last in memory.
///
/// On the CPU, 3x3 filters of stride 1 over 32 channels or more may use Winograd's method, except
/// in float64. Its error is about 1e-6 of the results nearby, so whole numbers and zeros need not
/// come out exact. Infinity and NaN reach only the windows that hold them.
Variable convolution_2d(const Variable& x, const Variable& w, const Variable& b = {},
                        const ConvolutionOptions& options = {});
/// The same along one axis: x is (batch, in, length) and W (out, in / groups, size).
Variable convolution_1d(const Variable& x, const Variable& w, const Variable& b = {},
                        const ConvolutionOptions& options = {});
/// The same along three axes.
Variable convolution_3d(const Variable& x, const Variable& w, const Variable& b = {},
                        const ConvolutionOptions& options = {});
/// The same along as many spatial axes as x has.
Variable convolution_nd(const Variable& x, const Variable& w, const Variable& b = {},
                        const ConvolutionOptions& options = {});
/// Another name for `convolution_2d`, for use with `dilate`.
Variable dilated_convolution_2d(const Variable& x, const Variable& w, const Variable& b = {},
                                const ConvolutionOptions& options = {});

struct DeconvolutionOptions {
  SizeN stride = 1;
  /// How much to cut from each edge of the result.
  SizeN pad = 0;
  /// The result's spatial size: any that the convolution, with or without `cover_all`, takes to
  /// x's. The default is `get_deconv_outsize`.
  SizeN outsize = {};
  SizeN dilate = 1;
  std::int64_t groups = 1;
};

/// The transposed convolution, which is the adjoint of `convolution_2d`, of x (batch, in, height,
/// width) with W (in, out / groups, rows, columns), plus b (out,) if given.
Variable deconvolution_2d(const Variable& x, const Variable& w, const Variable& b = {},
                          const DeconvolutionOptions& options = {});
/// The same along one axis: x is (batch, in, length) and W (in, out / groups, size).
Variable deconvolution_1d(const Variable& x, const Variable& w, const Variable& b = {},
                          const DeconvolutionOptions& options = {});
/// The same along three axes.
Variable deconvolution_3d(const Variable& x, const Variable& w, const Variable& b = {},
                          const DeconvolutionOptions& options = {});
/// The same along as many spatial axes as x has.
Variable deconvolution_nd(const Variable& x, const Variable& w, const Variable& b = {},
                          const DeconvolutionOptions& options = {});

/// The options of the convolutions that have no others.
struct StrideAndPad {
  SizeN stride = 1;
  SizeN pad = 0;
};

/// Convolves each channel of x with filters of its own. W is (multiplier, in, rows, columns), and b
/// (in * multiplier,). Channel `c * multiplier + m` of the result is made by `W[m, c]`.
Variable depthwise_convolution_2d(const Variable& x, const Variable& w, const Variable& b = {},
                                  const StrideAndPad& options = {});

struct LocalConvolutionOptions {
  SizeN stride = 1;
};

/// A convolution with other filters at each position. W is (out, result's height, result's width,
/// in, rows, columns), and b has the first three of those axes.
Variable local_convolution_2d(const Variable& x, const Variable& w, const Variable& b = {},
                              const LocalConvolutionOptions& options = {});

/// A convolution in which each element of each window is moved by an offset in pixels, and read
/// by bilinear interpolation, with zeros around the image. `offset` is (batch, 2 * rows * columns,
/// result's height, result's width): first all moves to the right, then all moves down. W is (out,
/// in, rows, columns), and b (out,).
Variable deformable_convolution_2d_sampler(const Variable& x, const Variable& offset,
                                           const Variable& w, const Variable& b = {},
                                           const StrideAndPad& options = {});

struct ShiftOptions {
  /// Odd.
  Size2 ksize = 3;
  /// Not 0. A negative one shifts the other way.
  Size2 dilate = 1;
};

/// Cuts the channels of x (batch, channels, height, width) into a group for each element of the
/// window, and moves each group in that element's direction, filling with zeros. The last group,
/// which takes the channels that are left over, trades places with the centre and so stays.
Variable shift(const Variable& x, const ShiftOptions& options = {});

struct Im2ColOptions {
  SizeN stride = 1;
  SizeN pad = 0;
  /// Add windows at the far edges until every input position is covered.
  bool cover_all = false;
  SizeN dilate = 1;
};

/// The windows of x (batch, channels, height, width) as (batch, channels * rows * columns, windows
/// down, windows across). Padding reads as zero.
Variable im2col(const Variable& x, Size2 ksize, const Im2ColOptions& options = {});

}  // namespace catena
