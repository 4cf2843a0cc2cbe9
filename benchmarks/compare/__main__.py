"""Runs Catena and its peers in one run, and prints the ratios as Markdown tables.

Each side counts at its best thread count, and a peer at its best eager mode, or with --mode static
at its best of any kind. --mode python runs Chainer's program on the Python package and on Chainer.
The exit status is 1 if a program fails or the `check` values disagree; a missed target is only
marked.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
from pathlib import Path

from compare import programs, table

TARGETS = {"eager": table.TARGETS, "static": table.STATIC_TARGETS, "python": table.PYTHON_TARGETS}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"default: {' '.join(table.TARGETS)}")
    add(
        "--peers",
        type=Path,
        default=sys.executable,
        help="the Python that has PyTorch and JAX (or Chainer), or its prefix (default: this one)",
    )
    add("--mode", choices=TARGETS, default="eager", help="how Catena runs a step")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="where all programs run")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="the most to try")
    add("--budget", type=float, default=2.0, help="seconds of timed steps in each run")
    add("--rounds", type=int, default=1, help="repeat all runs in turn, and take the medians")
    add("--avx2", action="store_true", help="cap every program at AVX2")
    add("--log", type=argparse.FileType("w"), help="write every JSON line to this file")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if (options.mode, options.device) not in programs.CONTENDERS:
        parser.error(f"the {options.mode} mode does not run on {options.device}")
    known = TARGETS[options.mode]
    if unknown := set(options.workloads) - set(known):
        parser.error(f"no such workloads in the {options.mode} mode: {' '.join(sorted(unknown))}")
    options.workloads = options.workloads or list(known)
    if options.threads < 1 or options.rounds < 1:
        parser.error("--threads and --rounds must be at least 1")
    return options


def main() -> int:
    options = parse_options()
    peers = programs.Peers.find(options.peers, options.build / "peers")
    contenders = programs.CONTENDERS[options.mode, options.device]
    commands = [
        command
        for workload in options.workloads
        for command in contenders(workload, options.build, peers, options.threads)
    ]

    lines = []
    for number, command in enumerate(commands * options.rounds, 1):
        results = programs.run(command, options.budget, options.avx2)
        progress = f"[{number}/{len(commands) * options.rounds}]"
        print(progress, command[-1], table.label(results[0]), file=sys.stderr)
        if options.log:
            print(*map(json.dumps, results), sep="\n", file=options.log, flush=True)
        lines += results

    eager_report = table.report if options.device == "cpu" else table.gpu_report
    reports = {"eager": eager_report, "static": table.static_report, "python": table.python_report}
    print(reports[options.mode](lines))
    problems = sorted(set(table.problems(lines)))
    print(*(problems or ["All checks agree."]), sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
