"""The windows of convolutions along any number of axes, for functions written on arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena.utils import _windows
from catena.utils._windows import get_conv_outsize

if TYPE_CHECKING:
    from catena.types import NdArray, Shape, ShapeSpec

__all__ = [
    "as_tuple", "col2im_nd", "col2im_nd_cpu", "col2im_nd_gpu", "im2col_nd", "im2col_nd_cpu",
    "im2col_nd_gpu",
]  # fmt: skip


def as_tuple(x: Any, n: int) -> tuple[Any, ...]:
    """A sequence of n items as a tuple, or one number n times."""
    if getattr(x, "ndim", 1) == 0 or not hasattr(x, "__len__"):
        return (x,) * n
    if len(x) != n:
        raise AssertionError(f"expected one size or {n}, but got {x}")
    return tuple(x)


def im2col_nd_cpu(
    img: NdArray, ksize: ShapeSpec, stride: ShapeSpec, pad: ShapeSpec, pval: float = 0,
    cover_all: bool = False, dilate: ShapeSpec = 1,
) -> NdArray:  # fmt: skip
    """The windows of img, padded with `pval`, as (batch, channels, *ksize, *window counts)."""
    dims = img.shape[2:]
    ksize, stride, pad, dilate = (as_tuple(x, len(dims)) for x in (ksize, stride, pad, dilate))
    counts = tuple(
        get_conv_outsize(size, k, s, p, cover_all, d)
        for size, k, s, p, d in zip(dims, ksize, stride, pad, dilate, strict=True)
    )
    return _windows.gather(img, ksize, counts, stride, pad, dilate, pval)


def im2col_nd(
    img: NdArray, ksize: ShapeSpec, stride: ShapeSpec, pad: ShapeSpec, cover_all: bool = False,
    dilate: ShapeSpec = 1,
) -> NdArray:  # fmt: skip
    """`im2col_nd_cpu` with zeros as padding, on any device."""
    return im2col_nd_cpu(img, ksize, stride, pad, 0, cover_all, dilate)


def col2im_nd(
    col: NdArray, stride: ShapeSpec, pad: ShapeSpec, dims: Shape, dilate: ShapeSpec = 1
) -> NdArray:
    """Adds the windows of `im2col_nd` back into an array (batch, channels, *dims)."""
    stride, pad, dilate = (as_tuple(x, len(dims)) for x in (stride, pad, dilate))
    return _windows.scatter(col, tuple(dims), stride, pad, dilate)


im2col_nd_gpu = im2col_nd
col2im_nd_cpu = col2im_nd_gpu = col2im_nd
