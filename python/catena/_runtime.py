"""Threads, memory, exchange with other libraries, and the profiler."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple, Self, TextIO

import numpy

from catena import _core
from catena.backends import _cupy
from catena.variable import Variable


def num_threads() -> int:
    """How many threads one large operation may use: by default OMP_NUM_THREADS, or every core."""
    return _core.num_threads()


def set_num_threads(count: int) -> None:
    """Sets that, for the whole process."""
    _core.set_num_threads(count)


def instruction_set() -> str:
    """The CPU kernels in use: "avx512", "avx2" or "baseline"."""
    return _core.instruction_set()


def release_memory() -> None:
    """Returns the memory that is kept for reuse, on the host and on each GPU."""
    _core.release_memory()


def from_dlpack(tensor: Any, *, requires_grad: bool = False) -> Variable:
    """A variable over the memory of an array of PyTorch, JAX or any library with DLPack.

    For the other way, give a variable to that library's `from_dlpack`.
    """
    kind, index = tensor.__dlpack_device__()
    xp = _cupy.join_stream(index) if kind == _cupy.DLPACK_CUDA else numpy
    return Variable(xp.from_dlpack(tensor), requires_grad=requires_grad)


def print_runtime_info(out: TextIO | None = None) -> None:
    """Prints the versions and the devices, as a bug report needs them."""
    import platform

    gpus = [_core.device_name(index) for index in range(_core.cuda_device_count())]
    facts = {
        "Platform": platform.platform(),
        "Catena": _core.version(),
        "CPU kernels": f"{instruction_set()} on {num_threads()} threads",
        "NumPy": numpy.__version__,
        "CuPy": _cupy.load().__version__ if _cupy.is_installed() else "Not Available",
        "GPUs": ", ".join(gpus) or "None",
    }
    (out or sys.stdout).write("".join(f"{name}: {fact}\n" for name, fact in facts.items()))


class ProfileRow(NamedTuple):
    """What was computed for one function, or for its gradient. `calls` counts kernels."""

    function: str
    is_backward: bool
    calls: int
    seconds: float
    bytes: int


class Profiler:
    """Times what the library computes on this thread during a `with` block.

    On a GPU it waits for each kernel. The trace keeps the first `max_events` of them.
    """

    def __init__(self, max_events: int = 1_000_000) -> None:
        self._max_events = max_events
        self._running: _core.Profiler | None = None
        self._stopped: _core.Profiler | None = None

    def __enter__(self) -> Self:
        self._running = _core.Profiler(self._max_events)
        return self

    def __exit__(self, *error: object) -> None:
        if self._running is not None:
            self._running.stop()
            self._running, self._stopped = None, self._running

    def _results(self) -> _core.Profiler:
        if self._stopped is None:
            raise RuntimeError("a Profiler has results only after its `with` block")
        return self._stopped

    def rows(self) -> list[ProfileRow]:
        """The longest first."""
        return [ProfileRow(*row) for row in self._results().rows()]

    def table(self) -> str:
        """The rows as text."""
        return self._results().table()

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes Chrome's trace-event JSON, which Perfetto opens."""
        self._results().save_trace(os.fsencode(path))
