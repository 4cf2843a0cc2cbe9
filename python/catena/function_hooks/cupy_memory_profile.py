"""The GPU memory that functions take."""

from __future__ import annotations

from typing import Any, TextIO

from catena import _core, backend
from catena._hook_reports import amount_formatter, print_table
from catena.backends import _cupy
from catena.function_hooks._span_hook import SpanHook

_UNITS = {
    name: 1024.0 ** (power - 7) for power, name in enumerate("ZB EB PB TB GB MB KB B".split())
}


class CupyMemoryProfileHook(SpanHook):
    """Measures how each call makes the GPU pools of the library and of CuPy grow.

    `call_history` has the name, the bytes that stay in use, the bytes that were acquired from the
    driver, and the depth of each call. What a call frees again before it ends is not in use.
    """

    name = "CupyMemoryProfileHook"

    def __init__(self) -> None:
        _cupy.load()
        self.call_history: list[tuple[str, int, int, int]] = []
        self._starts: list[tuple[int, int]] = []

    def deleted(self, function: Any) -> None:
        # A call that raised has never ended.
        self._starts.clear()

    def _begin(self, function: Any, direction: str, device: backend.Device) -> None:
        self._starts.append(_pool_sizes(device))

    def _end(self, function: Any, device: backend.Device) -> None:
        sizes = zip(self._starts.pop(), _pool_sizes(device), strict=True)
        used, acquired = (max(after - before, 0) for before, after in sizes)
        self.call_history.append((function._impl_name, used, acquired, len(self._starts)))

    def total_used_bytes(self) -> int:
        """The bytes that came into use, where calls inside another do not count again."""
        return sum(used for _, used, _, depth in self.call_history if depth == 0)

    def total_acquired_bytes(self) -> int:
        """The same for the bytes from the driver."""
        return sum(acquired for _, _, acquired, depth in self.call_history if depth == 0)

    def summary(self) -> dict[str, dict[str, int]]:
        """For each name, its `used_bytes`, `acquired_bytes` and `occurrence`."""
        records: dict[str, dict[str, int]] = {}
        for name, used, acquired, _ in self.call_history:
            record = records.setdefault(name, {})
            for key, amount in dict(used_bytes=used, acquired_bytes=acquired, occurrence=1).items():
                record[key] = record.get(key, 0) + amount
        return records

    def print_report(self, unit: str = "auto", file: TextIO | None = None) -> None:
        """Prints the summary in "B", "KB" and so on, "auto" or "auto_foreach"."""
        records = self.summary()

        def column(key: str) -> list[str]:
            amounts = [record[key] for record in records.values()]
            return [*map(amount_formatter(unit, _UNITS, amounts), amounts)]

        counts = [record["occurrence"] for record in records.values()]
        rows = zip(records, column("used_bytes"), column("acquired_bytes"), counts, strict=True)
        print_table([("FunctionName", "UsedBytes", "AcquiredBytes", "Occurrence"), *rows], file)


def _pool_sizes(device: backend.Device) -> tuple[int, int]:
    if device == backend.CPU:
        return 0, 0
    ours = _core.memory_statistics(device._index)
    with device.create_context():
        cupys = device.xp.get_default_memory_pool()
        return ours["in_use"] + cupys.used_bytes(), ours["reserved"] + cupys.total_bytes()
