"""Layers whose parameters act on each element."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena import functions as F
from catena import variable
from catena.errors import ArgumentError
from catena.link import Chain, Link
from catena.links._weights import UsageError, new_weight

if TYPE_CHECKING:
    from catena.types import InitializerSpec, NdArray, Operand, ShapeSpec
    from catena.variable import Variable


class PReLU(Link):
    """A leaky ReLU that learns its slopes `W`, for the axes of x from the second on."""

    def __init__(self, shape: ShapeSpec = (), init: InitializerSpec = 0.25) -> None:
        super().__init__()
        with self.init_scope():
            self.W = new_weight(init, shape)

    def forward(self, x: Operand) -> Variable:
        """`functions.prelu`."""
        return F.prelu(x, self.W)


class Swish(Link):
    """`x * sigmoid(beta * x)`. A `beta_shape` of None is the shape of the first example."""

    def __init__(self, beta_shape: ShapeSpec | None, beta_init: InitializerSpec = 1.0) -> None:
        super().__init__()
        with self.init_scope():
            self.beta = new_weight(beta_init, beta_shape)

    def forward(self, x: Operand) -> Variable:
        """`functions.swish`."""
        if not self.beta._has_array:
            self.beta.initialize(x.shape[1:])
        return F.swish(x, self.beta)


def _operands(link: Link, name: str, given: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """x, and the link's parameter of this name or else the second input."""
    own = getattr(link, name, None)
    operands = given if own is None else (*given, own)
    if len(operands) != 2:
        wanted = f"has no {name}, so pass x and {name}" if own is None else "takes only x"
        raise UsageError(f"{type(link).__name__}: it {wanted}, but got {len(given)} input(s)")
    return operands


class Bias(Link):
    """Adds `b`, lined up with x from `axis` on. Without a `shape`, b is the second input."""

    def __init__(self, axis: int = 1, shape: ShapeSpec | None = None) -> None:
        super().__init__()
        self.axis = axis
        if shape is not None:
            with self.init_scope():
                self.b = new_weight(0, shape)

    def forward(self, *xs: Operand) -> Variable:
        """`functions.bias`."""
        x, b = _operands(self, "b", xs)
        return F.bias(x, b, self.axis)


class Scale(Chain):
    """Multiplies by `W`, lined up with x from `axis` on. Without `W_shape`, W is the second input.

    With `bias_term` a `Bias` follows, of `W_shape` or else of `bias_shape`.
    """

    def __init__(
        self,
        axis: int = 1,
        W_shape: ShapeSpec | None = None,
        bias_term: bool = False,
        bias_shape: ShapeSpec | None = None,
    ) -> None:
        super().__init__()
        if bias_term and W_shape is None and bias_shape is None:
            raise ArgumentError("Scale: bias_term needs W_shape or bias_shape")
        self.axis = axis
        with self.init_scope():
            if W_shape is not None:
                self.W = new_weight(1, W_shape)
            if bias_term:
                self.bias = Bias(axis, bias_shape if W_shape is None else W_shape)

    def forward(self, *xs: Operand) -> Variable:
        """`functions.scale`, and then the bias."""
        x, factor = _operands(self, "W", xs)
        y = F.scale(x, factor, self.axis)
        return self.bias(y) if hasattr(self, "bias") else y


class Parameter(Link):
    """Holds an array, which it shares, as the parameter `W`."""

    def __init__(self, array: NdArray) -> None:
        super().__init__()
        with self.init_scope():
            self.W = variable.Parameter(array)
        self.to_device(self.W.device)

    def forward(self, volatile: str = "off") -> Variable:
        """A variable with the values of `W`. `volatile` has no effect."""
        return F.identity(self.W)
