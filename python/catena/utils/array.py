"""Helpers on arrays, for the `forward` of functions that are written in Python."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray


def force_array(x: Any, dtype: DTypeSpec = None) -> NdArray:
    """An array without axes for a scalar, and an array as it is. Either is cast to `dtype`."""
    if numpy.isscalar(x):
        return numpy.array(x, dtype)
    return x if dtype is None else x.astype(dtype, copy=False)


def force_type(dtype: DTypeSpec, value: Any) -> Any:
    """A scalar or an array in this dtype. An array that has it already is not copied."""
    if numpy.isscalar(value):
        return numpy.array(value, dtype)[()]
    return value.astype(dtype, copy=False)


def size_of_shape(shape: Iterable[int]) -> int:
    """The number of elements of an array of this shape."""
    return int(math.prod(shape))


def sum_to(x: NdArray, shape: Sequence[int]) -> NdArray:
    """Sums an array down to a shape from which it could have been broadcast."""
    if isinstance(x, Variable):
        raise TypeError("utils.sum_to takes an array. For a Variable, use functions.sum_to.")
    shape = tuple(shape)
    if x.shape == shape:
        return x
    padded = (1,) * (x.ndim - len(shape)) + shape
    if len(shape) > x.ndim or any(to not in (1, n) for to, n in zip(padded, x.shape, strict=True)):
        raise ValueError(f"an array of shape {x.shape} cannot be summed to {shape}")
    axes = tuple(axis for axis, length in enumerate(padded) if length == 1)
    return x.sum(axes, keepdims=True).reshape(shape)


def as_vec(x: NdArray) -> NdArray:
    """The array with one axis."""
    return x if x.ndim == 1 else x.ravel()


def as_mat(x: NdArray) -> NdArray:
    """The array with all axes after the first as one."""
    return x if x.ndim == 2 else x.reshape(len(x), size_of_shape(x.shape[1:]))


def empty_like(x: NdArray) -> NdArray:
    """An unfilled array of the same shape and dtype, on the same device."""
    with backend.scope_of([x]):
        return backend.get_array_module(x).empty_like(x)
