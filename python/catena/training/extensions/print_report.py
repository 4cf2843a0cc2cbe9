"""The log as a table."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TextIO

from catena.training import _state
from catena.training.extension import Extension
from catena.training.extensions import util
from catena.training.extensions.log_report import LogReport

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


def _cell(value: Any) -> str:
    try:
        return format(value, "g")
    except (TypeError, ValueError):
        return str(value)


class PrintReport(Extension):
    """Prints a row with these `entries` for each new entry of a log, by default to stdout.

    `log_report` is the name of a `LogReport` in the trainer, or one that it then runs itself.
    """

    def __init__(
        self,
        entries: Iterable[str],
        log_report: str | LogReport = "LogReport",
        out: TextIO | None = None,
    ) -> None:
        if not isinstance(log_report, str | LogReport):
            raise TypeError(f"log_report is a name or a LogReport, not {type(log_report)}")
        self._columns = [(key, max(10, len(key))) for key in entries]
        self._log_report, self._out = log_report, out
        self._has_heading = False
        self._rows_shown = 0

    def __call__(self, trainer: Trainer) -> None:
        if isinstance(self._log_report, str):
            log = trainer.get_extension(self._log_report).log
        else:
            self._log_report(trainer)
            log = self._log_report.log
        if self._has_heading and self._rows_shown == len(log):
            return
        lines = [util.ERASE_BELOW + self._row(entry) for entry in log[self._rows_shown :]]
        if not self._has_heading:
            lines.insert(0, "  ".join(key.ljust(width) for key, width in self._columns))
        self._has_heading, self._rows_shown = True, len(log)
        out = sys.stdout if self._out is None else self._out
        out.write("".join(f"{line}\n" for line in lines))
        if hasattr(out, "flush"):
            out.flush()

    def _row(self, entry: dict[str, Any]) -> str:
        return "".join(f"{_cell(entry.get(key, '')):{width}}  " for key, width in self._columns)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads a `LogReport` that it runs itself."""
        _state.serialize_part(serializer, "_log_report", self._log_report)
