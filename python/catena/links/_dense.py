"""Fully connected layers and embeddings."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

from catena import backend, initializers
from catena import functions as F
from catena.errors import ShapeError
from catena.initializer import Initializer
from catena.link import Chain, Link
from catena.links._weights import (
    UsageError,
    new_bias,
    new_weight,
    require_axes,
    require_bias_for,
    resolve,
    values_of,
)

if TYPE_CHECKING:
    from catena.types import InitializerSpec, NdArray, Operand, Shape
    from catena.variable import Parameter, Variable


class Linear(Link):
    """`x @ W.T + b`, with `W` of shape (out_size, in_size).

    `Linear(n)` and `Linear(None, n)` have n outputs, and take `in_size` from the first input.
    """

    def __init__(
        self,
        in_size: int | None,
        out_size: int | None = None,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        if out_size is None:
            in_size, out_size = None, in_size
        if out_size is None:
            raise TypeError("Linear needs out_size")
        self.in_size, self.out_size = in_size, out_size
        with self.init_scope():
            self.W = new_weight(initialW, None if in_size is None else (out_size, in_size))
            self.b = new_bias(initial_bias, out_size, nobias)

    @classmethod
    def from_params(cls, W: Operand, b: Operand | None = None, nobias: bool = False) -> Self:
        """A layer that starts from copies of these values."""
        require_bias_for(W, b)
        return cls(W.shape[1], W.shape[0], nobias, values_of(W), values_of(b))

    @property
    def printable_specs(self) -> Iterator[tuple[str, Any]]:
        """What `str` shows of it."""
        yield "in_size", self.in_size
        yield "out_size", self.out_size
        yield "nobias", self.b is None

    # Subclasses in Chainer programs call it by this name, here and in the convolutions.
    def _initialize_params(self, in_size: int) -> None:
        self.W.initialize((self.out_size, in_size))

    def forward(self, x: Operand, n_batch_axes: int = 1) -> Variable:
        """The axes after the first `n_batch_axes` count as one."""
        if not self.W._has_array:
            require_axes(self, x, n_batch_axes + 1)
            self._initialize_params(math.prod(x.shape[n_batch_axes:]))
        return F.linear(x, self.W, self.b, n_batch_axes)


class EmbedID(Link):
    """A vector of `out_size` for each of `in_size` ids. `ignore_label` gives zeros."""

    ignore_label: int | None = None

    def __init__(
        self,
        in_size: int,
        out_size: int,
        initialW: InitializerSpec = None,
        ignore_label: int | None = None,
    ) -> None:
        super().__init__()
        self.ignore_label = ignore_label
        with self.init_scope():
            self.W = new_weight(resolve(initialW, initializers.Normal(1.0)), (in_size, out_size))

    @classmethod
    def from_params(cls, W: Operand, ignore_label: int | None = None) -> Self:
        """A layer that starts from a copy of these values."""
        return cls(W.shape[0], W.shape[1], values_of(W), ignore_label)

    def forward(self, x: Operand) -> Variable:
        """The rows of `W` for an array of ids."""
        return F.embed_id(x, self.W, self.ignore_label)


class Bilinear(Link):
    """`functions.bilinear` with its parameters `W`, `V1`, `V2` and `b`.

    `initial_bias` is a tuple for the last three, which `nobias` leaves out.
    """

    def __init__(
        self,
        left_size: int,
        right_size: int,
        out_size: int,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: tuple[InitializerSpec, InitializerSpec, InitializerSpec] | None = None,
    ) -> None:
        super().__init__()
        self.in_sizes, self.nobias = (left_size, right_size), nobias
        with self.init_scope():
            self.W = _exact_weight("W", initialW, (left_size, right_size, out_size))
            if nobias:
                return
            specs = (None, None, None) if initial_bias is None else initial_bias
            if not isinstance(specs, tuple) or len(specs) != 3:
                raise ValueError("Bilinear: initial_bias must be a tuple for V1, V2 and b")
            self.V1 = _exact_weight("V1", specs[0], (left_size, out_size))
            self.V2 = _exact_weight("V2", specs[1], (right_size, out_size))
            self.b = _exact_weight("b", 0 if specs[2] is None else specs[2], (out_size,))

    def forward(self, e1: Operand, e2: Operand) -> Variable:
        """The axes of each input after the first count as one."""
        if self.nobias:
            return F.bilinear(e1, e2, self.W)
        return F.bilinear(e1, e2, self.W, self.V1, self.V2, self.b)

    def zero_grads(self) -> None:
        """The older spelling of `zerograds`."""
        self.zerograds()


def _exact_weight(name: str, spec: InitializerSpec, shape: Shape) -> Parameter:
    if backend.is_array(spec) and spec.shape != shape:
        raise UsageError(f"Bilinear: {name} has shape {shape}, but its values have {spec.shape}")
    return new_weight(spec, shape)


class Highway(Chain):
    """`t * activate(plain(x)) + (1 - t) * x`, where `t` is `sigmoid(transform(x))`."""

    def __init__(
        self,
        in_out_size: int,
        nobias: bool = False,
        activate: Callable[[Variable], Variable] = F.relu,
        init_Wh: InitializerSpec = None,
        init_Wt: InitializerSpec = None,
        init_bh: InitializerSpec = None,
        init_bt: InitializerSpec = -1,
    ) -> None:
        super().__init__()
        self.activate = activate
        with self.init_scope():
            self.plain = Linear(in_out_size, in_out_size, nobias, init_Wh, init_bh)
            self.transform = Linear(in_out_size, in_out_size, nobias, init_Wt, init_bt)

    def forward(self, x: Operand) -> Variable:
        """x and the result are (batch, in_out_size)."""
        changed = self.activate(self.plain(x))
        return F.linear_interpolate(F.sigmoid(self.transform(x)), changed, x)


class _ByPool:
    """Lets an initializer see the first axis as two, (outputs, pool_size)."""

    def __init__(self, name: str, spec: InitializerSpec, pool_size: int, ndim: int) -> None:
        if backend.is_array(spec) and spec.ndim != ndim:
            raise ShapeError(f"Maxout: {name} must have {ndim} axes, but has shape {spec.shape}")
        self._fill, self._pool_size = resolve(spec), pool_size

    def __call__(self, array: NdArray) -> None:
        self._fill(array.reshape(len(array) // self._pool_size, self._pool_size, *array.shape[1:]))


class Maxout(Chain):
    """For each output, the largest of `pool_size` linear functions.

    `initialW` is for the shape (out_size, pool_size, in_size), and `initial_bias` for
    (out_size, pool_size). An `initial_bias` of None leaves the bias out.
    """

    def __init__(
        self,
        in_size: int | None,
        out_size: int,
        pool_size: int,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = 0,
    ) -> None:
        super().__init__()
        self.out_size, self.pool_size = out_size, pool_size

        def by_pool(name: str, spec: InitializerSpec, ndim: int) -> InitializerSpec:
            if spec is None or isinstance(spec, Initializer):
                return spec
            return _ByPool(name, spec, pool_size, ndim)

        weights, bias = by_pool("initialW", initialW, 3), by_pool("initial_bias", initial_bias, 2)
        with self.init_scope():
            self.linear = Linear(in_size, out_size * pool_size, bias is None, weights, bias)

    def forward(self, x: Operand) -> Variable:
        """The result is (batch, out_size)."""
        return F.maxout(self.linear(x), self.pool_size)


class SimplifiedDropconnect(Link):
    """A linear layer that drops the share `ratio` of its weights in training."""

    def __init__(
        self,
        in_size: int | None,
        out_size: int,
        ratio: float = 0.5,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.out_size, self.ratio = out_size, ratio
        with self.init_scope():
            self.W = new_weight(initialW, None if in_size is None else (out_size, in_size))
            self.b = new_bias(initial_bias, out_size, nobias)

    def forward(
        self,
        x: Operand,
        train: bool = True,
        mask: Operand | None = None,
        use_batchwise_mask: bool = True,
    ) -> Variable:
        """`train` decides whether weights are dropped, not `config.train`."""
        if not self.W._has_array:
            require_axes(self, x, 2)
            self.W.initialize((self.out_size, math.prod(x.shape[1:])))
        return F.simplified_dropconnect(
            x, self.W, self.b, self.ratio, train, mask, use_batchwise_mask
        )
