"""Initializers that draw from a normal distribution around 0."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena.initializer import get_fans
from catena.initializers._random import RandomInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape


class Normal(RandomInitializer):
    """The deviation is `scale`."""

    def __init__(self, scale: float = 0.05, dtype: DTypeSpec = None, *, rng: Any = None) -> None:
        super().__init__(scale, dtype, rng=rng)

    def _values(self, shape: Shape) -> NdArray:
        return self._normal(self.scale, shape)


class LeCunNormal(RandomInitializer):
    """The deviation is `scale * sqrt(1 / fan_in)`. Most links start with this."""

    def _values(self, shape: Shape) -> NdArray:
        return self._normal(self._spread(1, get_fans(shape)[0]), shape)


class GlorotNormal(RandomInitializer):
    """The deviation is `scale * sqrt(2 / (fan_in + fan_out))`."""

    def _values(self, shape: Shape) -> NdArray:
        return self._normal(self._spread(2, sum(get_fans(shape))), shape)


class HeNormal(RandomInitializer):
    """The deviation is `scale * sqrt(2 / fan)`, where `fan_option` is "fan_in" or "fan_out"."""

    def __init__(
        self,
        scale: float = 1.0,
        dtype: DTypeSpec = None,
        fan_option: str = "fan_in",
        *,
        rng: Any = None,
    ) -> None:
        super().__init__(scale, dtype, rng=rng)
        self.fan_option = fan_option

    def _values(self, shape: Shape) -> NdArray:
        fans = dict(zip(("fan_in", "fan_out"), get_fans(shape), strict=True))
        if self.fan_option not in fans:
            raise ValueError(f"fan_option is {self.fan_option!r}, not 'fan_in' or 'fan_out'")
        return self._normal(self._spread(2, fans[self.fan_option]), shape)
