"""Initializers that draw evenly between a bound and its negative."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena.initializer import get_fans
from catena.initializers._random import RandomInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


class Uniform(RandomInitializer):
    """The bound is `scale`."""

    def __init__(self, scale: float = 0.05, dtype: DTypeSpec = None, *, rng: Any = None) -> None:
        super().__init__(scale, dtype, rng=rng)

    def _values(self, shape: Shape) -> NdArray:
        return self._uniform(self.scale, shape)


class LeCunUniform(RandomInitializer):
    """The bound is `scale * sqrt(3 / fan_in)`."""

    def _values(self, shape: Shape) -> NdArray:
        return self._uniform(self._spread(3, get_fans(shape)[0]), shape)


class GlorotUniform(RandomInitializer):
    """The bound is `scale * sqrt(6 / (fan_in + fan_out))`."""

    def _values(self, shape: Shape) -> NdArray:
        return self._uniform(self._spread(6, sum(get_fans(shape))), shape)


class HeUniform(RandomInitializer):
    """The bound is `scale * sqrt(6 / fan_in)`."""

    def _values(self, shape: Shape) -> NdArray:
        return self._uniform(self._spread(6, get_fans(shape)[0]), shape)
