"""Sums, extremes and statistics over axes, running totals and sorting."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops
from catena.errors import DtypeError

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

    # None stands for all.
    AxesSpec = int | tuple[int, ...] | None

__all__ = [
    "argmax", "argmin", "argsort", "average", "batch_l2_norm_squared", "cumprod", "cumsum",
    "logsumexp", "max", "mean", "min", "prod", "sort", "standard_deviation", "sum", "top_k",
    "variance",
]  # fmt: skip


def sum(x: Operand, axis: AxesSpec = None, keepdims: bool = False) -> Variable:
    """The sum over the given axes, by default over all."""
    return ops.sum(x, _no_list(axis), keepdims)


def average(
    x: Operand, axis: AxesSpec = None, weights: Operand | None = None, keepdims: bool = False
) -> Variable:
    """The mean over the given axes. `weights` has x's shape, or is 1-D along the one axis."""
    if weights is None:
        return ops.mean(x, _no_list(axis), keepdims)
    return ops.average(x, _no_list(axis), weights, keepdims)


mean = average


def variance(
    x: Operand, axis: AxesSpec = None, ddof: float = 0, keepdims: bool = False
) -> Variable:
    """The sum of the squared distances from the mean, divided by the count less `ddof`."""
    return ops.variance(x, _no_list(axis), ddof, keepdims)


def standard_deviation(
    x: Operand, axis: AxesSpec = None, ddof: float = 0, keepdims: bool = False
) -> Variable:
    """The root of `variance`. Where it is 0, so is its gradient."""
    return ops.standard_deviation(x, _no_list(axis), ddof, keepdims)


def prod(x: Operand, axis: AxesSpec = None, keepdims: bool = False) -> Variable:
    """The product over the given axes. Gradients of every order are right with zeros in x."""
    return ops.prod(x, _no_list(axis), keepdims)


def max(x: Operand, axis: AxesSpec = None, keepdims: bool = False) -> Variable:
    """The largest over the given axes. Each tied element gets the whole gradient, and NaN wins."""
    return ops.max(x, _no_list(axis), keepdims)


def min(x: Operand, axis: AxesSpec = None, keepdims: bool = False) -> Variable:
    """The smallest over the given axes. Each tied element gets the whole gradient, and NaN wins."""
    return ops.min(x, _no_list(axis), keepdims)


def argmax(x: Operand, axis: int | None = None) -> Variable:
    """The position of the first largest element, as int32, or int64 where that is too small."""
    return ops.argmax(x, axis)


def argmin(x: Operand, axis: int | None = None) -> Variable:
    """The position of the first smallest element, as int32, or int64 where that is too small."""
    return ops.argmin(x, axis)


def logsumexp(x: Operand, axis: AxesSpec = None, keepdims: bool = False) -> Variable:
    """`log(sum(exp(x)))` over the given axes, without overflow."""
    return ops.logsumexp(x, _no_list(axis), keepdims)


def batch_l2_norm_squared(x: Operand) -> Variable:
    """The sum of the squares of each example: (batch, ...) gives (batch,)."""
    return ops.batch_l2_norm_squared(x)


def cumsum(
    x: Operand, axis: int | None = None, *, exclusive: bool = False, reverse: bool = False
) -> Variable:
    """Running sums along the axis, or over the flattened x.

    With `exclusive` each leaves out its own element. With `reverse` they start from the end.
    """
    return ops.cumsum(x, axis, exclusive, reverse)


def cumprod(
    x: Operand, axis: int | None = None, *, exclusive: bool = False, reverse: bool = False
) -> Variable:
    """Running products, like `cumsum`. Gradients of every order are right with zeros in x."""
    return ops.cumprod(x, axis, exclusive, reverse)


def sort(x: Operand, axis: int = -1, *, descending: bool = False) -> Variable:
    """A stable sort along the axis, in which NaN is the largest value."""
    return ops.sort(x, axis, descending)


def argsort(x: Operand, axis: int = -1, *, descending: bool = False) -> Variable:
    """The positions from which `sort` takes its elements."""
    return ops.argsort(x, axis, descending)


def top_k(x: Operand, k: int, axis: int = -1, *, largest: bool = True) -> tuple[Variable, Variable]:
    """The k largest elements along the axis, from the largest down, and their positions.

    Without `largest`, the k smallest from the smallest up. Of equal ones the first comes first.
    """
    return ops.top_k(x, k, axis, largest)


def _no_list(axis: AxesSpec) -> AxesSpec:
    if isinstance(axis, list):
        raise DtypeError(f"axis must be None, an integer or a tuple, as in NumPy, but is {axis}")
    return axis
