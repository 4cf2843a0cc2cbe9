"""The stages of scripts/test-gpu, over programs that are built."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / "build/python/bin/python"
STAGES = ("tests", "conformance", "ranks", "python", "sanitizer", "benchmarks")

# These hold on any device. Most of their time goes to compiling kernels, so each is cut into this
# many parts, which run side by side.
SHARDS = {
    "functions": 12,
    "array": 4,
    "autograd": 2,
    "functions_images": 2,
    "benchmarks": 2,
    "static_graph": 4,
    "links": 1,
    "optimizers": 1,
    "models": 1,
}


@dataclass(frozen=True)
class Job:
    command: Sequence[str | Path]
    variables: dict[str, str] = field(default_factory=dict)


class Stages:
    def __init__(self, build: Path, simulated: bool, peers: str) -> None:
        self.build, self.simulated, self.peers = build, simulated, peers
        # pip's NVIDIA packages, for a host whose toolkit lacks cuDNN.
        wheels = [lib for folder in sys.path for lib in Path(folder).glob("nvidia/*/lib")]
        given = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        folders = [build / "cuda_host/lib"] if simulated else [*given, *wheels]
        self.nvidia_path = ":".join(str(folder) for folder in folders if folder)

    def run(self, job: Job) -> bool:
        variables = {
            "LD_LIBRARY_PATH": f"{self.build / 'lib'}:{self.nvidia_path}".rstrip(":"),
            "CATENA_TEST_DEVICE": "cuda",
            "OMP_WAIT_POLICY": "passive",
            **({"CATENA_CACHE_DIR": str(self.build / "cuda_host")} if self.simulated else {}),
            **job.variables,
        }
        done = subprocess.run(
            job.command,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if done.returncode != 0:
            print(f"FAILED ({done.returncode}):", *job.command, job.variables, f"\n{done.stdout}")
        return done.returncode == 0

    def run_side_by_side(self, jobs: list[Job]) -> bool:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return all(list(pool.map(self.run, jobs)))

    def gtest(self, program: str, only: str = "*", without: str = "") -> list[str | Path]:
        # A new thread starts on the CPU, and CUDA does not survive a fork.
        left_out = (
            "Threads*:*/Threads*:*Fork.*:" + without + (":Huge*:*/Huge*" if self.simulated else "")
        )
        path = self.build / f"bin/{program}_test"
        return [path, "--gtest_brief=1", f"--gtest_filter={only}-{left_out}"]

    def tests(self) -> bool:
        # It fills the device's memory, so it runs alone.
        passed = self.run(Job(self.gtest("backends_cuda", "Memory.*:Huge*")))
        programs = [(self.gtest("backends_cuda", without="Memory.*:Huge*"), 6)]
        programs += [(self.gtest(name), count) for name, count in SHARDS.items()]
        jobs = [
            Job(command, {"GTEST_TOTAL_SHARDS": str(count), "GTEST_SHARD_INDEX": str(index)})
            for command, count in programs
            for index in range(count)
        ]
        return self.run_side_by_side(jobs) and passed

    def conformance(self) -> bool:
        cases = {"CATENA_TEST_CASES": str(ROOT / "conformance")}
        tests = ("RecordedCases.Pass", "RecordedCases.PassWithOtherValuesAndShapes")
        return self.run_side_by_side([Job(self.gtest("conformance", t), cases) for t in tests])

    def ranks(self) -> bool:
        """With a rank for each card, which is NCCL's way, and with one more, through the host."""
        cards = len(subprocess.check_output(["nvidia-smi", "--list-gpus"]).splitlines())
        launcher, tests = ROOT / "scripts/lib/mpirun-locally", self.gtest("distributed", "Ranks*")
        return all(self.run(Job([launcher, str(n), *tests])) for n in (cards, cards + 1))

    def python(self) -> bool:
        # Without CuPy the tests would be skipped.
        return self.run(Job([PYTHON, "-c", "import cupy"])) and self.run(
            Job([PYTHON, "-m", "pytest", "-q", ROOT / "tests/python/test_gpu.py"])
        )

    def sanitizer(self) -> bool:
        program = shutil.which("compute-sanitizer") or shutil.which(
            "compute-sanitizer", path="/usr/local/cuda/bin"
        )
        if program is None:
            print("compute-sanitizer is not on the PATH")
            return False
        suites = {
            "memcheck": "Primitives.*:Libraries.*:Devices.*:Training.Up*:Graphs.Train*",
            "racecheck": "Primitives.Reduce*:Primitives.Sc*:Primitives.Sort*:Primitives.Norm*",
            "synccheck": "Primitives.*",
        }
        flags = ("--error-exitcode=1", "--report-api-errors=no")
        return self.run_side_by_side(
            [
                Job(
                    [program, f"--tool={tool}", *flags, *self.gtest("backends_cuda", only)],
                    {"CATENA_CUDA_POOL": "0", "CATENA_TEST_SMALL": "1"},
                )
                for tool, only in suites.items()
            ]
        )

    def benchmarks(self) -> bool:
        command = [sys.executable, "-B", "-m", "compare", "--build", str(self.build)]
        command += ["--device", "cuda", "--peers", self.peers, "--budget", "1"]
        variables = {"PYTHONPATH": str(ROOT / "benchmarks"), "LD_LIBRARY_PATH": self.nvidia_path}
        runs = [
            subprocess.run([*command, "--mode", mode], env=os.environ | variables)
            for mode in ("eager", "static")
        ]
        return all(run.returncode == 0 for run in runs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test-gpu")
    parser.add_argument("stages", nargs="*", metavar="STAGE")
    parser.add_argument("--peers", default=sys.executable)
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    # A bundle has no Python package.
    present = [name for name in STAGES if name != "python" or PYTHON.exists()]
    allowed = present[:2] if options.simulated else present
    if unknown := set(options.stages) - set(allowed):
        parser.error(f"{' '.join(sorted(unknown))}: the stages are {' '.join(allowed)}")

    stages = Stages(options.build, options.simulated, options.peers)
    # Without a GPU, this says once what is missing.
    if not stages.run(Job(stages.gtest("backends_cuda", "Devices.NameTheOneThatIsMissing"))):
        return 1
    failed = []
    for name in options.stages or allowed:
        start = time.monotonic()
        passed = getattr(stages, name)()
        verdict = "passed" if passed else "FAILED"
        print(f"== {name}: {verdict} in {time.monotonic() - start:.0f} s", flush=True)
        if not passed:
            failed.append(name)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
