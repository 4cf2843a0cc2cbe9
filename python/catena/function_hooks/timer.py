"""The time that functions take."""

from __future__ import annotations

from typing import Any

from catena import backend
from catena._hook_reports import Stopwatch
from catena.function_hooks._span_hook import SpanHook


class TimerHook(Stopwatch, SpanHook):
    """Times each function, forward and backward. It waits for a GPU, unlike `Profiler`."""

    _heading = "FunctionName"

    def deleted(self, function: Any) -> None:
        # A call that raised has never ended.
        self._starts.clear()

    def _begin(self, function: Any, direction: str, device: backend.Device) -> None:
        self._start(device)

    def _end(self, function: Any, device: backend.Device) -> None:
        self._stop(function._impl_name, device)
