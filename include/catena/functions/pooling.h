#pragma once

#include "catena/autograd/variable.h"
#include "catena/functions/window.h"

// x is (batch, channels, spatial...). A size out of range throws ValueError, and a window that does
// not fit throws ShapeError.
namespace catena {

struct MaxPoolingOptions {
  /// The default is the window's size.
  SizeN stride = {};
  SizeN pad = 0;
  /// Add windows at the far edges until every input position is covered.
  bool cover_all = true;
};

/// The maximum of each window of x (batch, channels, height, width). Padding is never selected.
/// NaN wins, and a tie goes to the first element of the window.
Variable max_pooling_2d(const Variable& x, Size2 ksize, const MaxPoolingOptions& options = {});
/// The same along one axis.
Variable max_pooling_1d(const Variable& x, const SizeN& ksize,
                        const MaxPoolingOptions& options = {});
/// The same along three axes.
Variable max_pooling_3d(const Variable& x, const SizeN& ksize,
                        const MaxPoolingOptions& options = {});
/// The same along as many spatial axes as x has.
Variable max_pooling_nd(const Variable& x, const SizeN& ksize,
                        const MaxPoolingOptions& options = {});

/// The maxima of the windows, and where they were.
struct PooledWithIndices {
  Variable y;
  /// The int64 row-major position of each maximum within its window.
  Array indices;
};

/// Chainer's `return_indices=True`.
PooledWithIndices max_pooling_2d_with_indices(const Variable& x, Size2 ksize,
                                              const MaxPoolingOptions& options = {});
/// The same along one axis.
PooledWithIndices max_pooling_1d_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options = {});
/// The same along three axes.
PooledWithIndices max_pooling_3d_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options = {});
/// The same along as many spatial axes as x has.
PooledWithIndices max_pooling_nd_with_indices(const Variable& x, const SizeN& ksize,
                                              const MaxPoolingOptions& options = {});

/// Max-pools x (batch, channels, height, width) into 1, 2x2, 4x4... bins, one grid for each level
/// of the pyramid, and joins the flattened results as (batch, features, 1, 1).
Variable spatial_pyramid_pooling_2d(const Variable& x, int pyramid_height);

struct AveragePoolingOptions {
  /// The default is the window's size.
  SizeN stride = {};
  SizeN pad = 0;
  /// Whether padding counts as zeros. If not, as with Chainer's `pad_value=None`, it is left out of
  /// the mean, and a window of nothing else gives NaN.
  bool include_pad = true;
};

/// The mean of each window of x (batch, channels, height, width).
Variable average_pooling_2d(const Variable& x, Size2 ksize,
                            const AveragePoolingOptions& options = {});
/// The same along one axis.
Variable average_pooling_1d(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options = {});
/// The same along three axes.
Variable average_pooling_3d(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options = {});
/// The same along as many spatial axes as x has.
Variable average_pooling_nd(const Variable& x, const SizeN& ksize,
                            const AveragePoolingOptions& options = {});

struct UnpoolingOptions {
  /// The default is the window's size.
  SizeN stride = {};
  SizeN pad = 0;
  /// The result's spatial size: any that the pooling, with or without `cover_all`, takes to x's.
  /// The default is `get_deconv_outsize`.
  SizeN outsize = {};
  /// Whether the default size is that of a pooling with `cover_all`: 5 by 2 gives 9, and else 10.
  bool cover_all = true;
};

/// Copies each element of x (batch, channels, height, width) to all of its window, and adds where
/// windows overlap.
Variable unpooling_2d(const Variable& x, Size2 ksize, const UnpoolingOptions& options = {});
/// The same along one axis.
Variable unpooling_1d(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options = {});
/// The same along three axes.
Variable unpooling_3d(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options = {});
/// The same along as many spatial axes as x has.
Variable unpooling_nd(const Variable& x, const SizeN& ksize, const UnpoolingOptions& options = {});

/// Puts each element of x (batch, channels, height, width) at one position of its window, among
/// zeros. The integer `indexes` have x's shape, and are those of `max_pooling_2d_with_indices`.
/// Throws IndexError for one outside the window.
Variable upsampling_2d(const Variable& x, const Array& indexes, Size2 ksize,
                       const UnpoolingOptions& options = {});

}  // namespace catena
