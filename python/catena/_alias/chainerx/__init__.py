"""Chainer programs import ChainerX to ask whether it is there. It is not."""

from typing import Any

from catena.errors import UnavailableError


class ndarray:
    """No array is of this class."""


class Device:
    """No device is of this class."""


class _UnavailableName(UnavailableError, AttributeError):
    pass


def is_available() -> bool:
    """False."""
    return False


def __getattr__(name: str) -> Any:
    raise _UnavailableName(f"ChainerX (chainerx.{name})")
