"""The search for the largest loss scale at which gradients stay finite."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from catena._core import ops

if TYPE_CHECKING:
    from catena.link import Link

# The largest float16, since the scale is the gradient of the loss.
_MOST_SCALE = 65504.0


class ScaleSearch:
    """Doubles the scale at each update until the first overflow, and then once an `interval`."""

    def __init__(self, interval: int) -> None:
        self.interval = interval
        self.has_overflowed = False
        self.is_overflowing = False

    def next_scale(self, scale: float) -> float:
        """The scale after an update with this one."""
        if self.is_overflowing:
            self.has_overflowed = True
            return max(scale / 2, 1.0)
        growth = 2 ** (1 / self.interval) if self.has_overflowed else 2
        return min(scale * growth, _MOST_SCALE)


def find_overflow(link: Link) -> str | None:
    """The path of the first parameter whose gradient is not finite."""
    for path, param in link.namedparams():
        grad = param._grad_var
        if grad is not None and math.isnan(ops.sum(ops.detach(grad) * 0, None, False).item()):
            return path
    return None
