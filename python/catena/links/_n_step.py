"""Stacks of recurrent layers that run over whole sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from catena import functions as F
from catena.errors import ArgumentError, ShapeError
from catena.link import ChainList, Link
from catena.links._sequences import LengthOrder
from catena.links._weights import filled, new_bias, new_weight, refuse_keywords

if TYPE_CHECKING:
    from catena.types import InitializerSpec, Operand
    from catena.variable import Parameter, Variable


class NStepRNNBase(ChainList):
    """`n_layers` layers, with `dropout` between them in training.

    It has a link for each layer and direction, with the weights `w0`, `w1`, ... and the biases
    `b0`, `b1`, ... The first half of them is for the input, and the second for the state.
    """

    n_weights = 2
    use_bi_direction = False

    def __init__(
        self,
        n_layers: int,
        in_size: int,
        out_size: int,
        dropout: float,
        *,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        **removed: Any,
    ) -> None:
        super().__init__()
        refuse_keywords(self, removed)
        if n_layers < 1:
            raise ArgumentError(f"{type(self).__name__}: n_layers is {n_layers}, not 1 or more")
        self.n_layers, self.out_size, self.dropout = n_layers, out_size, dropout
        self.direction = directions = 2 if self.use_bi_direction else 1
        for place in range(n_layers * directions):
            inputs = in_size if place < directions else directions * out_size
            layer = Link()
            with layer.init_scope():
                for index in range(self.n_weights):
                    width = inputs if 2 * index < self.n_weights else out_size
                    setattr(layer, f"w{index}", new_weight(initialW, (out_size, width)))
                    setattr(layer, f"b{index}", new_bias(initial_bias, out_size))
            self.append(layer)

    def _table(self, letter: str) -> list[list[Parameter]]:
        names = [f"{letter}{index}" for index in range(self.n_weights)]
        return [[getattr(layer, name) for name in names] for layer in self]

    @property
    def ws(self) -> list[list[Parameter]]:
        """The weights of each layer and direction."""
        return self._table("w")

    @property
    def bs(self) -> list[list[Parameter]]:
        """The biases of each layer and direction."""
        return self._table("b")

    @property
    def n_cells(self) -> int:
        """The number of arrays in its state."""
        return 1

    def rnn(self, *args: Any) -> Any:
        """Its `n_step_*` function."""
        raise NotImplementedError

    def init_hx(self, xs: Sequence[Operand]) -> Variable:
        """A state of zeros for these sequences."""
        return filled((len(self), len(xs), self.out_size), 0, self[0].w0)

    def _run(self, given: Sequence[Operand], xs: Sequence[Operand]) -> tuple[Any, ...]:
        if not isinstance(xs, list | tuple):
            raise TypeError(
                f"{type(self).__name__}: xs must be a list of sequences, not {type(xs)}"
            )
        shape = len(self), len(xs), self.out_size
        for state in given:
            if state is not None and state.shape != shape:
                raise ShapeError(f"{type(self).__name__}: a state is {shape}, not {state.shape}")
        order = LengthOrder(xs)
        states = [self.init_hx(xs) if s is None else order.rearrange(s, 1) for s in given]
        steps = order.steps_of(xs)
        busy = len(steps[0]) if steps else 0
        if busy == len(xs) > 0:
            *states, steps = self._run_steps(states, steps)
            return *(order.rearrange(s, 1, back=True) for s in states), order.sequences_of(steps)
        # Empty sequences come last, and keep their states.
        if busy:
            *moved, steps = self._run_steps([s[:, :busy] for s in states], steps)
            states = [F.concat((new, s[:, busy:])) for new, s in zip(moved, states, strict=True)]
        ys = order.sequences_of(steps, filled((0, self.direction * self.out_size), 0, self[0].w0))
        return *(order.rearrange(s, 1, back=True) for s in states), ys

    def _run_steps(self, states: Sequence[Operand], steps: Sequence[Variable]) -> Any:
        return self.rnn(self.n_layers, self.dropout, *states, self.ws, self.bs, steps)

    def forward(self, hx: Operand | None, xs: Sequence[Operand], **removed: Any) -> tuple[Any, ...]:
        """`(hy, ys)` for sequences (length, in_size) in any order.

        A state is (layers * directions, sequences, out_size), or None for zeros. Each of `ys` is
        (length, directions * out_size).
        """
        refuse_keywords(self, removed)
        return self._run((hx,), xs)


class NStepRNNTanh(NStepRNNBase):
    """A stack of plain recurrent layers with tanh."""

    def rnn(self, *args: Any) -> Any:
        """`functions.n_step_rnn` or `n_step_birnn`, with tanh."""
        run: Any = F.n_step_birnn if self.use_bi_direction else F.n_step_rnn
        return run(*args, "tanh")


class NStepRNNReLU(NStepRNNBase):
    """A stack of plain recurrent layers with ReLU."""

    def rnn(self, *args: Any) -> Any:
        """`functions.n_step_rnn` or `n_step_birnn`, with ReLU."""
        run: Any = F.n_step_birnn if self.use_bi_direction else F.n_step_rnn
        return run(*args, "relu")


class NStepBiRNNTanh(NStepRNNTanh):
    """An `NStepRNNTanh` that runs in both directions."""

    use_bi_direction = True


class NStepBiRNNReLU(NStepRNNReLU):
    """An `NStepRNNReLU` that runs in both directions."""

    use_bi_direction = True


class NStepGRUBase(NStepRNNBase):
    """A stack of GRUs, with weights for the reset gate, the update gate and the candidate."""

    n_weights = 6

    def rnn(self, *args: Any) -> Any:
        """`functions.n_step_gru` or `n_step_bigru`."""
        return (F.n_step_bigru if self.use_bi_direction else F.n_step_gru)(*args)


class NStepGRU(NStepGRUBase):
    """A stack of GRUs. Its formula is that of `functions.n_step_gru`, not that of `GRU`."""


class NStepBiGRU(NStepGRUBase):
    """An `NStepGRU` that runs in both directions."""

    use_bi_direction = True


class NStepLSTMBase(NStepRNNBase):
    """A stack of LSTMs, whose gates are in the order input, forget, cell input, output."""

    n_weights = 8

    @property
    def n_cells(self) -> int:
        """The number of arrays in its state."""
        return 2

    def rnn(self, *args: Any) -> Any:
        """`functions.n_step_lstm` or `n_step_bilstm`."""
        return (F.n_step_bilstm if self.use_bi_direction else F.n_step_lstm)(*args)

    def forward(  # type: ignore[override]
        self, hx: Operand | None, cx: Operand | None, xs: Sequence[Operand], **removed: Any
    ) -> tuple[Any, ...]:
        """`(hy, cy, ys)`, with shapes as for `NStepRNNBase.forward`."""
        refuse_keywords(self, removed)
        return self._run((hx, cx), xs)


class NStepLSTM(NStepLSTMBase):
    """A stack of LSTMs. All its biases start at 0."""


class NStepBiLSTM(NStepLSTMBase):
    """An `NStepLSTM` that runs in both directions."""

    use_bi_direction = True
