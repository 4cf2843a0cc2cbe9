"""iDeep, which Catena leaves out: its own CPU kernels are always in use."""

from typing import NoReturn

from catena.backend import Intel64Device
from catena.errors import UnavailableError

__all__ = [
    "Intel64Device",
    "check_ideep_available",
    "is_ideep_available",
    "mdarray",
    "should_use_ideep",
]


class mdarray:
    """No array is of this class."""


def is_ideep_available() -> bool:
    """False."""
    return False


def should_use_ideep(level: str) -> bool:
    """False."""
    return False


def check_ideep_available() -> NoReturn:
    """Raises."""
    raise UnavailableError("iDeep")
