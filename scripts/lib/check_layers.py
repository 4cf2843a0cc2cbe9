"""Checks that each folder of the library includes only itself and the folders before it."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    "core kernels backends plan array autograd functions links optimizers distributions "
    "static_graph io data training distributed models"
).split()

UMBRELLA_HEADERS = ("catena/catena.h", "catena/training.h", "catena/distributed.h")

# Each of these would add a tenth of a second or more to every user's compile time.
HEAVY_HEADERS = frozenset(
    "chrono complex execution filesystem fstream future iostream random ranges regex sstream "
    "thread".split()
)

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def layer_of(path: str) -> str:
    """Of a path from src/ or include/."""
    return path.removeprefix("catena/").partition("/")[0]


def fault(layer: str, is_public: bool, bracket: str, header: str) -> str | None:
    """What is wrong with one include, if anything."""
    if bracket == "<" and not header.startswith("catena/"):
        if is_public and ("." in header or "/" in header):
            return "a public header includes only standard C++ headers"
        return "too heavy for a public header" if is_public and header in HEAVY_HEADERS else None
    if header.endswith(".cuh") and "/" not in header:
        return None  # NVRTC knows the kernels' headers by their bare names
    if is_public and not header.startswith("catena/"):
        return "a public header cannot reach an internal one"
    if header in UMBRELLA_HEADERS and f"catena/{layer}" in UMBRELLA_HEADERS:
        return None
    if layer_of(header) not in LAYERS or ".." in header:
        return "name the header by its layer's folder"
    if layer in LAYERS and LAYERS.index(layer_of(header)) > LAYERS.index(layer):
        return f"{layer} comes before {layer_of(header)}"
    return None


def faults(root: Path) -> Iterator[str]:
    for top in ("include", "src"):
        for path in sorted((root / top).rglob("*")):
            if not path.is_file() or path.name == "CMakeLists.txt":
                continue
            name = path.relative_to(root / top).as_posix()
            layer = layer_of(name)
            if layer not in LAYERS and name not in UMBRELLA_HEADERS:
                yield f"{top}/{name}: {layer} is not among the layers"
            for number, line in enumerate(path.read_text().splitlines(), 1):
                match = INCLUDE.match(line)
                if match and (why := fault(layer, top == "include", match[1], match[2])):
                    yield f"{top}/{name}:{number}: {match[2]}: {why}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[2])) or None)
