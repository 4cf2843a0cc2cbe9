"""Filters that start a convolution as a change of resolution."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy

from catena.initializer import _HostInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


class _TentFilter(_HostInitializer):
    def __init__(self, interpolation: str = "linear", dtype: DTypeSpec = None) -> None:
        if interpolation != "linear":
            raise ValueError(f"interpolation is {interpolation!r}, and only 'linear' exists")
        super().__init__(dtype)

    def _window(self, size: int, ndim: int) -> NdArray:
        tent = 1 - abs(numpy.arange(size) - (size - 1) / 2) / ((size + 1) // 2)
        return functools.reduce(numpy.multiply.outer, [tent] * ndim)

    def _values(self, shape: Shape) -> NdArray:
        if len(set(shape[2:])) != 1 or shape[1] not in (1, shape[0]):
            raise ValueError(
                f"{type(self).__name__} needs a shape (n, n or 1, k, ..., k), not {shape}"
            )
        window = self._window(shape[2], len(shape) - 2)
        return window if shape[1] == 1 else numpy.multiply.outer(numpy.eye(shape[0]), window)


class UpsamplingDeconvFilter(_TentFilter):
    """Makes a deconvolution of stride `(ksize + 1) // 2` interpolate each channel linearly."""


class DownsamplingConvFilter(_TentFilter):
    """Makes a convolution average each channel with linear weights that add up to 1."""

    def _window(self, size: int, ndim: int) -> NdArray:
        window = super()._window(size, ndim)
        return window / window.sum()
