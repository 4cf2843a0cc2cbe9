"""Calls whose arrays are described, and how they become calls of the conformance format."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

# A prime, so that the repeats line up with no axis.
NOISE_SIZE = 1009


@dataclass(frozen=True)
class Values:
    """An array that is drawn only when its call is timed."""

    draw: Callable[[np.random.Generator], np.ndarray]
    is_input: bool = True


def floats(*shape: int, lo: float = -2, hi: float = 2) -> Values:
    return Values(lambda rng: lo + (hi - lo) * rng.random(shape, np.float32))


def positive(*shape: int) -> Values:
    return floats(*shape, lo=0.1, hi=4)


def fractions(*shape: int) -> Values:
    return floats(*shape, lo=0.01, hi=0.99)


def weights(*shape: int) -> Values:
    return floats(*shape, lo=-0.1, hi=0.1)


def ints(bound: int, *shape: int, lo: int = 0) -> Values:
    return Values(lambda rng: rng.integers(lo, bound, shape, np.int32))


def mapped(values: Values, function: Callable[[np.ndarray], np.ndarray]) -> Values:
    return replace(values, draw=lambda rng: function(values.draw(rng)))


def constant(values: Values) -> Values:
    """Passed as a bare array, which gets no gradient."""
    return replace(values, is_input=False)


class Call:
    """Arguments by Chainer's signature."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.kwargs = args, kwargs

    def write(self, name: str, folder: Path) -> dict[str, Any]:
        """The call as JSON. Its arrays go to .npy files, over those of the call before."""
        rng, numbers = np.random.default_rng(0), itertools.count()
        inputs: list[Any] = []

        def saved(values: Values) -> dict[str, Any]:
            array, path = values.draw(rng), folder / f"{next(numbers)}.npy"
            np.save(path, np.ascontiguousarray(array))
            return {"dtype": array.dtype.name, "shape": array.shape, "data": str(path)}

        def encoded(value: Any) -> Any:
            if isinstance(value, (list, tuple)):
                return [encoded(item) for item in value]
            if isinstance(value, dict):
                return {key: encoded(item) for key, item in value.items()}
            if not isinstance(value, Values):
                return value
            if not value.is_input:
                return saved(value)
            inputs.append(saved(value))
            return {"input": len(inputs) - 1}

        args, kwargs = encoded(self.args), encoded(self.kwargs)
        noise = saved(floats(NOISE_SIZE, lo=-1, hi=1))
        return dict(name=name, args=args, kwargs=kwargs, inputs=inputs, noise=noise)
