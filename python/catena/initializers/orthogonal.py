"""Random orthogonal matrices."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy

from catena.initializers._random import RandomInitializer

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape

# What each mode asks of the numbers of outputs and inputs.
_FITS = {
    "auto": lambda outputs, inputs: True,
    "projection": operator.le,
    "embedding": operator.ge,
    "basis": operator.eq,
}


class Orthogonal(RandomInitializer):
    """`scale` times orthonormal rows or columns, with all axes after the first taken as one.

    `mode` "projection" refuses more outputs than inputs, "embedding" fewer, and "basis" both.
    """

    def __init__(
        self, scale: float = 1.1, dtype: DTypeSpec = None, mode: str = "auto", *, rng: Any = None
    ) -> None:
        if mode not in _FITS:
            raise ValueError(f"mode is {mode!r}, not one of {', '.join(_FITS)}")
        super().__init__(scale, dtype, rng=rng)
        self.mode = mode

    def _values(self, shape: Shape) -> NdArray:
        if not shape:
            draw = getattr(self._source, "integers", None) or self._source.randint
            return self.scale if draw(2) else -self.scale
        outputs, inputs = shape[0], math.prod(shape[1:])
        if 0 in shape or not _FITS[self.mode](outputs, inputs):
            raise ValueError(f"no orthogonal matrix of mode {self.mode!r} has the shape {shape}")
        noise = self._normal(1.0, (outputs, inputs))
        is_wide = inputs > outputs
        basis, triangle = numpy.linalg.qr(noise.T if is_wide else noise)
        # These signs make every orthogonal matrix equally likely.
        basis *= numpy.where(triangle.diagonal() < 0, -self.scale, self.scale)
        return (basis.T if is_wide else basis).reshape(shape)
