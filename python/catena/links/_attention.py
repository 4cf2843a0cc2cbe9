"""Attention and the Transformer's block."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from catena import functions as F
from catena.errors import ArgumentError, ShapeError
from catena.link import Chain
from catena.links._dense import Linear
from catena.links._normalization import LayerNormalization

if TYPE_CHECKING:
    from catena.types import InitializerSpec, Operand
    from catena.variable import Variable


def _require_sequence(link: Chain, role: str, x: Operand, size: int) -> None:
    if x.ndim < 2 or x.shape[-1] != size:
        name = type(link).__name__
        raise ShapeError(f"{name}: {role} must be (..., length, {size}), not {x.shape}")


class MultiHeadAttention(Chain):
    """Attention with several heads between the layers `qkv` and `proj`, laid out as in PyTorch.

    `dropout` is the share of the attention weights that training drops. With `rotary`, which is
    True or keywords for `functions.rotary_embedding`, queries and keys get rotary positions.
    """

    def __init__(
        self,
        size: int,
        heads: int,
        *,
        dropout: float = 0,
        rotary: bool | Mapping[str, Any] = False,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        if heads < 1 or size % heads:
            raise ShapeError(f"MultiHeadAttention: {size} does not divide into {heads} heads")
        if not 0 <= dropout < 1:
            raise ArgumentError(f"MultiHeadAttention: dropout must be in [0, 1), not {dropout}")
        self.size, self.heads, self.dropout = size, heads, dropout
        self.rotary = dict(rotary) if isinstance(rotary, Mapping) else {} if rotary else None
        with self.init_scope():
            self.qkv = Linear(size, 3 * size, nobias, initialW, initial_bias)
            self.proj = Linear(size, size, nobias, initialW, initial_bias)

    def _part_of_qkv(self, x: Operand, outputs: slice) -> Variable:
        bias = self.qkv.b
        return F.linear(x, self.qkv.W[outputs], None if bias is None else bias[outputs], x.ndim - 1)

    def _by_head(self, x: Variable) -> Variable:
        return F.swapaxes(x.reshape(*x.shape[:-1], self.heads, self.size // self.heads), -2, -3)

    def forward(
        self,
        x: Operand,
        memory: Operand | None = None,
        *,
        mask: Operand | None = None,
        causal: bool = False,
    ) -> Variable:
        """x and the result are (..., length, size). Keys and values come from `memory`, or from x.

        `mask` and `causal` are as for `functions.scaled_dot_product_attention`, and the mask
        broadcasts to (..., heads, length, keys).
        """
        size = self.size
        _require_sequence(self, "x", x, size)
        if memory is None:
            parts = F.split_axis(self.qkv(x, x.ndim - 1), 3, -1)
        else:
            _require_sequence(self, "memory", memory, size)
            remembered = F.split_axis(self._part_of_qkv(memory, slice(size, None)), 2, -1)
            parts = self._part_of_qkv(x, slice(size)), *remembered
        q, k, v = map(self._by_head, parts)
        if self.rotary is not None:
            q, k = F.rotary_embedding(q, **self.rotary), F.rotary_embedding(k, **self.rotary)
        y = F.scaled_dot_product_attention(q, k, v, mask=mask, causal=causal, dropout=self.dropout)
        y = F.swapaxes(y, -2, -3)
        return self.proj(y.reshape(*y.shape[:-2], size), y.ndim - 2)


class TransformerBlock(Chain):
    """Self-attention and a feed-forward part, each with a residual sum and a layer normalisation.

    `hidden_size` is `4 * size` by default. `norm_first` normalises each part's input, as GPT does,
    rather than the sum. `dropout` is for the attention weights, the hidden layer and each part's
    output. The other options are those of `MultiHeadAttention`.
    """

    def __init__(
        self,
        size: int,
        heads: int,
        *,
        hidden_size: int | None = None,
        activation: Callable[[Variable], Variable] = F.gelu,
        norm_first: bool = True,
        eps: float = 1e-5,
        dropout: float = 0,
        rotary: bool | Mapping[str, Any] = False,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.activation, self.norm_first, self.dropout = activation, norm_first, dropout
        hidden = 4 * size if hidden_size is None else hidden_size
        linear = {"nobias": nobias, "initialW": initialW, "initial_bias": initial_bias}
        with self.init_scope():
            self.norm1, self.norm2 = LayerNormalization(size, eps), LayerNormalization(size, eps)
            self.attention = MultiHeadAttention(
                size, heads, dropout=dropout, rotary=rotary, **linear
            )
            self.up, self.down = Linear(size, hidden, **linear), Linear(hidden, size, **linear)

    def _dropped(self, x: Variable) -> Variable:
        return F.dropout(x, self.dropout) if self.dropout else x

    def _feed_forward(self, x: Variable) -> Variable:
        hidden = self._dropped(self.activation(self.up(x, x.ndim - 1)))
        return self._dropped(self.down(hidden, x.ndim - 1))

    def forward(self, x: Operand, *, mask: Operand | None = None, causal: bool = False) -> Variable:
        """x and the result are (..., length, size). The options are those of its attention."""
        _require_sequence(self, "x", x, self.attention.size)
        seen = self.norm1(x) if self.norm_first else x
        h = self._dropped(self.attention(seen, mask=mask, causal=causal)) + x
        if self.norm_first:
            return h + self._feed_forward(self.norm2(h))
        h = self.norm1(h)
        return self.norm2(h + self._feed_forward(h))
