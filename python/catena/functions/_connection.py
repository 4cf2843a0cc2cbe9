"""Functions with weights: linear maps, embeddings, convolutions and sparse products."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena import _core
from catena._core import ops
from catena.configuration import config
from catena.errors import ArgumentError, BoundsError, DtypeError
from catena.functions._conventions import (
    call_mixed,
    refuse_keywords,
    require_spatial_axes,
    widened,
)
from catena.variable import as_array

if TYPE_CHECKING:
    from catena.functions._conventions import Sizes
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "bilinear", "convolution_1d", "convolution_2d", "convolution_3d", "convolution_nd",
    "deconvolution_1d", "deconvolution_2d", "deconvolution_3d", "deconvolution_nd",
    "deformable_convolution_2d_sampler", "depthwise_convolution_2d", "dilated_convolution_2d",
    "embed_id", "im2col", "linear", "local_convolution_2d", "shift", "sparse_matmul",
]  # fmt: skip


def linear(x: Operand, W: Operand, b: Operand = None, n_batch_axes: int = 1) -> Variable:
    """`x W^T + b` for W (out, in). The axes of x after the batch axes are flattened."""
    try:
        return ops.linear(x, W, b, n_batch_axes)
    except DtypeError:
        pass
    return call_mixed(ops.linear, (x, W, b), n_batch_axes)


def embed_id(x: Operand, W: Operand, ignore_label: int | None = None) -> Variable:
    """The rows of W that the integers x name, and zeros for `ignore_label`.

    A negative id counts from the end, but debug mode refuses it.
    """
    y = ops.embed_id(x, W, ignore_label)
    if config.debug and not _core.is_recording():
        ids = as_array(x)
        if any(each != ignore_label for each in ids[ids < 0].tolist()):
            raise BoundsError("embed_id: an id is negative, and is not the ignore_label")
    return y


def bilinear(
    e1: Operand, e2: Operand, W: Operand, V1: Operand = None, V2: Operand = None, b: Operand = None
) -> Variable:
    """`y[n, l] = sum(e1[n, j] e2[n, k] W[j, k, l])`, plus `e1 V1 + e2 V2 + b` if all are given."""
    return ops.bilinear(e1, e2, W, V1, V2, b)


def convolution_2d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    cover_all: bool = False, *, dilate: Sizes = 1, groups: int = 1, **removed: Any,
) -> Variable:  # fmt: skip
    """Cross-correlates x (batch, in, height, width) with W (out, in / groups, rows, columns).

    `cover_all` adds windows at the far edges until every pixel is covered.
    """
    if removed:
        refuse_keywords("convolution_2d", removed)
    return call_mixed(ops.convolution_2d, (x, W, b), stride, pad, cover_all, dilate, groups)


def convolution_nd(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    cover_all: bool = False, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`convolution_2d` along as many spatial axes as x has."""
    return call_mixed(ops.convolution_nd, (x, W, b), stride, pad, cover_all, dilate, groups)


def convolution_1d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    cover_all: bool = False, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`convolution_nd` of x (batch, in, length)."""
    require_spatial_axes("convolution_1d", x, 1)
    return convolution_nd(x, W, b, stride, pad, cover_all, dilate, groups)


def convolution_3d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    cover_all: bool = False, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`convolution_nd` of x (batch, in, depth, height, width)."""
    require_spatial_axes("convolution_3d", x, 3)
    return convolution_nd(x, W, b, stride, pad, cover_all, dilate, groups)


def dilated_convolution_2d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    dilate: Sizes = 1, cover_all: bool = False,
) -> Variable:  # fmt: skip
    """`convolution_2d` with `dilate` among the positional arguments."""
    return convolution_2d(x, W, b, stride, pad, cover_all, dilate=dilate)


def _fill_outsize(outsize: Any, x: Operand, W: Operand, *window: Sizes) -> Any:
    """None along an axis stands for the default, as in a link's `outsize`."""
    if all(size is None for size in outsize):
        return None
    from catena.utils import conv, conv_nd

    axes = zip(
        outsize, x.shape[2:], W.shape[2:], *(conv_nd.as_tuple(v, 2) for v in window), strict=True
    )
    return [
        conv.get_deconv_outsize(length, k, s, p, d=d) if size is None else size
        for size, length, k, s, p, d in axes
    ]


