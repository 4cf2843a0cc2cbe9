"""Functions that shrink, enlarge and resample images."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.errors import ArgumentError, ShapeError
from catena.functions._conventions import as_plain_result, refuse_keywords, require_spatial_axes
from catena.utils.conv import get_conv_outsize, get_deconv_outsize
from catena.utils.conv_nd import as_tuple

if TYPE_CHECKING:
    from catena.functions._conventions import Sizes
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "average_pooling_1d", "average_pooling_2d", "average_pooling_3d", "average_pooling_nd",
    "max_pooling_1d", "max_pooling_2d", "max_pooling_3d", "max_pooling_nd", "resize_images",
    "roi_average_align_2d", "roi_average_pooling_2d", "roi_max_align_2d", "roi_max_pooling_2d",
    "roi_pooling_2d", "spatial_pyramid_pooling_2d", "spatial_transformer_grid",
    "spatial_transformer_sampler", "unpooling_1d", "unpooling_2d", "unpooling_3d", "unpooling_nd",
    "upsampling_2d",
]  # fmt: skip


def max_pooling_nd(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, cover_all: bool = True,
    return_indices: bool = False,
) -> Any:  # fmt: skip
    """The maximum of each window of x (batch, channels, ...). `stride` defaults to `ksize`.

    Padding is never selected. `return_indices` adds an array of the positions within the windows.
    """
    if not return_indices:
        return ops.max_pooling_nd(x, ksize, stride, pad, cover_all)
    y, indices = ops.max_pooling_with_indices(x, ksize, stride, pad, cover_all)
    return y, as_plain_result(indices)


def max_pooling_1d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, cover_all: bool = True,
    return_indices: bool = False,
) -> Any:  # fmt: skip
    """`max_pooling_nd` of x (batch, channels, length)."""
    require_spatial_axes("max_pooling_1d", x, 1)
    return max_pooling_nd(x, ksize, stride, pad, cover_all, return_indices)


def max_pooling_2d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, cover_all: bool = True,
    return_indices: bool = False,
) -> Any:  # fmt: skip
    """`max_pooling_nd` of x (batch, channels, height, width)."""
    if not return_indices:
        return ops.max_pooling_2d(x, ksize, stride, pad, cover_all)
    require_spatial_axes("max_pooling_2d", x, 2)
    return max_pooling_nd(x, ksize, stride, pad, cover_all, True)


def max_pooling_3d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, cover_all: bool = True,
    return_indices: bool = False,
) -> Any:  # fmt: skip
    """`max_pooling_nd` of x (batch, channels, depth, height, width)."""
    require_spatial_axes("max_pooling_3d", x, 3)
    return max_pooling_nd(x, ksize, stride, pad, cover_all, return_indices)


def average_pooling_nd(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, pad_value: int | None = 0
) -> Variable:
    """The mean of each window of x (batch, channels, ...). `stride` defaults to `ksize`.

    Padding counts as zeros, or with `pad_value=None` is left out of the mean.
    """
    if pad_value not in (0, None):
        raise ArgumentError(f"average_pooling_nd: pad_value must be 0 or None, not {pad_value!r}")
    return ops.average_pooling_nd(x, ksize, stride, pad, pad_value is not None)


def average_pooling_1d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, pad_value: int | None = 0
) -> Variable:
    """`average_pooling_nd` of x (batch, channels, length)."""
    require_spatial_axes("average_pooling_1d", x, 1)
    return average_pooling_nd(x, ksize, stride, pad, pad_value)


def average_pooling_2d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0
) -> Variable:
    """`average_pooling_nd` of x (batch, channels, height, width). Padding counts as zeros."""
    return ops.average_pooling_2d(x, ksize, stride, pad, True)


def average_pooling_3d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, pad_value: int | None = 0
) -> Variable:
    """`average_pooling_nd` of x (batch, channels, depth, height, width)."""
    require_spatial_axes("average_pooling_3d", x, 3)
    return average_pooling_nd(x, ksize, stride, pad, pad_value)


def spatial_pyramid_pooling_2d(
    x: Operand, pyramid_height: int, pooling: str | None = None
) -> Variable:
    """The maxima of 1, 2x2, 4x4... bins, as (batch, features, 1, 1). `pooling` must be "max"."""
    if pooling != "max":
        raise ArgumentError(f"spatial_pyramid_pooling_2d: pooling must be 'max', not {pooling!r}")
    return ops.spatial_pyramid_pooling_2d(x, pyramid_height)


def _unpool(
    op: Any, x: Operand, ksize: Sizes, stride: Sizes | None, pad: Sizes, outsize: Sizes | None,
    cover_all: bool,
) -> Variable:  # fmt: skip
    """Unlike the library, Chainer allows an empty result, and holds `outsize` to `cover_all`."""

    def map_axes(size_of: Any, lengths: tuple[int, ...]) -> tuple[int, ...]:
        window = (
            as_tuple(v, len(lengths)) for v in (ksize, ksize if stride is None else stride, pad)
        )
        return tuple(size_of(*axis, cover_all) for axis in zip(lengths, *window, strict=True))

    try:
        y = op(x, ksize, stride, pad, outsize, cover_all)
    except ShapeError as error:
        if "leaves nothing" not in str(error):
            raise
        if min(lengths := map_axes(get_deconv_outsize, x.shape[2:])) < 0:
            raise
        return ops.reshape(ops.get_item(x, slice(0)), x.shape[:2] + lengths)
    if outsize is not None and map_axes(get_conv_outsize, y.shape[2:]) != x.shape[2:]:
        raise ShapeError(
            f"unpooling: with cover_all={cover_all}, outsize {y.shape[2:]} does not pool to the "
            f"size of x, {x.shape[2:]}"
        )
    return y


def unpooling_nd(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
    outsize: Sizes | None = None, cover_all: bool = True,
) -> Variable:  # fmt: skip
    """Copies each element to all of its window, and adds where windows overlap.

    Without `outsize`, a length of 5 and a window of 2 give 9, or with `cover_all=False` 10.
    """
    return _unpool(ops.unpooling_nd, x, ksize, stride, pad, outsize, cover_all)


def unpooling_1d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
    outsize: Sizes | None = None, cover_all: bool = True,
) -> Variable:  # fmt: skip
    """`unpooling_nd` of x (batch, channels, length)."""
    require_spatial_axes("unpooling_1d", x, 1)
    return _unpool(ops.unpooling_nd, x, ksize, stride, pad, outsize, cover_all)


def unpooling_2d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
    outsize: Sizes | None = None, cover_all: bool = True,
) -> Variable:  # fmt: skip
    """`unpooling_nd` of x (batch, channels, height, width)."""
    return _unpool(ops.unpooling_2d, x, ksize, stride, pad, outsize, cover_all)


def unpooling_3d(
    x: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
    outsize: Sizes | None = None, cover_all: bool = True,
) -> Variable:  # fmt: skip
    """`unpooling_nd` of x (batch, channels, depth, height, width)."""
    require_spatial_axes("unpooling_3d", x, 3)
    return _unpool(ops.unpooling_nd, x, ksize, stride, pad, outsize, cover_all)


def upsampling_2d(
    x: Operand, indexes: Operand, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
    outsize: Sizes | None = None, cover_all: bool = True,
) -> Variable:  # fmt: skip
    """Puts each element back where `max_pooling_2d` found its maximum, among zeros."""
    return ops.upsampling_2d(x, indexes, ksize, stride, pad, outsize, cover_all)


def resize_images(
    x: Operand, output_shape: Sizes, *, mode: str = "bilinear", align_corners: bool = True
) -> Variable:
    """The images at another height and width, by "bilinear" or "nearest" interpolation."""
    return ops.resize_images(x, output_shape, mode, align_corners)


def spatial_transformer_grid(theta: Operand, output_shape: Sizes, **removed: Any) -> Variable:
    """Maps an even grid from -1 to 1 by theta (batch, 2, 3), as (batch, 2, height, width)."""
    if removed:
        refuse_keywords("spatial_transformer_grid", removed)
    return ops.spatial_transformer_grid(theta, output_shape)


def spatial_transformer_sampler(x: Operand, grid: Operand, **removed: Any) -> Variable:
    """Interpolates images at a grid of (x, y), where -1 and 1 are the edge pixels' centres."""
    if removed:
        refuse_keywords("spatial_transformer_sampler", removed)
    return ops.spatial_transformer_sampler(x, grid)


