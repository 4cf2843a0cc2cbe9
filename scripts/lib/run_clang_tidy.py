"""Usage: run_clang_tidy.py BUILD FILE...

Runs clang-tidy over joined sources. Alone, each file would spend nearly all its time on the
standard library's headers.
"""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

Flags = tuple[str, ...]

ROOT = Path(__file__).resolve().parents[2]
CUDA_PARTS = ("src/backends/cuda/", "tests/cuda_host/")
CUDA_BUILTINS = ROOT / "tests/cuda_host/builtins.cuh"
PARTS = ("src/backends/cpu/isa/", *CUDA_PARTS, "src/", "tests/", "python/")
MAX_FILES_IN_UNIT = 100
MEANINGFUL_FLAG = re.compile("-(D|I|isystem|std=|m(?!tls)|fopenmp)")
COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)
# clang-tidy needs one check to run at all.
PARSE_ONLY = "--checks=-*,misc-unused-alias-decls"


@dataclass(frozen=True)
class Unit:
    """Files that are checked as one."""

    flags: Flags
    files: tuple[Path, ...]


def read_flags(build: Path) -> dict[Path, Flags]:
    """Those flags of each source that change its meaning."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        # Sources under build/ are nanobind's, or generated.
        if not (file := Path(entry["file"]).resolve()).is_relative_to(build.parent):
            flags[file] = tuple(filter(MEANINGFUL_FLAG.match, words))
    return flags


def part_of(file: Path) -> str:
    """The files of one part share most of their headers."""
    path = file.relative_to(ROOT).as_posix()
    return next((part for part in PARTS if path.startswith(part)), "")


def make_units(files: list[Path], flags: dict[Path, Flags]) -> list[Unit]:
    if not any(part_of(file) in CUDA_PARTS for file in flags):
        # Without the toolkit they cannot be parsed.
        files = [file for file in files if "cuda" not in file.relative_to(ROOT).parent.as_posix()]
    kernels = [file for file in files if file.suffix == ".cuh" and file != CUDA_BUILTINS]
    units = [Unit(("-std=c++20",), (CUDA_BUILTINS, *kernels))] if kernels else []
    files = [file for file in files if file.suffix != ".cuh"]
    if unbuilt := [str(file) for file in files if file.suffix != ".h" and file not in flags]:
        sys.exit(f"Not part of the build: {' '.join(unbuilt)}")
    # The examples are programs of their own, which use the same short names.
    examples = [
        file for file in files if file.parent.name == "examples" and "int main(" in file.read_text()
    ]
    units += [Unit(flags[file], (file,)) for file in examples]
    files = [file for file in files if file not in examples]
    for part in {part_of(file) for file in files}:
        merged = {flag: None for file in flags if part_of(file) == part for flag in flags[file]}
        members = sorted(file for file in files if part_of(file) == part)
        count = math.ceil(len(members) / MAX_FILES_IN_UNIT)
        size = math.ceil(len(members) / count)
        units += [Unit(tuple(merged), tuple(members[i * size :][:size])) for i in range(count)]
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in unit.files))


def clang_tidy(build: Path, unit: Unit, option: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=build) as joined:
        for number, file in enumerate(unit.files):
            joined.write(f"#define main main_{number}  // NOLINT\n")
            joined.write(f'#include "{file}"  // NOLINT\n#undef main\n')
        joined.flush()
        command = ["clang-tidy", "--quiet", option, joined.name, "--", *unit.flags]
        return subprocess.run([*command, "-w", "-ferror-limit=0"], capture_output=True, text=True)


def split_at_clashes(build: Path, unit: Unit, output: str) -> list[Unit]:
    """Two files may use one private name. The later one then moves to a unit of its own."""
    sources = [file for file in unit.files if file.suffix == ".cpp"]
    blamed = set(map(Path, COMPILE_ERROR.findall(output)))
    if len(sources) < 2 or not blamed:
        return [unit]
    moved = [file for file in sources[1:] if file in blamed] or sources[len(sources) // 2 :]
    kept = [file for file in unit.files if file not in moved]
    parts = [replace(unit, files=tuple(files)) for files in (kept, moved)]
    return [
        each
        for part in parts
        for each in split_at_clashes(build, part, clang_tidy(build, part, PARSE_ONLY).stdout)
    ]


def check(build: Path, option: str, unit: Unit) -> list[subprocess.CompletedProcess[str]]:
    """Checks a unit as a whole, and again in parts if it does not compile."""
    result = clang_tidy(build, unit, option)
    parts = split_at_clashes(build, unit, result.stdout)
    if parts == [unit]:
        return [result]
    errors = "".join(f"{error[0]}\n" for error in COMPILE_ERROR.finditer(result.stdout))
    print(f"Checking some files again in parts, which is slow, since joined they give:\n{errors}")
    return [clang_tidy(build, part, option) for part in parts]


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    only_these = "--line-filter=" + json.dumps([{"name": str(file)} for file in files])
    units = make_units(files, read_flags(build))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        checked = pool.map(partial(check, build, only_these), units)
        failed = [result for results in checked for result in results if result.returncode != 0]
    for result in failed:
        print(result.stdout or result.stderr, end="")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
