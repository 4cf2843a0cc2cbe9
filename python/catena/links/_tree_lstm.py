"""LSTMs over trees."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING

from catena import functions as F
from catena.errors import ArgumentError
from catena.link import Chain
from catena.links._dense import Linear
from catena.links._weights import UsageError, filled

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable


class _TreeCell(Chain):
    """`W_x` gives the input's part of the gates: cell input, input, output, and then forget."""

    def __init__(self, in_size: int, out_size: int, forget_gates: int) -> None:
        super().__init__()
        self.in_size, self.state_size = in_size, out_size
        with self.init_scope():
            self.W_x = Linear(in_size, (3 + forget_gates) * out_size)

    def _read(self, inputs: Sequence[Operand]) -> tuple[list[Operand], Sequence[Operand], Variable]:
        """The children's cells, their outputs, and the input's part of the gates."""
        name, children = type(self).__name__, len(inputs) // 2
        if len(inputs) % 2 == 0:
            raise UsageError(f"{name}: it takes each child's c, each child's h, and then x")
        rows = next((len(given) for given in reversed(inputs) if given is not None), None)
        if rows is None:
            raise ArgumentError(f"{name}: it needs x or the state of a child, but all are None")
        x, bias = inputs[-1], self.W_x.b
        gates = F.broadcast_to(bias, (rows, bias.size)) if x is None else self.W_x(x)
        shape = rows, self.state_size
        cells = [filled(shape, 0, bias) if c is None else c for c in inputs[:children]]
        return cells, inputs[children:-1], gates


class ChildSumTreeLSTM(_TreeCell):
    """A node with any number of children, whose order does not matter."""

    def __init__(self, in_size: int, out_size: int) -> None:
        super().__init__(in_size, out_size, 1)
        with self.init_scope():
            self.W_h_aio = Linear(out_size, 3 * out_size, nobias=True)
            self.W_h_f = Linear(out_size, out_size, nobias=True)

    def forward(self, *cshsx: Operand) -> tuple[Variable, Variable]:
        """`(c, h)` from each child's c, each child's h, and x. None stands for zeros."""
        cells, outputs, from_x = self._read(cshsx)
        shared, forget = F.split_axis(from_x, [3 * self.state_size], 1)
        if given := [h for h in outputs if h is not None]:
            shared = shared + self.W_h_aio(functools.reduce(operator.add, given))
        forgets = [forget if h is None else forget + self.W_h_f(h) for h in outputs]
        return F.tree_lstm(*cells, F.concat([shared, *forgets]))


class NaryTreeLSTM(_TreeCell):
    """A node with `n_ary` children, or none. Each has a layer of its own: `W_h1`, `W_h2`, ..."""

    def __init__(self, in_size: int, out_size: int, n_ary: int = 2) -> None:
        if n_ary < 1:
            raise UsageError(f"NaryTreeLSTM: n_ary must be 1 or more, not {n_ary}")
        super().__init__(in_size, out_size, n_ary)
        self.n_ary = n_ary
        for child in range(1, n_ary + 1):
            self.add_link(f"W_h{child}", Linear(out_size, self.W_x.out_size, nobias=True))

    def forward(self, *cshsx: Operand) -> tuple[Variable, Variable]:
        """`(c, h)` from each child's c, each child's h, and x. None stands for zeros."""
        cells, outputs, gates = self._read(cshsx)
        if not cells:
            return F.tree_lstm(gates[:, : 3 * self.state_size])
        if len(cells) != self.n_ary:
            counts = f"{self.n_ary} children or none, but got {len(cells)}"
            raise UsageError(f"NaryTreeLSTM: a node has {counts}")
        for child, h in enumerate(outputs, 1):
            if h is not None:
                gates = gates + self[f"W_h{child}"](h)
        return F.tree_lstm(*cells, gates)
