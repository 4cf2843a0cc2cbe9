"""Ends the whole job when one rank fails."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from catena._core import ops

__all__ = ["add_hook"]


class _EndJob:
    def __init__(self, earlier: Callable[..., Any]) -> None:
        self._earlier = earlier

    def __call__(self, *error: Any) -> NoReturn:
        try:
            self._earlier(*error)
            print(f"Rank {ops.comm_rank(False)} has failed, which ends the job.", file=sys.stderr)
            for stream in sys.stderr, sys.stdout:
                with contextlib.suppress(OSError, ValueError):
                    stream.flush()
        finally:
            # An orderly exit waits for all threads, and the other ranks would wait with it.
            os._exit(1)


def add_hook() -> None:
    """Makes an uncaught exception end this process at once, upon which `mpirun` ends the others.

    `create_communicator` calls it. With one rank it does nothing.
    """
    if ops.comm_size() > 1 and not isinstance(sys.excepthook, _EndJob):
        sys.excepthook = _EndJob(sys.excepthook)
