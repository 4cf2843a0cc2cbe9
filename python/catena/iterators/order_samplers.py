"""What decides the order of the examples in each epoch."""

from __future__ import annotations

from typing import Any

import numpy


class OrderSampler:
    """The base of samplers. A plain function of the same two arguments will do as well.

    One with state of its own can define `serialize(serializer)` to have it in snapshots.
    """

    def __call__(self, current_order: Any, current_position: int) -> Any:
        """The indices of the next epoch. Each epoch must have the same number of them."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class ShuffleOrderSampler(OrderSampler):
    """Gives random permutations, from a `RandomState`, a `Generator` or else `numpy.random`."""

    def __init__(self, random_state: Any = None) -> None:
        self._random = random_state

    def __call__(self, current_order: Any, current_position: int) -> Any:
        return _stream_of(self).permutation(len(current_order))


def _stream_of(sampler: object) -> Any:
    """Where a sampler's random numbers come from, as far as can be known."""
    own = getattr(sampler, "_random", None) if isinstance(sampler, ShuffleOrderSampler) else None
    return numpy.random if own is None else own
