"""LSTMs that take one step at a time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy

from catena import _core
from catena import functions as F
from catena._static_graph import CarriedState
from catena.link import Chain
from catena.links._dense import Linear
from catena.links._stateful import Stateful
from catena.links._weights import filled, refuse_keywords, require_axes, resolve

if TYPE_CHECKING:
    from catena.types import InitializerSpec, NdArray, Operand
    from catena.variable import Variable

# Row 4j + k of a layer is gate k of unit j: cell input, input, forget, output.
_GATES = 4


class _ByQuarter:
    """An initializer that has another one fill a quarter of a weight's rows at a time."""

    def __init__(self, spec: InitializerSpec) -> None:
        self.fill = resolve(spec)

    def __call__(self, array: NdArray) -> None:
        for quarter in _quarters(array):
            self.fill(quarter)


def _quarters(array: NdArray) -> NdArray:
    return array.reshape(_GATES, len(array) // _GATES, array.shape[1])


class _ByGate:
    """An initializer that has others fill a bias, one gate at a time."""

    def __init__(self, others: InitializerSpec, forget: InitializerSpec) -> None:
        self._fills = [resolve(spec) for spec in (others, others, forget, others)]

    def __call__(self, array: NdArray) -> None:
        for gate, fill in enumerate(self._fills):
            fill(array[None, gate::_GATES, None])


class _Cell(Chain):
    """The gates' layers: `upward` on the input, and `lateral`, without a bias, on the state."""

    def _add_layers(self, in_size: int | None, units: int, initialW: InitializerSpec) -> None:
        self.state_size = units
        with self.init_scope():
            self.upward = Linear(in_size, _GATES * units, False, initialW)
            self.lateral = Linear(units, _GATES * units, True, initialW)

    def _gates(self, h: Operand | None, x: Operand) -> Variable:
        gates = self.upward(x)
        return gates if h is None else gates + self.lateral(h)

    def _or_zeros(self, state: Operand | None, x: Operand) -> Operand:
        return filled((len(x), self.state_size), 0, self.lateral.W) if state is None else state


class _KeepsCell(Stateful):
    _state_names = ("c", "h")
    c = CarriedState()

    def set_state(self, c: Operand, h: Operand) -> None:
        """Makes the next call go on from `c` and `h`, which move to the link's device."""
        self._take_state(c=c, h=h)


class LSTMBase(_Cell):
    """The layers of an LSTM. Each initializer fills `out_size` rows at a time.

    If `in_size` is None or left out, it is that of the first input, and the values come then.
    The forget gate's bias is 1 by default.
    """

    def __init__(
        self,
        in_size: int | None,
        out_size: int | None = None,
        lateral_init: InitializerSpec = None,
        upward_init: InitializerSpec = None,
        bias_init: InitializerSpec = None,
        forget_bias_init: InitializerSpec = None,
    ) -> None:
        super().__init__()
        if out_size is None:
            in_size, out_size = None, in_size
        if out_size is None:
            raise TypeError(f"{type(self).__name__} needs out_size")
        self.lateral_init, self.upward_init = lateral_init, upward_init
        self.bias_init = 0 if bias_init is None else bias_init
        self.forget_bias_init = 1 if forget_bias_init is None else forget_bias_init
        self._add_layers(in_size, out_size, 0)
        if in_size is not None:
            self._draw_values()

    def _draw_values(self) -> None:
        params = self.lateral.W, self.upward.W, self.upward.b
        lateral, upward, bias = values = [numpy.empty(p.shape, p.dtype) for p in params]
        fills = (
            _ByQuarter(self.lateral_init),
            _ByQuarter(self.upward_init),
            _ByGate(self.bias_init, self.forget_bias_init),
        )
        # The two weights take turns, for a seed to give Chainer's values.
        for on_state, on_input in zip(_quarters(lateral), _quarters(upward), strict=True):
            fills[0].fill(on_state)
            fills[1].fill(on_input)
        fills[2](bias)
        for param, array, fill in zip(params, values, fills, strict=True):
            _core.ops.assign(param, array)
            # `copy("init")` draws from it again.
            param.initializer = fill

    def _step(self, c: Operand | None, h: Operand | None, x: Operand) -> tuple[Variable, Variable]:
        if not self.upward.W._has_array:
            require_axes(self, x, 2)
            self.upward._initialize_params(math.prod(x.shape[1:]))
            _core.run_once(self._draw_values)
        gates = self._gates(h, x)
        return F.lstm(self._or_zeros(c, x), gates)


class StatelessLSTM(LSTMBase):
    """One step of an LSTM, from a state that the caller keeps."""

    def forward(
        self, c: Operand | None, h: Operand | None, x: Operand
    ) -> tuple[Variable, Variable]:
        """The next `(c, h)`. None stands for zeros."""
        return self._step(c, h, x)


class LSTM(LSTMBase, _KeepsCell):
    """An LSTM that keeps its state in `c` and `h`.

    A batch may be smaller than the one before: the rows of the state beyond it stay as they are.
    """

    def forward(self, x: Operand) -> Variable:
        """The next `h`, for the rows of x."""
        h, rows = self.h, x.shape[0]
        if h is None or h.shape[0] == rows:
            self.c, y = self._step(self.c, h, x)
            self.h = y
            return y
        if h.shape[0] < rows:
            raise TypeError(
                f"LSTM: the batch size of x, {rows}, exceeds that of the state, {h.shape[0]}. "
                "Call reset_state before a new sequence"
            )
        self.c, y = self._step(self.c, h[:rows], x)
        self.h = F.concat((y, h[rows:]), 0)
        return y


class StatefulPeepholeLSTM(_Cell, _KeepsCell):
    """An LSTM whose gates also see the cell, through `peep_i`, `peep_f` and `peep_o`."""

    def __init__(self, in_size: int | None, out_size: int) -> None:
        super().__init__()
        self._add_layers(in_size, out_size, None)
        with self.init_scope():
            self.peep_i, self.peep_f, self.peep_o = (
                Linear(out_size, out_size, nobias=True) for _ in range(3)
            )

    def forward(self, x: Operand) -> Variable:
        """The next `h`."""
        gates = self._gates(self.h, x).reshape(len(x), self.state_size, _GATES)
        candidate, enter, keep, show = F.separate(gates, 2)
        c = self._or_zeros(self.c, x)
        added = F.tanh(candidate) * F.sigmoid(enter + self.peep_i(c))
        c = added + F.sigmoid(keep + self.peep_f(c)) * c
        self.c, self.h = c, F.sigmoid(show + self.peep_o(c)) * F.tanh(c)
        return self.h


class StatefulZoneoutLSTM(_Cell, _KeepsCell):
    """An LSTM in which, in training, the shares `c_ratio` and `h_ratio` of the state stay put."""

    def __init__(
        self,
        in_size: int | None,
        out_size: int,
        c_ratio: float = 0.5,
        h_ratio: float = 0.5,
        **removed: Any,
    ) -> None:
        super().__init__()
        refuse_keywords(self, removed)
        self.c_ratio, self.h_ratio = c_ratio, h_ratio
        self._add_layers(in_size, out_size, None)

    def forward(self, x: Operand) -> Variable:
        """The next `h`."""
        old_c, old_h = self._or_zeros(self.c, x), self._or_zeros(self.h, x)
        c, h = F.lstm(old_c, self._gates(self.h, x))
        self.c, self.h = F.zoneout(old_c, c, self.c_ratio), F.zoneout(old_h, h, self.h_ratio)
        return self.h
