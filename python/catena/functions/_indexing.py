"""Functions that pick or place elements. An index out of range raises IndexError."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.configuration import get_dtype
from catena.errors import ShapeError

if TYPE_CHECKING:
    from catena.types import DTypeSpec, Operand
    from catena.variable import Variable

__all__ = [
    "get_item", "one_hot", "permutate", "scatter_add", "scatter_along_axis", "scatter_assign",
    "select_item", "take", "take_along_axis", "where",
]  # fmt: skip


def get_item(x: Operand, slices: Any) -> Variable:
    """`x[slices]`, with NumPy's rules. Gradients of repeated indices add up."""
    return ops.get_item(x, slices)


def select_item(x: Operand, t: Operand) -> Variable:
    """`x[i, t[i]]` for each row i of a matrix."""
    return ops.select_item(x, t)


def take(x: Operand, indices: Operand, axis: int) -> Variable:
    """The slices at these positions along the axis, whose place the axes of `indices` take."""
    return ops.take(x, indices, axis)


def take_along_axis(x: Operand, indices: Operand, axis: int) -> Variable:
    """For each line of x along the axis, the elements that the same line of `indices` names."""
    return ops.take_along_axis(x, indices, axis)


def scatter_along_axis(x: Operand, indices: Operand, axis: int, length: int) -> Variable:
    """Zeros, `length` long on the axis, to which each element of x is added at its index.

    It is the adjoint of `take_along_axis`. With the result of `argsort` it undoes a sort.
    """
    return ops.scatter_along_axis(x, indices, axis, length)


def permutate(x: Operand, indices: Operand, axis: int = 0, inv: bool = False) -> Variable:
    """Slice i of the result is slice `indices[i]` of x, or with `inv` the other way around."""
    return ops.permutate(x, indices, axis, inv)


def scatter_add(a: Operand, slices: Any, b: Operand) -> Variable:
    """A copy of a, with b added to `a[slices]`. Repeated indices add up."""
    if isinstance(slices, tuple) and len(slices) > a.ndim:
        count = sum(item is not None and item is not Ellipsis for item in slices)
        if count > a.ndim:
            raise ShapeError(f"scatter_add: {count} indices are too many for the shape {a.shape}")
    return ops.scatter_add(a, slices, b)


def scatter_assign(a: Operand, slices: Any, b: Operand) -> Variable:
    """A copy of a, with b in the place of `a[slices]`. Of repeated indices the last wins."""
    return ops.scatter_assign(a, slices, b)


def where(condition: Operand, x: Operand, y: Operand) -> Variable:
    """x where the bool condition holds, else y. The other side gets a gradient of exactly 0."""
    return ops.where(condition, x, y)


def one_hot(labels: Operand, classes: int, dtype: DTypeSpec = None) -> Variable:
    """A constant (..., classes) that is 1 at each label and 0 elsewhere."""
    return ops.one_hot(labels, classes, get_dtype(dtype))
