"""Functions over sequences: recurrent cells, stacks of recurrent layers, and attention."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.errors import DtypeError
from catena.functions._conventions import refuse_keywords, seed_dropout

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

    _Layers = Sequence[Sequence[Operand]]
    _Steps = tuple[Variable, ...]

__all__ = [
    "lstm", "n_step_bigru", "n_step_bilstm", "n_step_birnn", "n_step_gru", "n_step_lstm",
    "n_step_rnn", "rotary_embedding", "scaled_dot_product_attention", "slstm", "tree_lstm",
]  # fmt: skip


def lstm(c_prev: Operand, x: Operand) -> tuple[Variable, Variable]:
    """One LSTM step, which returns `(c, h)`.

    Column `4j + k` of x is gate k of unit j, in the order cell input, input, forget, output. If x
    has fewer rows, c keeps the other rows of `c_prev`, and h has the rows of x.
    """
    return ops.lstm(c_prev, x)


def slstm(
    c_prev1: Operand, c_prev2: Operand, x1: Operand, x2: Operand
) -> tuple[Variable, Variable]:
    """One S-LSTM step, which joins two children into `(c, h)`. The gates are as for `lstm`."""
    return ops.slstm(c_prev1, c_prev2, x1, x2)


def tree_lstm(*inputs: Operand) -> tuple[Variable, Variable]:
    """One Tree-LSTM step from the children's cell states and then the gates, into `(c, h)`.

    The gates are in blocks: cell input, input, output, and each child's forget gate.
    """
    if not inputs:
        raise DtypeError("tree_lstm: expected cell states and then the gates, but got nothing")
    return ops.tree_lstm(inputs[:-1], inputs[-1])


def _run_layers(
    name: str, removed: dict[str, Any], n_layers: int, dropout_ratio: float, *rest: Any
) -> Any:
    if removed:
        refuse_keywords(name, removed)
    seed_dropout(dropout_ratio)
    return getattr(ops, name)(n_layers, dropout_ratio, *rest)


def n_step_rnn(
    n_layers: int, dropout_ratio: float, hx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], activation: str = "tanh", **removed: Any,
) -> tuple[Variable, _Steps]:  # fmt: skip
    """Stacked layers of `h = activation(w0 x + b0 + w1 h + b1)`, which return `(hy, ys)`.

    `xs` has an array for each time step, whose batch may shrink but not grow. `hx` is (n_layers,
    batch, units). In training mode the input of each layer but the first goes through dropout.
    """
    return _run_layers("n_step_rnn", removed, n_layers, dropout_ratio, hx, ws, bs, xs, activation)


def n_step_birnn(
    n_layers: int, dropout_ratio: float, hx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], activation: str = "tanh", **removed: Any,
) -> tuple[Variable, _Steps]:  # fmt: skip
    """`n_step_rnn` in both directions. In `hx`, `ws` and `bs`, the odd items run backward."""
    return _run_layers("n_step_birnn", removed, n_layers, dropout_ratio, hx, ws, bs, xs, activation)


def n_step_gru(
    n_layers: int, dropout_ratio: float, hx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], **removed: Any,
) -> tuple[Variable, _Steps]:  # fmt: skip
    """As `n_step_rnn`, for GRU layers.

    A layer has six weights and biases: reset gate, update gate and candidate on x, and then on h.
    """
    return _run_layers("n_step_gru", removed, n_layers, dropout_ratio, hx, ws, bs, xs)


def n_step_bigru(
    n_layers: int, dropout_ratio: float, hx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], **removed: Any,
) -> tuple[Variable, _Steps]:  # fmt: skip
    """`n_step_gru` in both directions, arranged as for `n_step_birnn`."""
    return _run_layers("n_step_bigru", removed, n_layers, dropout_ratio, hx, ws, bs, xs)


def n_step_lstm(
    n_layers: int, dropout_ratio: float, hx: Operand, cx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], **removed: Any,
) -> tuple[Variable, Variable, _Steps]:  # fmt: skip
    """As `n_step_rnn`, for LSTM layers, which return `(hy, cy, ys)`.

    A layer has eight weights and biases: input gate, forget gate, cell input and output gate on x,
    and then on h. That is not the order of `lstm`.
    """
    return _run_layers("n_step_lstm", removed, n_layers, dropout_ratio, hx, cx, ws, bs, xs)


def n_step_bilstm(
    n_layers: int, dropout_ratio: float, hx: Operand, cx: Operand, ws: _Layers, bs: _Layers,
    xs: Sequence[Operand], **removed: Any,
) -> tuple[Variable, Variable, _Steps]:  # fmt: skip
    """`n_step_lstm` in both directions, arranged as for `n_step_birnn`."""
    return _run_layers("n_step_bilstm", removed, n_layers, dropout_ratio, hx, cx, ws, bs, xs)


def scaled_dot_product_attention(
    q: Operand, k: Operand, v: Operand, mask: Operand = None, *, causal: bool = False,
    query_offset: int = 0, scale: float | None = None, dropout: float = 0.0,
) -> Variable:  # fmt: skip
    """`softmax(scale q k^T + mask) v` over the last two axes. The leading axes broadcast.

    A bool mask is true where a query may see a key. With `causal`, query i sees no key after
    `i + query_offset`. One that sees none gives zeros. `scale` defaults to `1 / sqrt(features)`.
    """
    seed_dropout(dropout)
    return ops.scaled_dot_product_attention(q, k, v, mask, causal, query_offset, scale, dropout)


def rotary_embedding(
    x: Operand, positions: Operand = None, *, offset: int = 0, base: float = 10000.0,
    interleaved: bool = False,
) -> Variable:  # fmt: skip
    """Turns pair i of x (..., length, features) by `(position + offset) * base^(-2i / features)`.

    Positions default to 0, 1, 2... A pair is feature i with `i + features / 2`, or with
    `interleaved` 2i with 2i + 1.
    """
    return ops.rotary_embedding(x, positions, offset, base, interleaved)
