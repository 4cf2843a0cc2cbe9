"""Sizes and windows of two-dimensional convolutions, for functions that are written on arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena.utils import _windows
from catena.utils._windows import get_conv_outsize, get_deconv_outsize

if TYPE_CHECKING:
    from catena.types import NdArray

__all__ = [
    "col2im", "col2im_cpu", "col2im_gpu", "get_conv_outsize", "get_deconv_outsize", "im2col",
    "im2col_cpu", "im2col_gpu",
]  # fmt: skip


def im2col_cpu(
    img: NdArray, kh: int, kw: int, sy: int, sx: int, ph: int, pw: int, pval: float = 0,
    cover_all: bool = False, dy: int = 1, dx: int = 1, out_h: int | None = None,
    out_w: int | None = None,
) -> NdArray:  # fmt: skip
    """The windows of images, padded with `pval`, as (batch, channels, kh, kw, out_h, out_w)."""
    _, _, h, w = img.shape
    counts = (
        get_conv_outsize(h, kh, sy, ph, cover_all, dy) if out_h is None else out_h,
        get_conv_outsize(w, kw, sx, pw, cover_all, dx) if out_w is None else out_w,
    )
    return _windows.gather(img, (kh, kw), counts, (sy, sx), (ph, pw), (dy, dx), pval)


def im2col(
    img: NdArray, kh: int, kw: int, sy: int, sx: int, ph: int, pw: int, cover_all: bool = False,
    dy: int = 1, dx: int = 1, out_h: int | None = None, out_w: int | None = None,
) -> NdArray:  # fmt: skip
    """`im2col_cpu` with zeros as padding, on any device."""
    return im2col_cpu(img, kh, kw, sy, sx, ph, pw, 0, cover_all, dy, dx, out_h, out_w)


def col2im(
    col: NdArray, sy: int, sx: int, ph: int, pw: int, h: int, w: int, dy: int = 1, dx: int = 1
) -> NdArray:
    """Adds the windows of `im2col` back into images of height h and width w, on any device."""
    return _windows.scatter(col, (h, w), (sy, sx), (ph, pw), (dy, dx))


im2col_gpu = im2col
col2im_cpu = col2im_gpu = col2im
