"""What the extensions that draw with matplotlib share."""

from __future__ import annotations

import functools
import importlib.util
import os
import warnings
from typing import Any


@functools.cache
def has_matplotlib() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def check_matplotlib() -> bool:
    if not has_matplotlib():
        warnings.warn("there will be no plots: matplotlib is not installed", stacklevel=3)
    return has_matplotlib()


def as_text(label: str) -> str:
    """matplotlib reads what stands between dollar signs as a formula."""
    return label.replace("$", r"\$")


def save(figure: Any, path: str) -> None:
    """Under this very name: matplotlib would add a suffix to one that has none."""
    figure.savefig(path, format=os.path.splitext(path)[1][1:] or "png", bbox_inches="tight")