def roi_average_pooling_2d(
    x: Operand, rois: Operand, roi_indices: Operand, outsize: Sizes, spatial_scale: float
) -> Variable:
    """The mean of each of `outsize` bins of each region.

    `rois` are (regions, 4): top, left, bottom and right, which times `spatial_scale` count pixels.
    `roi_indices` name their images.
    """
    return ops.roi_average_pooling_2d(x, rois, roi_indices, outsize, spatial_scale)


def roi_max_pooling_2d(
    x: Operand, rois: Operand, roi_indices: Operand, outsize: Sizes, spatial_scale: float
) -> Variable:
    """`roi_average_pooling_2d` with the maximum, which is -inf outside the image."""
    return ops.roi_max_pooling_2d(x, rois, roi_indices, outsize, spatial_scale)


def roi_pooling_2d(
    x: Operand, rois: Operand, outh: int, outw: int, spatial_scale: float
) -> Variable:
    """The older `roi_max_pooling_2d`, whose `rois` are image, left, top, right and bottom."""
    return ops.roi_pooling_2d(x, rois, (outh, outw), spatial_scale)


def _samples_per_bin(sampling_ratio: Any) -> list[int]:
    """The library writes 0 for None."""
    counts = sampling_ratio if isinstance(sampling_ratio, list | tuple) else [sampling_ratio]
    return [0 if count is None else count for count in counts]


def roi_average_align_2d(
    x: Operand, rois: Operand, roi_indices: Operand, outsize: Sizes, spatial_scale: float,
    sampling_ratio: Any = None,
) -> Variable:  # fmt: skip
    """`roi_average_pooling_2d` of interpolated samples, without rounding the corners.

    `sampling_ratio` counts the samples down and across a bin. None takes one for each pixel.
    """
    samples = _samples_per_bin(sampling_ratio)
    return ops.roi_average_align_2d(x, rois, roi_indices, outsize, spatial_scale, samples)


def roi_max_align_2d(
    x: Operand, rois: Operand, roi_indices: Operand, outsize: Sizes, spatial_scale: float,
    sampling_ratio: Any = None,
) -> Variable:  # fmt: skip
    """`roi_average_align_2d` with the largest of the samples."""
    samples = _samples_per_bin(sampling_ratio)
    return ops.roi_max_align_2d(x, rois, roi_indices, outsize, spatial_scale, samples)
