"""Converters, which turn a batch of examples into arrays on a device."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena.backend import CPU, get_device, get_device_from_array
from catena.backends._cupy import is_gpu_array

if TYPE_CHECKING:
    from catena.backend import Device
    from catena.types import DeviceSpec, NdArray


class Converter:
    """A converter that updaters and evaluators call with a `Device` or None, never a number."""

    def __call__(self, batch: Any, device: Device | None) -> Any:
        """An array, or a tuple or dict of arrays, on the device."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class _FunctionConverter(Converter):
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.base_callable = function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 1:
            if args[1] is not None:
                args = args[0], get_device(args[1]), *args[2:]
        elif kwargs.get("device") is not None:
            kwargs["device"] = get_device(kwargs["device"])
        return self.base_callable(*args, **kwargs)

    def __reduce__(self) -> str | tuple[Any, ...]:
        # As a decorator it has taken the function's name, under which pickle would seek that.
        name = getattr(self, "__qualname__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return type(self), (self.base_callable,)


def converter() -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that makes a `Converter` of a function of a batch and a device."""
    return _FunctionConverter


def to_device(device: DeviceSpec, x: NdArray) -> NdArray:
    """The array on that device. With None it stays where it is."""
    return x if device is None else get_device(device).send(x)


def _stack_on_cpu(values: Sequence[Any]) -> NdArray:
    # Several times faster than `numpy.stack`, which makes a view of each array first.
    try:
        stacked = numpy.array(values)
    except ValueError:
        _require_one_shape(values)
        raise
    if stacked.dtype.hasobject and isinstance(values[0], numpy.ndarray):
        _require_one_shape(values)
    return stacked


def _require_one_shape(values: Sequence[Any]) -> None:
    first = numpy.shape(values[0])
    for index, value in enumerate(values):
        if numpy.shape(value) != first:
            raise ValueError(
                f"concat_examples: example {index} has shape {numpy.shape(value)}, but example 0 "
                f"has {first}. Give `padding` to join arrays of different lengths."
            ) from None


def _stack_padded(xp: Any, values: Sequence[Any], padding: Any) -> NdArray:
    arrays = [xp.asarray(value) for value in values]
    shapes = {array.shape for array in arrays}
    if len(set(map(len, shapes))) > 1:
        raise ValueError(f"concat_examples: padding cannot add axes, and the shapes are {shapes}")
    largest = map(max, zip(*shapes, strict=True))
    stacked = xp.full((len(arrays), *largest), padding, arrays[0].dtype)
    for index, array in enumerate(arrays):
        stacked[index, *map(slice, array.shape)] = array
    return stacked


def _stack(values: Sequence[Any], device: Device | None, padding: Any) -> NdArray:
    if isinstance(values[0], numpy.ndarray) or not is_gpu_array(values[0]):
        source: Device = CPU
        array = _stack_on_cpu(values) if padding is None else _stack_padded(numpy, values, padding)
    else:
        source = get_device_from_array(values[0])
        with source.create_context():
            xp = source.xp
            array = xp.stack(values) if padding is None else _stack_padded(xp, values, padding)
    return array if device is None or device is source else device.send_array(array)


@converter()
def concat_examples(batch: Sequence[Any], device: Any = None, padding: Any = None) -> Any:
    """Stacks examples along a new first axis. Tuples and dicts are stacked field by field.

    `padding` fills arrays up to the largest: one value, or a tuple or dict with one per field.
    """
    if len(batch) == 0:
        raise ValueError("batch is empty")
    first = batch[0]
    if isinstance(first, tuple):
        try:
            fields = list(zip(*batch, strict=True))
        except ValueError:
            raise ValueError("concat_examples: the examples differ in number of fields") from None
        if not isinstance(padding, tuple):
            return tuple([_stack(field, device, padding) for field in fields])
        if len(padding) < len(fields):
            raise IndexError(f"concat_examples: {len(padding)} paddings for {len(fields)} fields")
        return tuple([_stack(field, device, padding[i]) for i, field in enumerate(fields)])
    if isinstance(first, dict):
        paddings = padding if isinstance(padding, dict) else dict.fromkeys(first, padding)
        return {key: _stack([row[key] for row in batch], device, paddings[key]) for key in first}
    return _stack(batch, device, padding)


class ConcatWithAsyncTransfer:
    """Does what `concat_examples` does. Copies go on the library's stream, not on those given."""

    def __init__(self, stream: Any = None, compute_stream: Any = None) -> None:
        self.compute_stream = compute_stream

    def __call__(self, batch: Sequence[Any], device: DeviceSpec = None, padding: Any = None) -> Any:
        """The stacked examples, on the device."""
        return concat_examples(batch, device, padding)
