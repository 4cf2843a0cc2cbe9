"""The base of what gives a parameter its first values."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy

from catena import backend, configuration

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


class Initializer:
    """Fills an array in place when called. `dtype` is that of the arrays that are made for it."""

    dtype: DTypeSpec = None

    def __init__(self, dtype: DTypeSpec = None) -> None:
        self.dtype = dtype

    def __call__(self, array: NdArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no __call__")


class _HostInitializer(Initializer):
    """Computes on the CPU, so that a seed gives the same weights on every device."""

    def __call__(self, array: NdArray) -> None:
        if self.dtype is not None and array.dtype != configuration.get_dtype(self.dtype):
            raise ValueError(f"{type(self).__name__} is for {self.dtype}, not {array.dtype}")
        values = self._values(array.shape)
        if not isinstance(array, numpy.ndarray):
            values = backend.CPU.send(values).astype(array.dtype)
            values = backend.get_device_from_array(array).send(values)
        elif backend.is_array(values):
            values = backend.CPU.send(values)
        array[...] = values

    def _values(self, shape: Shape) -> NdArray:
        """What broadcasts to this shape."""
        raise NotImplementedError


def get_fans(shape: Shape) -> tuple[int, int]:
    """The inputs of each output and the outputs of each input, for weights (out, in, ...)."""
    if not isinstance(shape, tuple) or len(shape) < 2:
        raise ValueError(f"fans need a tuple of two lengths or more, not the shape {shape!r}")
    window = math.prod(shape[2:])
    return shape[1] * window, shape[0] * window
