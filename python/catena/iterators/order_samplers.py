"""What decides the order of the examples in each epoch."""

from __future__ import annotations

from typing import Any

import numpy

from catena.iterators._saved_state import serialize_stream


class OrderSampler:
    """The base of samplers. A plain function of the same two arguments will do as well.

    One with state of its own can define `serialize(serializer)` to have it in snapshots.
    """

    def __call__(self, current_order: Any, current_position: int) -> Any:
        """The indices of the next epoch. Each epoch must have the same number of them."""
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class ShuffleOrderSampler(OrderSampler):
    """Gives random permutations, from a `RandomState`, a `Generator` or else `numpy.random`."""

    _random: Any = None

    def __init__(self, random_state: Any = None) -> None:
        self._random = random_state

    def __call__(self, current_order: Any, current_position: int) -> Any:
        stream = numpy.random if self._random is None else self._random
        return stream.permutation(len(current_order))

    def serialize(self, serializer: Any) -> None:
        """Saves or loads the state of the generator that it was given."""
        serialize_stream(serializer, "random", self._random)
