"""Times resnet18 on one rank and on several, beside PyTorch's DistributedDataParallel."""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent

BATCH = 32
# As for the other peers, glibc keeps freed tensors.
TORCH_VARIABLES = {
    "GLOO_SOCKET_IFNAME": "lo",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 34),
    "MALLOC_TOP_PAD_": str(1 << 28),
}


def launch(ranks: int, command: list[Path], variables: dict[str, str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [HERE.parent / "scripts/lib/mpirun-locally", str(ranks), *command, f"{folder}/meeting"],
            env=os.environ | variables,
        )
    # Gloo prints lines of its own.
    return dict(json.loads(output[output.index(b"{") : output.index(b"}") + 1]))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-ranks", description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="the environment with PyTorch")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    programs = {
        "Catena": ([options.build / "bin/rank_speed"], {}),
        "PyTorch": ([options.peers / "bin/python", HERE / "peers/torch_ranks.py"], TORCH_VARIABLES),
    }
    seconds = defaultdict(list)
    checks = []
    for _ in range(options.rounds):
        for name, (command, variables) in programs.items():
            for ranks in (1, options.ranks):
                result = launch(ranks, command, variables)
                seconds[name, ranks].append(result["seconds"])
                checks.append(result["check"])
                if "without_exchange" in result:
                    seconds[f"{name}, exchanging nothing", ranks].append(result["without_exchange"])

    print("| | Ranks | Step, ms | Samples a second | Over one rank |\n|---|---|---|---|---|")
    for (name, ranks), times in sorted(seconds.items()):
        step, alone = statistics.median(times), statistics.median(seconds[name, 1])
        print(
            f"| {name} | {ranks} | {1e3 * step:.0f} | {ranks * BATCH / step:.1f}"
            f" | {ranks * alone / step:.2f}x |"
        )
    # Every rank has the same batch, so the losses are those of one process.
    if not math.isclose(min(checks), max(checks), rel_tol=1e-3):
        print(f"The losses disagree: {checks}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
