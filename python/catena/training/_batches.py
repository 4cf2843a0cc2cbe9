"""From a batch to the call of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from catena import backend
from catena.dataset import convert
from catena.types import DeviceSpec


def by_name(given: Any) -> dict[str, Any]:
    """One iterator, optimizer or link is named "main"."""
    if isinstance(given, dict):
        return given
    return dict(given) if isinstance(given, Mapping) else {"main": given}


def device_or_none(spec: DeviceSpec) -> backend.Device | None:
    return None if spec is None else backend.get_device(spec)


def converted(converter: Callable[..., Any], batch: Any, device: DeviceSpec) -> Any:
    """A `Converter` gets the device, and a plain function its number."""
    if device is None:
        return converter(batch, None)
    device = backend.get_device(device)
    return converter(batch, device if isinstance(converter, convert.Converter) else device._index)


def as_arguments(arrays: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A converter's tuple is passed by position, its dictionary by keyword, and all else whole."""
    if isinstance(arrays, tuple):
        return arrays, {}
    return ((), arrays) if isinstance(arrays, dict) else ((arrays,), {})


def call_on(function: Callable[..., Any], arrays: Any) -> Any:
    args, kwargs = as_arguments(arrays)
    return function(*args, **kwargs)
