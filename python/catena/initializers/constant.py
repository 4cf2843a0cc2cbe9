"""Initializers that draw nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.initializer import _HostInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


def _is_fill_value(value: object) -> bool:
    return numpy.isscalar(value) or backend.is_array(value)


class _Filler(_HostInitializer):
    fill_value: Any

    def _values(self, shape: Shape) -> NdArray:
        return self.fill_value


class Constant(_Filler):
    """A number, or an array that broadcasts to the parameter's shape."""

    def __init__(self, fill_value: Any, dtype: DTypeSpec = None) -> None:
        if not _is_fill_value(fill_value):
            raise ValueError(f"fill_value must be a number or an array, not {type(fill_value)}")
        super().__init__(dtype)
        self.fill_value = fill_value


class Zero(_Filler):
    """All zeros."""

    fill_value = 0.0


class One(_Filler):
    """All ones."""

    fill_value = 1.0


class NaN(_Filler):
    """All NaN, for values that are to be set later."""

    fill_value = numpy.nan


class Identity(_HostInitializer):
    """A square matrix with `scale` on its diagonal."""

    def __init__(self, scale: float = 1.0, dtype: DTypeSpec = None) -> None:
        super().__init__(dtype)
        self.scale = scale

    def _values(self, shape: Shape) -> NdArray:
        if len(shape) != 2 or shape[0] != shape[1]:
            raise ValueError(f"Identity needs a square matrix, not the shape {shape}")
        return numpy.diag(numpy.full(shape[0], self.scale))
