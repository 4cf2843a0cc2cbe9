"""Weight standardisation (Qiao et al., 2019)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops
from catena.errors import ShapeError
from catena.link_hooks._weight_hook import WeightHook

if TYPE_CHECKING:
    from catena.link import Link
    from catena.variable import Variable


class WeightStandardization(WeightHook):
    """Gives each slice of a link's weight along axis 0 the mean 0 and the variance 1."""

    name = "WeightStandardization"

    def __init__(
        self, *, eps: float = 1e-5, weight_name: str = "W", name: str | None = None
    ) -> None:
        super().__init__(eps, weight_name, name)

    def _transformed(self, link: Link) -> Variable:
        weight = getattr(link, self.weight_name)
        if weight.ndim < 2:
            raise ShapeError(f"{self.name}: the weight {weight.shape} needs two axes or more")
        if weight.size == 0:
            return weight
        rows = weight.reshape(len(weight), -1)
        ones, zeros = (ops.full(rows.shape[1:], n, rows.dtype, rows._device_index) for n in (1, 0))
        return ops.layer_normalization(rows, ones, zeros, self.eps).reshape(weight.shape)
