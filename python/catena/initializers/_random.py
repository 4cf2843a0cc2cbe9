"""What the random initializers share."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.initializer import _HostInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


class RandomInitializer(_HostInitializer):
    """Draws from `rng`, a generator of NumPy or CuPy, or else from `numpy.random`."""

    rng: Any = None

    def __init__(self, scale: float = 1.0, dtype: DTypeSpec = None, *, rng: Any = None) -> None:
        super().__init__(dtype)
        self.scale = scale
        self.rng = rng

    @property
    def _source(self) -> Any:
        return numpy.random if self.rng is None else self.rng

    def _normal(self, deviation: float, shape: Shape) -> NdArray:
        return backend.CPU.send(self._source.normal(0.0, deviation, shape))

    def _uniform(self, bound: float, shape: Shape) -> NdArray:
        return backend.CPU.send(self._source.uniform(-bound, bound, shape))

    def _spread(self, gain: float, fan: int) -> float:
        # Only an empty array has a fan of 0.
        return self.scale * math.sqrt(gain / max(fan, 1))
