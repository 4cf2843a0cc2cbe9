"""The programs to time, and which of their modes and thread counts each workload tries."""

from __future__ import annotations

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

PEERS = Path(__file__).resolve().parents[1] / "peers"

# Any other workload is faster on every core.
TRY_ONE_THREAD = ("ops", "dnc_small", "tree", "pinn", "dnc", "dnc_link")
LIBTORCH_WORKLOADS = ("ops", "mlp", "dnc", "dnc_link", "dnc_small", "tree", "pinn")
ONEDNN_WORKLOADS = ("mlp", "lstm", "gpt")
# What the peers run beside a workload that only Catena has.
PEERS_NAMES = {"dnc_link": "dnc"}

AVX2_CAP = {
    "CATENA_ISA": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}

Line = dict[str, Any]  # one JSON line of peers/README.md


@dataclass(frozen=True)
class Peers:
    """A Python environment with PyTorch and JAX, or with Chainer."""

    python: Path
    cache: Path

    @staticmethod
    def find(path: Path, cache: Path) -> Peers:
        """From the environment's prefix or its interpreter."""
        python = path / "bin" / "python" if path.is_dir() else path
        if not python.is_file():
            sys.exit(f"There is no Python at {python}. See benchmarks/peers/README.md.")
        return Peers(python, cache)

    @cached_property
    def torch_root(self) -> Path:
        """The folder of libtorch's include/ and lib/: conda's prefix, or pip's package."""
        code = (
            "import importlib.util, sys; spec = importlib.util.find_spec('torch');"
            "print(sys.prefix); print(*spec.submodule_search_locations if spec else [])"
        )
        folders = subprocess.check_output([self.python, "-c", code], text=True).splitlines()
        for folder in map(Path, filter(None, folders)):
            if (folder / "include/torch").is_dir() and (folder / "lib/libtorch_cpu.so").exists():
                return folder
        sys.exit(f"{self.python} has no PyTorch. Name another environment with --peers.")

    def compile_command(self, source: Path, program: Path) -> list[str]:
        include, lib = self.torch_root / "include", self.torch_root / "lib"
        return [
            *("g++", "-std=c++20", "-O2", str(source), "-o", str(program)),
            *("-isystem", str(include), "-isystem", str(include / "torch/csrc/api/include")),
            *(f"-L{lib}", f"-Wl,-rpath,{lib}", "-ltorch_cpu", "-lc10"),
        ]

    @cached_property
    def libtorch_peer(self) -> Path:
        """Built once for each version of its source and of libtorch."""
        source = PEERS / "libtorch_peer.cpp"
        library = self.torch_root / "lib/libtorch_cpu.so"
        identity = f"{library} {library.stat().st_mtime}".encode() + source.read_bytes()
        program = self.cache / f"libtorch_peer-{hashlib.sha256(identity).hexdigest()[:12]}"
        if not program.exists():
            print("Building the libtorch peer", file=sys.stderr)
            self.cache.mkdir(parents=True, exist_ok=True)
            partial = program.with_suffix(".partial")
            subprocess.run(self.compile_command(source, partial), check=True)
            partial.rename(program)
        return program


