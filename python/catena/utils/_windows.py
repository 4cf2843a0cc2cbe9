"""Sliding windows over arrays of any dtype and device. Bad sizes assert, as in Chainer."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from catena import backend

if TYPE_CHECKING:
    from catena.types import NdArray, Shape


def get_conv_outsize(size: int, k: int, s: int, p: int, cover_all: bool = False, d: int = 1) -> int:
    """How many windows of size k, stride s and dilation d fit along an axis with padding p."""
    room = size + 2 * p - _span(k, d)
    return 1 + (-(-room // s) if cover_all else room // s)


def get_deconv_outsize(
    size: int, k: int, s: int, p: int, cover_all: bool = False, d: int = 1
) -> int:
    """The shortest axis for which `get_conv_outsize` gives `size`."""
    last_start = (size - 1) * s
    overhang = s - 1 if cover_all else 0
    return last_start + _span(k, d) - overhang - 2 * p


def _span(count: int, step: int) -> int:
    return (count - 1) * step + 1


def _overlaps(dims: Shape, *windows: Shape) -> Iterator[tuple[Any, Any]]:
    """For each element of a window: indexes of the columns and the image, leaving out padding."""

    def along(size: int, k: int, count: int, s: int, p: int, d: int) -> Iterator[tuple[Any, ...]]:
        for element in range(k):
            origin = element * d - p
            first, stop = max(0, -(origin // s)), min(count, -((origin - size) // s))
            if first < stop:
                yield element, slice(first, stop), slice(origin + first * s, origin + stop * s, s)

    for axes in itertools.product(*map(along, dims, *windows)):
        elements, in_columns, in_image = zip(*axes, strict=True)
        yield (..., *elements, *in_columns), (..., *in_image)


def gather(
    image: NdArray, ksize: Shape, counts: Shape, stride: Shape, pad: Shape, dilate: Shape,
    fill: float,
) -> NdArray:  # fmt: skip
    """Copies windows into columns (batch, channels, *ksize, *counts)."""
    if min(counts) < 1:
        raise AssertionError(f"no window of {ksize} fits {image.shape[2:]} with padding {pad}")
    with backend.scope_of([image]):
        xp = backend.get_array_module(image)
        columns = xp.full((*image.shape[:2], *ksize, *counts), fill, image.dtype)
        for in_columns, in_image in _overlaps(image.shape[2:], ksize, counts, stride, pad, dilate):
            columns[in_columns] = image[in_image]
    return columns


def scatter(columns: NdArray, dims: Shape, stride: Shape, pad: Shape, dilate: Shape) -> NdArray:
    """The adjoint of `gather`."""
    rank = len(dims)
    if columns.ndim != 2 + 2 * rank:
        raise AssertionError(f"columns of shape {columns.shape} are no windows of {dims}")
    ksize, counts = columns.shape[2:-rank], columns.shape[-rank:]
    with backend.scope_of([columns]):
        image = backend.get_array_module(columns).zeros((*columns.shape[:2], *dims), columns.dtype)
        for in_columns, in_image in _overlaps(dims, ksize, counts, stride, pad, dilate):
            image[in_image] += columns[in_columns]
    return image
