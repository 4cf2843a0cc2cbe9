"""From a batch of sequences in any order to time steps, longest sequence first, and back."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING, Any

import numpy

from catena import functions as F

if TYPE_CHECKING:
    from catena.types import NdArray, Operand
    from catena.variable import Variable


def argsort_list_descent(lst: Sequence[Sized]) -> NdArray:
    """The indices of the items from the longest down. Equally long ones keep their order."""
    return numpy.argsort([-len(item) for item in lst], kind="stable").astype(numpy.int32)


def permutate_list(lst: Sequence[Any], indices: Sequence[int], inv: bool) -> list[Any]:
    """The items in the order of `indices`, or with `inv` put back from that order."""
    return [lst[index] for index in (numpy.argsort(indices) if inv else indices)]


class LengthOrder:
    """The order of a batch's sequences from the longest down."""

    def __init__(self, sequences: Sequence[Sized]) -> None:
        self._order = argsort_list_descent(sequences).tolist()
        self._is_as_given = self._order == list(range(len(sequences)))

    def steps_of(self, sequences: Sequence[Operand]) -> Sequence[Variable]:
        """An array for each time step, of the sequences that reach it."""
        return F.transpose_sequence(permutate_list(sequences, self._order, False))

    def sequences_of(self, steps: Sequence[Operand], empty: Operand = None) -> list[Variable]:
        """The reverse of `steps_of`. A sequence that reaches no step is `empty`."""
        sequences = list(F.transpose_sequence(steps))
        sequences += [empty] * (len(self._order) - len(sequences))
        return permutate_list(sequences, self._order, True)

    def rearrange(self, x: Operand, axis: int, back: bool = False) -> Operand:
        """Puts an axis with an item for each sequence into this order, or back."""
        if self._is_as_given:
            return x
        order = numpy.argsort(self._order).tolist() if back else self._order
        return F.get_item(x, (*[slice(None)] * axis, order))