def bench_command(build: Path) -> list[str]:
    """A build that was carried from another machine has its libraries in lib/."""
    folders = filter(None, [str(build / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    return ["env", f"LD_LIBRARY_PATH={':'.join(folders)}", str(build / "bin/bench")]


def thread_counts(workload: str, most: int) -> list[int]:
    return sorted({1, most} if workload in TRY_ONE_THREAD else {most})


def gpu_commands(workload: str, build: Path, peers: Peers, threads: int) -> Iterator[list[str]]:
    """Eager PyTorch is the peer. A kernel's result is compared with a copy's too."""
    options = ["--device", "cuda", "--threads", str(threads)]
    yield [*bench_command(build), *options, workload]
    yield [str(peers.python), "-B", str(PEERS / "torch_peer.py"), *options, workload]
    if workload == "kernels":
        yield [*bench_command(build), *options, "bandwidth"]


def commands(workload: str, build: Path, peers: Peers, threads: int) -> Iterator[list[str]]:
    """Every contender for a workload, without the options that all of them take."""
    torch = [str(peers.python), "-B", str(PEERS / "torch_peer.py")]
    programs = [bench_command(build), torch]
    if workload in LIBTORCH_WORKLOADS:
        programs.append([str(peers.libtorch_peer)])
    if workload in ONEDNN_WORKLOADS:
        programs.append([*torch, "--mode", "eager-onednn"])
    for count in thread_counts(workload, threads):
        for program in programs:
            yield [*program, "--threads", str(count), workload]
    # It compiles the whole step, so outside the kernels only its memory is compared.
    yield [str(peers.python), "-B", str(PEERS / "jax_peer.py"), "--threads", str(threads), workload]


def static_commands(workload: str, build: Path, peers: Peers, threads: int) -> Iterator[list[str]]:
    """Catena under static_graph, and every peer in every mode."""
    torch = [str(peers.python), "-B", str(PEERS / "torch_peer.py")]
    programs = [[*bench_command(build), "--mode", "static"], torch, [*torch, "--mode", "compile"]]
    programs.append([str(peers.python), "-B", str(PEERS / "jax_peer.py")])
    if workload in LIBTORCH_WORKLOADS:
        programs.append([str(peers.libtorch_peer)])
    if workload in ONEDNN_WORKLOADS:
        programs += [[*torch, "--mode", mode] for mode in ("eager-onednn", "compile-onednn")]
    for count in thread_counts(workload, threads):
        for program in programs:
            yield [*program, "--threads", str(count), workload]


def static_gpu_commands(
    workload: str, build: Path, peers: Peers, threads: int
) -> Iterator[list[str]]:
    """The same on a GPU, where PyTorch has four modes."""
    options = ["--device", "cuda", "--threads", str(threads), workload]
    yield [*bench_command(build), "--mode", "static", *options]
    for mode in ("eager", "compile", "graph", "compile-graph"):
        yield [str(peers.python), "-B", str(PEERS / "torch_peer.py"), "--mode", mode, *options]
    yield [str(peers.python), "-B", str(PEERS / "jax_peer.py"), *options]


def python_commands(workload: str, build: Path, peers: Peers, threads: int) -> Iterator[list[str]]:
    """The one program for Chainer: on Catena's Python package, and on Chainer itself."""
    python = str(build.parent / "python/bin/python")
    on_catena = ["env", f"PYTHONPATH={PEERS.parents[1] / 'python'}", python, "-m", "catena"]
    for count in thread_counts(workload, threads):
        for start in (on_catena, [str(peers.python), "-B"]):
            yield [*start, str(PEERS / "chainer_peer.py"), "--threads", str(count), workload]


CONTENDERS = {
    ("eager", "cpu"): commands,
    ("eager", "cuda"): gpu_commands,
    ("static", "cpu"): static_commands,
    ("static", "cuda"): static_gpu_commands,
    ("python", "cpu"): python_commands,
}


def environment(cap_at_avx2: bool) -> dict[str, str]:
    # A preset core type can slow a peer's BLAS tenfold. The peers' harness makes its own choice.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    return {**inherited, **AVX2_CAP} if cap_at_avx2 else inherited


def run(command: list[str], budget: float, cap_at_avx2: bool) -> list[Line]:
    workload = command[-1]
    is_catena = any(word.endswith("bin/bench") for word in command)
    name = workload if is_catena else PEERS_NAMES.get(workload, workload)
    done = subprocess.run(
        [*command[:-1], name, "--budget", str(budget)],
        env=environment(cap_at_avx2),
        stdout=subprocess.PIPE,
        text=True,
    )
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    if not lines:
        sys.exit(f"No result (exit status {done.returncode}) from: {' '.join(command)}")
    if "catena" in command:
        return [dict(line, peer="catena") for line in lines]
    return lines if name == workload else [dict(line, workload=workload) for line in lines]
