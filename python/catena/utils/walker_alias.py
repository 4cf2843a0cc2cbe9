"""Draws from a fixed discrete distribution."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena import _core, backend
from catena.device_resident import DeviceResident

if TYPE_CHECKING:
    from catena.types import NdArray, ShapeSpec

__all__ = ["WalkerAlias"]


class WalkerAlias(DeviceResident):
    """Draws positions in `probs`, which need not add up to 1, in constant time for each.

    The draws follow `numpy.random.seed`.
    """

    def __init__(self, probs: Any) -> None:
        super().__init__()
        on_host = backend.CPU.send(probs) if backend.is_array(probs) else probs
        self._weights = numpy.array(on_host, numpy.float64)
        self._tables = _core.WalkerAlias(self._weights.tolist())

    @property
    def use_gpu(self) -> bool:
        """Whether its samples are on a GPU."""
        return self.device != backend.CPU

    def sample(self, shape: ShapeSpec) -> NdArray:
        """An int32 array of draws on its device. Inside `static_graph` it is a variable."""
        draws = self._tables.sample(shape, self.device._index)
        return draws if _core.is_recording() else draws.array

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_tables"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._tables = _core.WalkerAlias(self._weights.tolist())
