"""Times every function beside Chainer's, and prints the ratios as a Markdown table.

A ratio is Chainer's time over Catena's, each at its best thread count. The exit status is 1 if a
function misses its target, has no binding, fails, or gives other results than Chainer.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
from compare.programs import Line
from functions import report, table

CASES = Path(__file__).parents[2] / "conformance/cases/functions"
# A function this near its target, or under it, is timed again for longer, and that time stands.
CLOSE_MARGIN, CLOSE_BUDGET_FACTOR = 1.2, 5


class Timer:
    """A program that answers each call on its standard input with the times."""

    def __init__(self, command: list[str], environment: dict[str, str]) -> None:
        self.start = lambda: subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True
        )
        self.process = self.start()

    def time(self, call: Line) -> Line:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(call), file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return json.loads(answer)
        status, self.process = self.process.wait(), self.start()
        return {"error": f"the timer ended with status {status}"}


def compare(call: Line, catena: list[Timer], chainer: list[Timer]) -> report.Comparison:
    ours = [timer.time(call) for timer in catena]
    theirs = [] if "error" in ours[0] else [timer.time(call) for timer in chainer]
    return report.Comparison(call["name"], ours, theirs, call["name"] in table.RANDOM)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare-functions", description=__doc__)
    add = parser.add_argument
    add("--chainer", metavar="PYTHON", help="the Python that has Chainer; it must come first")
    add("--only", type=re.compile, default="", help="the names that hold this regular expression")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="tried beside one thread")
    add("--budget", type=float, default=0.04, help="seconds of timed calls in each run")
    add("--runner", required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.threads < 1:
        parser.error("--threads must be at least 1")
    options.names = sorted(filter(options.only.search, table.CALLS))
    if not options.names:
        parser.error(f"no function's name holds {options.only.pattern}")
    return options


def main() -> int:
    options = parse_options()
    # One thread comes last, so that it has a core to itself while the others' threads still spin.
    counts = sorted({options.threads, 1}, reverse=True)
    catena = [
        Timer([options.runner, "--time"], {**os.environ, "OMP_NUM_THREADS": str(count)})
        for count in counts
    ]
    chainer = [
        Timer(
            [sys.executable, "-B", "-m", "functions.chainer_timer"],
            harness.child_environment(argparse.Namespace(mode="eager", threads=count)),
        )
        for count in counts
    ]
    for timer in catena + chainer:
        timer.time({})  # so that none is still starting while another is timed

    print(*report.HEADER, sep="\n")
    comparisons = []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names:
            call = table.CALLS[name].write(name, Path(folder)) | {"budget": options.budget}
            comparison = compare(call, catena, chainer)
            if not comparison.error and comparison.margin() < CLOSE_MARGIN:
                call["budget"] *= CLOSE_BUDGET_FACTOR
                comparison = compare(call, catena, chainer)
            if not comparison.error:
                print(comparison.row(), flush=True)
            comparisons.append(comparison)

    problems = [problem for comparison in comparisons for problem in comparison.problems()]
    recorded = {path.name.partition(".")[0] for path in CASES.iterdir()}
    problems += [f"{name}: the table has no call" for name in sorted(recorded - set(table.CALLS))]
    print("", *report.summary(comparisons), *(problems or ["All meet their targets."]), sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
