"""Between an object's values and the arrays of a file."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

import numpy

from catena import _load_journal, backend
from catena.errors import ArgumentError, DtypeError, ShapeError
from catena.variable import as_array

if TYPE_CHECKING:
    from catena.types import NdArray


def stored_form(value: Any, key: str) -> NdArray:
    """The value as an array on the CPU. None becomes an object array, and nothing else may."""
    value = as_array(value)
    if isinstance(value, list | tuple):
        value = [backend.CPU.send(item) if backend.is_array(item) else item for item in value]
    array = backend.CPU.send(value) if backend.is_array(value) else numpy.asarray(value)
    if array.dtype.hasobject and not is_none(array):
        raise DtypeError(f"cannot save {key!r}: this {type(value).__name__} is no array of numbers")
    # NumPy's files have no name for it, and float32 loses nothing.
    return array.astype(numpy.float32) if array.dtype.name == "bfloat16" else array


def is_none(stored: NdArray) -> bool:
    return bool(stored.dtype.hasobject and stored.shape == () and stored[()] is None)


def converted(stored: NdArray, dtype: numpy.dtype[Any], key: str) -> NdArray:
    """The values in this dtype. Floats may round, but nothing may overflow or lose a fraction."""
    if stored.dtype == dtype:
        return stored
    if _family(stored.dtype) != _family(dtype):
        raise DtypeError(f"cannot load {key!r}: it is of {stored.dtype}, and not of {dtype}")
    with numpy.errstate(all="ignore"):
        result = stored.astype(dtype)
    if dtype.kind in "biuSU":
        is_faithful = numpy.array_equal(result, stored)
    else:
        is_faithful = numpy.array_equal(numpy.isfinite(result), numpy.isfinite(stored))
    if not is_faithful:
        raise ArgumentError(f"cannot load {key!r}: its {stored.dtype} values do not fit {dtype}")
    return result


def _family(dtype: numpy.dtype[Any]) -> str:
    return "real" if dtype.kind in "biuf" or dtype.name == "bfloat16" else dtype.kind


def restored(stored: NdArray, value: Any, key: str) -> Any:
    """What a deserializer returns for `value`: the same array filled, or a new one of its type."""
    if is_none(stored):
        return None
    if value is None:
        return stored
    if backend.is_array(target := as_array(value)):
        _require_shape(stored, target.shape, key)
        _load_journal.overwrite(target, converted(stored, target.dtype, key))
        return value
    if isinstance(value, str):
        text = stored[()]
        return text.decode() if isinstance(text, bytes) else str(text)
    if isinstance(value, numbers.Number | numpy.bool_):
        return _restored_number(stored, type(value), key)
    return type(value)(stored)


def _restored_number(stored: NdArray, kind: Any, key: str) -> Any:
    if stored.size != 1:
        _require_shape(stored, (), key)
    if not numpy.can_cast(stored.dtype, kind, "same_kind"):
        raise DtypeError(f"cannot load {key!r}: it is of {stored.dtype}, not {kind.__name__}")
    if issubclass(kind, numpy.generic):
        stored = converted(stored, numpy.dtype(kind), key)
    return kind(stored.item())


def _require_shape(stored: NdArray, shape: tuple[int, ...], key: str) -> None:
    if stored.shape != shape:
        raise ShapeError(f"cannot load {key!r}: its shape {stored.shape} is not {shape}")
