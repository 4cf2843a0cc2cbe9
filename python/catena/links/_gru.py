"""Gated recurrent units, and the minimal ones with a single gate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena import functions as F
from catena.errors import ArgumentError
from catena.link import Chain
from catena.links._dense import Linear
from catena.links._stateful import Stateful
from catena.links._weights import filled

if TYPE_CHECKING:
    from catena.types import InitializerSpec, Operand
    from catena.variable import Variable


class _KeepsOutput(Stateful):
    def set_state(self, h: Operand) -> None:
        """Makes the next call go on from `h`, which moves to the link's device."""
        self._take_state(h=h)


class GRUBase(Chain):
    """The layers of a GRU: `W_r`, `W_z` and `W` on the input, `U_r`, `U_z` and `U` on the state.

    `init` is for the weights of the first three, and `inner_init` for those of the others.
    """

    def __init__(
        self,
        in_size: int | None,
        out_size: int,
        init: InitializerSpec = None,
        inner_init: InitializerSpec = None,
        bias_init: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.state_size = out_size

        def gate() -> tuple[Linear, Linear]:
            on_input = Linear(in_size, out_size, False, init, bias_init)
            return on_input, Linear(out_size, out_size, False, inner_init, bias_init)

        with self.init_scope():
            self.W_r, self.U_r = gate()
            self.W_z, self.U_z = gate()
            self.W, self.U = gate()

    def _step(self, h: Operand | None, x: Operand) -> Variable:
        if h is None:
            y = F.sigmoid(self.W_z(x)) * F.tanh(self.W(x))
            if not self.W_r.W._has_array:
                self.W_r.W.initialize(self.W.W.shape)
            return y
        kept = F.sigmoid(self.W_r(x) + self.U_r(h)) * h
        share = F.sigmoid(self.W_z(x) + self.U_z(h))
        return F.linear_interpolate(share, F.tanh(self.W(x) + self.U(kept)), h)


class StatelessGRU(GRUBase):
    """One step of a GRU: `z * tanh(W(x) + U(r * h)) + (1 - z) * h`."""

    def forward(self, h: Operand | None, x: Operand) -> Variable:
        """The next state. An `h` of None leaves out the layers on the state."""
        return self._step(h, x)


class StatefulGRU(GRUBase, _KeepsOutput):
    """A `StatelessGRU` that keeps its state in `h`."""

    def forward(self, x: Operand) -> Variable:
        """The next state."""
        self.h = h = self._step(self.h, x)
        return h


class GRU(StatefulGRU):
    """The same as `StatefulGRU`."""

    def forward(self, *args: Operand) -> Variable:
        """The next state, for one input x."""
        if len(args) != 1:
            raise ArgumentError(
                f"GRU: it takes one input, but got {len(args)}. StatelessGRU takes the state too"
            )
        return super().forward(*args)


class MGUBase(Chain):
    """The layers of a minimal gated unit: the gate `W_f` and the candidate `W_h`."""

    def __init__(self, n_inputs: int, n_units: int) -> None:
        super().__init__()
        with self.init_scope():
            self.W_f = Linear(n_inputs + n_units, n_units)
            self.W_h = Linear(n_inputs + n_units, n_units)

    def _step(self, h: Operand | None, x: Operand) -> Variable:
        if h is None:
            h = filled((len(x), self.W_f.out_size), 0, self.W_f.W)
        share = F.sigmoid(self.W_f(F.concat((h, x))))
        return F.linear_interpolate(share, F.tanh(self.W_h(F.concat((share * h, x)))), h)


class StatelessMGU(MGUBase):
    """One step of a minimal gated unit: a GRU whose two gates are one."""

    def forward(self, h: Operand | None, x: Operand) -> Variable:
        """The next state. An `h` of None is zeros."""
        return self._step(h, x)


class StatefulMGU(MGUBase, _KeepsOutput):
    """A `StatelessMGU` that keeps its state in `h`."""

    def __init__(self, in_size: int, out_size: int) -> None:
        super().__init__(in_size, out_size)

    def forward(self, x: Operand) -> Variable:
        """The next state."""
        self.h = h = self._step(self.h, x)
        return h
