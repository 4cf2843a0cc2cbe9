"""Lines of progress that are redrawn in place on a terminal."""

from __future__ import annotations

import collections
import datetime
import math
import sys
import time
from typing import TextIO

ERASE_BELOW = "\033[J"


class ProgressBar:
    """Draws the lines that a subclass gives in `get_lines`, and moves the cursor back up."""

    def __init__(self, bar_length: int | None = None, out: TextIO | None = None) -> None:
        self._bar_length = 50 if bar_length is None else bar_length
        self._out = sys.stdout if out is None else out
        self._history: collections.deque[tuple[float, float, float]] = collections.deque(maxlen=100)

    def get_lines(self) -> list[str]:
        """What to show, each line with its newline."""
        raise NotImplementedError

    def update_speed(self, iteration: float, epoch_detail: float) -> tuple[float, float]:
        """Notes the position, and returns the recent iterations and epochs per second."""
        self._history.append((time.perf_counter(), iteration, epoch_detail))
        (then, old_iteration, old_epochs), (now, _, _) = self._history[0], self._history[-1]
        if now == then:
            return math.inf, math.inf
        seconds = now - then
        return (iteration - old_iteration) / seconds, (epoch_detail - old_epochs) / seconds

    def update(self) -> None:
        """Draws the lines anew."""
        lines = self.get_lines()
        self.erase_console()
        self._out.write("".join(lines))
        self.move_cursor_up(len(lines))
        self.flush()

    def close(self) -> None:
        """Erases the lines."""
        self.erase_console()
        self.flush()

    def erase_console(self) -> None:
        """Erases all from the cursor down."""
        self._out.write(ERASE_BELOW)

    def move_cursor_up(self, n: int) -> None:
        """Moves it by this many lines."""
        self._out.write(f"\033[{n}A")

    def flush(self) -> None:
        """Flushes the stream, if it can be."""
        if hasattr(self._out, "flush"):
            self._out.flush()

    def _bar_line(self, title: str, fraction: float) -> str:
        marks = "#" * int(fraction * self._bar_length)
        return f"{title:>10} [{marks:.<{self._bar_length}}] {fraction:6.2%}\n"

    @staticmethod
    def _speed_line(speed: float, left: float | None, left_per_second: float) -> str:
        line = f"{speed:10.5g} iters/sec."
        if left is None or left_per_second <= 0:
            return f"{line}\n"
        wait = datetime.timedelta(seconds=max(left / left_per_second, 0))
        return f"{line} Estimated time to finish: {wait}.\n"
