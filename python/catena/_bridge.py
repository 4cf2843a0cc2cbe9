"""What the extension module calls in Python. It finds each of these by its name."""

from __future__ import annotations

import warnings
from typing import Any

import numpy

from catena import configuration, errors
from catena.backends._cupy import describe_gpu_array, export_gpu_array, is_gpu_array
from catena.function_hook import call_hooked, show_backward
from catena.variable import Variable

__all__ = ["call_hooked", "describe_gpu_array", "export_gpu_array", "is_gpu_array", "show_backward"]

push_settings = configuration._push_settings
_has_warned_of_change = False


def draw_seed() -> float:
    return numpy.random.random_sample()


def is_bool(scalar: object) -> bool:
    return isinstance(scalar, numpy.bool_)


def is_inexact(array: Any) -> bool:
    return array.dtype.kind in "fc"


def convert_array(value: Any) -> Any:
    array = value if is_gpu_array(value) else numpy.asarray(value)
    if array.dtype.kind == "u" and array.dtype.itemsize > 1:
        return array.astype(numpy.int64)
    return array


def index_from_list(index: list[Any]) -> Any:
    """A list of numbers is one index. Any other is one for each axis, as in the NumPy of old."""
    return index if all(isinstance(item, int | numpy.generic) for item in index) else tuple(index)


def refuse_as_array(value: object) -> None:
    raise TypeError(f"numpy.ndarray or cuda.ndarray are expected.\nActual: {type(value)}")


def bfloat16_dtype() -> numpy.dtype[Any]:
    try:
        import ml_dtypes
    except ImportError:
        raise errors.DtypeError(
            "NumPy has no bfloat16: install ml_dtypes, or cast the variable to float32"
        ) from None
    return numpy.dtype(ml_dtypes.bfloat16)


def meet_changed_value(message: str) -> None:
    """A saved value was written to. Updaters of GANs do so, and expect the new value to count."""
    global _has_warned_of_change
    if configuration.config.refuse_changed_values:
        raise errors.GraphError(message)
    if not _has_warned_of_change:
        _has_warned_of_change = True
        advice = "The new value is used. `config.refuse_changed_values` makes this an error."
        warnings.warn(f"{message}. {advice}", RuntimeWarning, stacklevel=3)


def adopt_in_step(array: Any, is_written: bool) -> Variable:
    from catena import _static_graph

    return _static_graph.adopt(array, is_written)
