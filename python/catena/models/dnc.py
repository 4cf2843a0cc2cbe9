"""The Differentiable Neural Computer of Graves, Wayne et al. (2016), on the library's kernels."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from catena import _core, backend
from catena._core import ops
from catena.configuration import get_dtype, using_config
from catena.initializer import Initializer
from catena.initializers import LeCunNormal
from catena.link import Chain
from catena.variable import Parameter, Variable

if TYPE_CHECKING:
    from catena.types import NdArray, Operand


class DNCState(NamedTuple):
    """All that a DNC carries from step to step. The first axis of each is the batch.

    `controller` has (c, h) for each LSTM layer. What the kind of links does not need is None.
    """

    controller: tuple[tuple[Variable, Variable], ...]
    memory: Variable
    usage: Variable
    precedence: Variable | None
    links: Variable | None
    write_weights: Variable
    read_weights: Variable
    read_vectors: Variable
    link_columns: Variable | None

    def detach(self) -> DNCState:
        """The same values without their graph, as truncated backpropagation needs."""
        return _state_from([None if x is None else ops.detach(x) for x in _members_of(self)])


def _members_of(state: DNCState) -> list[Any]:
    return [*state[1:], *(x for layer in state.controller for x in layer)]


def _state_from(members: Sequence[Any]) -> DNCState:
    count = len(DNCState._fields) - 1
    layers = zip(members[count::2], members[count + 1 :: 2], strict=True)
    return DNCState(tuple(layers), *members[:count])


class DNCTrace(NamedTuple):
    """What a DNC did. Each array starts with the axes (time, batch)."""

    y: NdArray
    usage: NdArray
    write_weights: NdArray
    read_weights: NdArray
    free_gates: NdArray
    allocation_gate: NdArray
    write_gate: NdArray
    read_modes: NdArray


class _Redraw(Initializer):
    """New values for one parameter of a DNC, as `copy("init")` asks for."""

    def __init__(self, out_size: int, options: dict[str, Any], position: int) -> None:
        super().__init__(get_dtype())
        self._out_size, self._options, self._position = out_size, options, position

    def __call__(self, array: NdArray) -> None:
        model = _core.DNC(None, self._out_size, self._options)
        params = tuple(Parameter() for _ in model.names())
        model.bind(params)
        if params[self._position].is_initialized:
            backend.copyto(array, params[self._position].array)
        else:
            LeCunNormal()(array)


# The library's model for each link, by its id. A copy of the link gets one of its own.
_models: dict[int, tuple[_core.DNC, list[list[str]]]] = {}


class DNC(Chain):
    """A controller that reads and writes an external memory. It keeps no state of its own.

    The options and the keys of its files are those of the C++ `DNC`. `controller` is "lstm" or
    "feed_forward", and `links` is "dense", "sparse" or "none". With an `in_size` of None it takes
    that from its first input.
    """

    def __init__(
        self,
        in_size: int | None,
        out_size: int,
        *,
        hidden_size: int = 64,
        layers: int = 1,
        memory_width: int = 16,
        read_heads: int = 1,
        controller: str = "lstm",
        links: str = "dense",
        sparse_links: int = 8,
        masking: bool = False,
        deallocation: bool = False,
        sharpening: bool = False,
        layer_normalization: bool = False,
        bypass_dropout: float = 0,
        bidirectional: bool = False,
    ) -> None:
        super().__init__()
        self.in_size, self.out_size = in_size, out_size
        self.options = dict(
            hidden_size=hidden_size,
            layers=layers,
            memory_width=memory_width,
            read_heads=read_heads,
            controller=controller,
            links=links,
            sparse_links=sparse_links,
            masking=masking,
            deallocation=deallocation,
            sharpening=sharpening,
            layer_normalization=layer_normalization,
            bypass_dropout=bypass_dropout,
            bidirectional=bidirectional,
        )
        self._dtype = get_dtype()
        for position, (*folders, name) in enumerate(self._model()[1]):
            owner: Chain = self
            for folder in folders:
                if not hasattr(owner, folder):
                    owner.add_link(folder, Chain())
                owner = getattr(owner, folder)
            with owner.init_scope():
                setattr(owner, name, Parameter(_Redraw(out_size, self.options, position)))
        self._bound()

    def _model(self) -> tuple[_core.DNC, list[list[str]]]:
        if id(self) not in _models:
            with using_config("dtype", self._dtype):
                model = _core.run_once(lambda: _core.DNC(self.in_size, self.out_size, self.options))
            _models[id(self)] = model, [name.strip("/").split("/") for name in model.names()]
            weakref.finalize(self, _models.pop, id(self))
        return _models[id(self)]

    def _bound(self) -> _core.DNC:
        """The library's model, which shares this link's parameters."""
        model, paths = self._model()
        params = []
        for path in paths:
            member: Any = self
            for name in path:
                member = getattr(member, name)
            params.append(member)
        model.bind(tuple(params))
        for param in params:
            if param._twins and param.is_initialized:
                param._serve_twins()
        return model

    def _run(
        self, state: DNCState, x: Operand, lengths: Sequence[int] | None, segment: int
    ) -> tuple[Variable, DNCState]:
        y, members = self._bound().run(_members_of(state), x, lengths, segment)
        if self.in_size is None:
            # The call may have given parameters their shapes.
            self._bound()
        return y, _state_from(members)

    def initial_state(self, batch_size: int, memory_rows: int) -> DNCState:
        """An empty memory. No weight depends on the number of rows, so each run chooses its own."""
        device = backend.get_device(self.device)._index
        return _state_from(self._bound().initial_state(batch_size, memory_rows, device))

    def step(self, state: DNCState, x: Operand) -> tuple[Variable, DNCState]:
        """One step, from x (batch, in) to y (batch, out) and the next state."""
        return self._run(state, x, None, 0)

    def forward(
        self, state: DNCState, xs: Operand, *, lengths: Sequence[int] = (), segment: int = 0
    ) -> tuple[Variable, DNCState]:
        """Many steps, from xs (time, batch, in) to y (time, batch, out) and the last state.

        `lengths` says how many steps each sequence has. With a `segment`, the graph keeps the state
        only after so many steps, and the backward pass computes those between again.
        """
        return self._run(state, xs, lengths, segment)

    def trace(self, state: DNCState, xs: Operand) -> DNCTrace:
        """The same steps in test mode, with the memory's weightings and gates at each."""
        return DNCTrace(*self._bound().trace(_members_of(state), xs))