def deconvolution_2d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    outsize: Any = None, *, dilate: Sizes = 1, groups: int = 1, **removed: Any,
) -> Variable:  # fmt: skip
    """The transposed convolution of x with W (in, out / groups, rows, columns).

    `outsize` is any height and width that the convolution takes to x's, by default the smallest.
    """
    if removed:
        refuse_keywords("deconvolution_2d", removed)
    if isinstance(outsize, list | tuple) and None in outsize:
        outsize = _fill_outsize(outsize, x, W, stride, pad, dilate)
    return call_mixed(ops.deconvolution_2d, (x, W, b), stride, pad, outsize, dilate, groups)


def deconvolution_nd(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    outsize: Sizes | None = None, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`deconvolution_2d` along as many spatial axes as x has."""
    return call_mixed(ops.deconvolution_nd, (x, W, b), stride, pad, outsize, dilate, groups)


def deconvolution_1d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    outsize: Sizes | None = None, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`deconvolution_nd` of x (batch, in, length)."""
    require_spatial_axes("deconvolution_1d", x, 1)
    return deconvolution_nd(x, W, b, stride, pad, outsize, dilate, groups)


def deconvolution_3d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0,
    outsize: Sizes | None = None, dilate: Sizes = 1, groups: int = 1,
) -> Variable:  # fmt: skip
    """`deconvolution_nd` of x (batch, in, depth, height, width)."""
    require_spatial_axes("deconvolution_3d", x, 3)
    return deconvolution_nd(x, W, b, stride, pad, outsize, dilate, groups)


def depthwise_convolution_2d(
    x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0
) -> Variable:
    """Convolves each channel with filters of its own. W is (multiplier, in, rows, columns)."""
    return call_mixed(ops.depthwise_convolution_2d, (x, W, b), stride, pad)


def local_convolution_2d(x: Operand, W: Operand, b: Operand = None, stride: Sizes = 1) -> Variable:
    """A convolution with other filters at each position.

    W is (out, result's height, result's width, in, rows, columns), and b has its first three axes.
    """
    return call_mixed(ops.local_convolution_2d, (x, W, b), stride)


def deformable_convolution_2d_sampler(
    x: Operand, offset: Operand, W: Operand, b: Operand = None, stride: Sizes = 1, pad: Sizes = 0
) -> Variable:
    """A convolution that reads each element of each window at an offset in pixels.

    `offset` is (batch, 2 * rows * columns, result's height, result's width): first all moves to the
    right, then all moves down.
    """
    return ops.deformable_convolution_2d_sampler(x, offset, W, b, stride, pad)


def shift(x: Operand, ksize: Sizes = 3, dilate: Sizes = 1) -> Variable:
    """Moves a group of channels in the direction of each element of a window of odd size."""
    return ops.shift(x, ksize, dilate)


def im2col(
    x: Operand, ksize: Sizes, stride: Sizes = 1, pad: Sizes = 0, cover_all: bool = False,
    dilate: Sizes = 1,
) -> Variable:  # fmt: skip
    """The windows of images as (batch, channels * rows * columns, windows down, windows across)."""
    return ops.im2col(x, ksize, stride, pad, cover_all, dilate)


def sparse_matmul(a: Any, b: Any, transa: bool = False, transb: bool = False) -> Variable:
    """The dense product of a `utils.CooMatrix` and a dense matrix, in either order, or of batches.

    The result has the wider of their dtypes.
    """
    from catena.utils.sparse import CooMatrix

    if isinstance(a, CooMatrix) == isinstance(b, CooMatrix):
        kinds = f"{type(a).__name__} and {type(b).__name__}"
        raise ArgumentError(f"sparse_matmul: expected one CooMatrix and one dense, but got {kinds}")
    sparse, dense = (a, b) if isinstance(a, CooMatrix) else (b, a)
    data, dense = widened((sparse.data, dense)) or (sparse.data, dense)
    entries = data, sparse.row, sparse.col, sparse.shape
    if sparse is a:
        return ops.sparse_dense_matmul(*entries, dense, transa, transb)
    return ops.dense_sparse_matmul(dense, *entries, transa, transb)
