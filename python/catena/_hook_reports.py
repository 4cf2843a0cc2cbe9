"""What the hooks that measure have in common."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TextIO

from catena import _core, backend


def print_table(rows: Sequence[Sequence[object]], file: TextIO | None) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (str(cell).rjust(width) for cell, width in zip(row, widths, strict=True))
        print(*cells, sep="  ", file=file or sys.stdout, flush=True)


def amount_formatter(
    unit: str, per_base: Mapping[str, float], amounts: Iterable[float]
) -> Callable[[float], str]:
    """`per_base` has the units from large to small. "auto" takes the one for the largest amount."""
    if unit not in (*per_base, "auto", "auto_foreach"):
        raise ValueError(f"unit is {unit!r}, not auto, auto_foreach or {', '.join(per_base)}")

    def fitting(amount: float) -> str:
        return next((name for name in per_base if amount * per_base[name] >= 1), [*per_base][-1])

    common = fitting(max(amounts, default=0)) if unit == "auto" else unit

    def format_amount(amount: float) -> str:
        name = fitting(amount) if unit == "auto_foreach" else common
        return f"{amount * per_base[name]:.2f}{name}"

    return format_amount


class Stopwatch:
    """Times calls that nest. `call_history` has the name and the seconds of each that ended."""

    name = "TimerHook"
    table = {"sec": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
    _heading: str

    def __init__(self) -> None:
        self.call_history: list[tuple[str, float]] = []
        self._starts: list[float] = []
        self._total = 0.0

    def _start(self, device: backend.Device) -> None:
        self._starts.append(_time_when_idle(device))

    def _stop(self, name: str, device: backend.Device) -> None:
        seconds = _time_when_idle(device) - self._starts.pop()
        self.call_history.append((name, seconds))
        if not self._starts:
            self._total += seconds

    def total_time(self) -> float:
        """The seconds in all calls, where those inside another do not count again."""
        return self._total

    def summary(self) -> dict[str, dict[str, Any]]:
        """For each name, its `elapsed_time` in seconds and its `occurrence`."""
        records: dict[str, dict[str, Any]] = {}
        for name, seconds in self.call_history:
            record = records.setdefault(name, {"elapsed_time": 0.0, "occurrence": 0})
            record["elapsed_time"] += seconds
            record["occurrence"] += 1
        return records

    def print_report(self, unit: str = "auto", file: TextIO | None = None) -> None:
        """Prints the summary in "sec", "ms", "us", "ns", "auto" or "auto_foreach"."""
        records = self.summary()
        show = amount_formatter(unit, self.table, (of["elapsed_time"] for of in records.values()))
        rows = [(name, show(of["elapsed_time"]), of["occurrence"]) for name, of in records.items()]
        print_table([(self._heading, "ElapsedTime", "Occurrence"), *rows], file)


def _time_when_idle(device: backend.Device) -> float:
    if device != backend.CPU:
        _core.synchronize(device._index)
    return time.perf_counter()
