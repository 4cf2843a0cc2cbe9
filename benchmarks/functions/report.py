"""From the timers' answers to the table of ratios."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from compare.programs import Line
from compare.table import digits, header, row, verdict

PASSES = {"forward": "Forward", "both": "With backward"}
HALF_SPEED_ALLOWED = ("batch_det", "batch_inv", "cholesky", "det", "fft", "ifft", "inv")
CHECK_TOLERANCE = 1e-3

HEADER = header(
    "Function",
    *(title for name in PASSES.values() for title in (f"{name}, ms", "Chainer, ms", "Ratio")),
)


@dataclass(frozen=True)
class Comparison:
    """The answers of each side for one function, at each thread count."""

    name: str
    catena: list[Line]
    chainer: list[Line]
    is_random: bool = False

    @property
    def target(self) -> float:
        return 0.5 if self.name in HALF_SPEED_ALLOWED else 1

    @property
    def error(self) -> str | None:
        return next((line["error"] for line in self.catena + self.chainer if "error" in line), None)

    def seconds(self, key: str) -> tuple[float, float]:
        return min(line[key] for line in self.catena), min(line[key] for line in self.chainer)

    def ratio(self, key: str) -> float:
        ours, theirs = self.seconds(key)
        return theirs / ours

    def margin(self) -> float:
        """Under 1 if either pass misses the target."""
        return min(map(self.ratio, PASSES)) / self.target

    def row(self) -> str:
        cells = []
        for key in PASSES:
            cells += [digits(1e3 * seconds) for seconds in self.seconds(key)]
            cells.append(verdict(f"{self.ratio(key):.2f}x", self.ratio(key) >= self.target))
        return row(f"`{self.name}`", *cells)

    def problems(self) -> Iterator[str]:
        if self.error:
            yield f"{self.name}: {self.error}"
            return
        if self.margin() < 1:
            yield f"{self.name}: {min(map(self.ratio, PASSES)):.2f}x, under {self.target}x"
        if self.is_random:
            return
        for index, what in enumerate(("outputs", "gradients")):
            want = self.chainer[0]["check"][index]
            if not all(agree(line["check"][index], want) for line in self.catena):
                yield f"{self.name}: the {what} differ from Chainer's"


def agree(got: list[float], want: list[float]) -> bool:
    """Each is a sum of squares, and a sum weighted by noise, whose terms may cancel."""
    if None in got:  # JSON has no NaN
        return False
    norm = math.sqrt(want[0])
    pairs = ((math.sqrt(got[0]), norm), (got[1], want[1]))
    return all(abs(a - b) <= CHECK_TOLERANCE * max(norm, abs(b)) for a, b in pairs)


def summary(comparisons: list[Comparison]) -> Iterator[str]:
    timed = [comparison for comparison in comparisons if not comparison.error]
    yield f"Timed {len(timed)} of {len(comparisons)}."
    for key, title in PASSES.items() if timed else ():
        ratios = sorted((comparison.ratio(key), comparison.name) for comparison in timed)
        mean = statistics.geometric_mean(ratio for ratio, _ in ratios)
        lowest = ", ".join(f"{name} {ratio:.2f}x" for ratio, name in ratios[:3])
        yield f"{title}: geometric mean {mean:.2f}x; lowest {lowest}."
