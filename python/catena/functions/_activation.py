"""Activation functions. `rrelu`, which is random, is with the noise."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "clipped_relu", "crelu", "elu", "gelu", "glu", "hard_sigmoid", "leaky_relu", "log_sigmoid",
    "log_softmax", "maxout", "mish", "prelu", "relu", "relu6", "selu", "sigmoid", "silu", "softmax",
    "softplus", "swish", "tanh",
]  # fmt: skip


def relu(x: Operand) -> Variable:
    """`max(x, 0)`. The slope at 0 is 0, and NaN stays NaN."""
    return ops.relu(x)


def leaky_relu(x: Operand, slope: float = 0.2) -> Variable:
    """x above 0, else `slope * x`."""
    return ops.leaky_relu(x, slope)


def clipped_relu(x: Operand, z: float = 20.0) -> Variable:
    """x limited to [0, z]. The slope at both corners is 0."""
    return ops.clipped_relu(x, z)


def relu6(x: Operand) -> Variable:
    """x limited to [0, 6]. The slope at both corners is 0."""
    return ops.relu6(x)


def crelu(x: Operand, axis: int = 1) -> Variable:
    """`relu(x)` and `relu(-x)`, joined along the axis, which becomes twice as long."""
    return ops.crelu(x, axis)


def prelu(x: Operand, W: Operand) -> Variable:
    """`W * x` under 0, else x. W's axes meet those of x from axis 1 on."""
    return ops.prelu(x, W)


def elu(x: Operand, alpha: float = 1.0) -> Variable:
    """x above 0, else `alpha * (exp(x) - 1)`."""
    return ops.elu(x, alpha)


def selu(
    x: Operand, alpha: float = 1.6732632423543772, scale: float = 1.0507009873554805
) -> Variable:
    """`scale * elu(x, alpha)`. The defaults keep mean 0 and variance 1 from layer to layer."""
    return ops.selu(x, alpha, scale)


def gelu(x: Operand, approximate: bool = False) -> Variable:
    """`x * ndtr(x)`, or with `approximate` the formula with `tanh` that GPT-2 uses."""
    return ops.gelu(x, approximate)


def sigmoid(x: Operand) -> Variable:
    """`1 / (1 + exp(-x))`."""
    return ops.sigmoid(x)


def log_sigmoid(x: Operand) -> Variable:
    """`log(sigmoid(x))`, accurate in both tails."""
    return ops.log_sigmoid(x)


def hard_sigmoid(x: Operand) -> Variable:
    """`0.2 * x + 0.5`, limited to [0, 1]."""
    return ops.hard_sigmoid(x)


def tanh(x: Operand) -> Variable:
    """The hyperbolic tangent."""
    return ops.tanh(x)


def softplus(x: Operand, beta: float = 1.0) -> Variable:
    """`log(1 + exp(beta * x)) / beta`."""
    return ops.softplus(x, beta)


def silu(x: Operand) -> Variable:
    """`x * sigmoid(x)`."""
    return ops.silu(x)


def swish(x: Operand, beta: Operand) -> Variable:
    """`x * sigmoid(beta * x)`. beta's axes meet those of x from axis 1 on."""
    return ops.swish(x, beta)


def mish(x: Operand) -> Variable:
    """`x * tanh(softplus(x))`."""
    return ops.mish(x)


def glu(x: Operand, axis: int = -1) -> Variable:
    """`a * sigmoid(b)`, of the first and the second half of the axis."""
    return ops.glu(x, axis)


def maxout(x: Operand, pool_size: int, axis: int = 1) -> Variable:
    """The largest of each `pool_size` neighbours along the axis. On a tie the first counts."""
    return ops.maxout(x, pool_size, axis)


def softmax(x: Operand, axis: int = 1) -> Variable:
    """`exp(x)`, scaled to add up to 1 along the axis. An element of -inf gets 0."""
    return ops.softmax(x, axis)


def log_softmax(x: Operand, axis: int = 1) -> Variable:
    """`log(softmax(x))`, without overflow or underflow."""
    return ops.log_softmax(x, axis)
