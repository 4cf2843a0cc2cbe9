"""Functions that reshape, join, cut and repeat. They give views where NumPy does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena._core import ops
from catena.configuration import config
from catena.errors import DtypeError, ShapeError
from catena.variable import as_variable

if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from catena.types import DeviceSpec, DTypeSpec, Operand, ShapeSpec
    from catena.variable import Variable

__all__ = [
    "as_strided", "broadcast", "broadcast_to", "cast", "concat", "copy", "depth2space", "dstack",
    "expand_dims", "flatten", "flip", "fliplr", "flipud", "hstack", "moveaxis", "repeat", "reshape",
    "roll", "rollaxis", "separate", "space2depth", "split_axis", "squeeze", "stack", "sum_to",
    "swapaxes", "tile", "transpose", "transpose_sequence", "vstack",
]  # fmt: skip


def reshape(x: Operand, shape: ShapeSpec) -> Variable:
    """The same elements in another shape, of which one length may be -1."""
    return as_variable(x) if _has_shape(x, shape) else ops.reshape(x, shape)


def flatten(x: Operand) -> Variable:
    """The elements in row-major order, as one axis."""
    return ops.flatten(x)


def expand_dims(x: Operand, axis: int) -> Variable:
    """Adds an axis of length 1."""
    return ops.expand_dims(x, axis)


def squeeze(x: Operand, axis: int | Sequence[int] | None = None) -> Variable:
    """Removes the given axes, which must have length 1, or by default all of length 1."""
    return ops.squeeze(x, axis)


def transpose(x: Operand, axes: Sequence[int] | None = None) -> Variable:
    """Puts the axes in the given order, or reverses them."""
    return ops.transpose(x, axes)


def swapaxes(x: Operand, axis1: int, axis2: int) -> Variable:
    """Exchanges two axes."""
    return ops.swapaxes(x, axis1, axis2)


def moveaxis(x: Operand, source: int | Sequence[int], destination: int | Sequence[int]) -> Variable:
    """Moves each source axis to its destination. The others keep their order."""
    return ops.moveaxis(x, source, destination)


def rollaxis(x: Operand, axis: int, start: int = 0) -> Variable:
    """Moves the axis to just before the one at `start`, which may be `x.ndim`."""
    return ops.rollaxis(x, axis, start)


def flip(x: Operand, axis: int | Sequence[int] | None) -> Variable:
    """Reverses the order of the elements along the given axes, or along all for None."""
    return ops.flip(x, axis)


def fliplr(a: Operand) -> Variable:
    """`flip` along axis 1."""
    return ops.fliplr(a)


def flipud(a: Operand) -> Variable:
    """`flip` along axis 0."""
    return ops.flipud(a)


def roll(x: Operand, shift: int, axis: int | None = None) -> Variable:
    """Moves the elements along the axis and around its end, or without one in row-major order."""
    return ops.roll(x, shift, axis)


def as_strided(
    x: Operand, shape: ShapeSpec, strides: Sequence[int], storage_offset: int | None = None
) -> Variable:
    """A view inside x, whose strides and offset count x's elements in row-major order."""
    return ops.as_strided(x, shape, strides, storage_offset or 0)


def depth2space(X: Operand, r: int) -> Variable:
    """(batch, r * r * channels, height, width) to (batch, channels, r * height, r * width)."""
    return ops.depth2space(X, r)


def space2depth(X: Operand, r: int) -> Variable:
    """The inverse of `depth2space`."""
    return ops.space2depth(X, r)


def broadcast(*args: Operand) -> Any:
    """The inputs, broadcast against each other: one variable for one input, else a tuple."""
    if not args:
        raise ShapeError("broadcast: needs at least one variable")
    outputs = ops.broadcast(args)
    return outputs[0] if len(outputs) == 1 else outputs


def broadcast_to(x: Operand, shape: ShapeSpec) -> Variable:
    """Repeats x to fill a shape, without a copy."""
    return as_variable(x) if _has_shape(x, shape) else ops.broadcast_to(x, shape)


def sum_to(x: Operand, shape: ShapeSpec) -> Variable:
    """Sums x down to a shape that broadcasts to its own."""
    return as_variable(x) if _has_shape(x, shape) else ops.sum_to(x, shape)


def tile(x: Operand, reps: ShapeSpec) -> Variable:
    """Repeats the whole of x along each axis, as `numpy.tile` does."""
    return ops.tile(x, reps)


def repeat(x: Operand, repeats: int | Sequence[int], axis: int | None = None) -> Variable:
    """Repeats each slice along the axis, or each element of the flattened x.

    `repeats` is one count for all, or a count for each.
    """
    if isinstance(axis, bool):
        raise DtypeError(f"repeat: axis must be an integer or None, not {axis}")
    return ops.repeat(x, (repeats,) if _is_one_number(repeats) else repeats, axis)


def concat(xs: Iterable[Operand], axis: int = 1) -> Variable:
    """Joins along an existing axis, by default axis 1."""
    return ops.concat(xs, axis)


def stack(xs: Iterable[Operand], axis: int = 0) -> Variable:
    """Joins along a new axis."""
    return ops.stack(xs, axis)


def hstack(xs: Iterable[Operand]) -> Variable:
    """Joins along axis 1, or along the only axis."""
    return ops.hstack(xs)


def vstack(xs: Iterable[Operand]) -> Variable:
    """Joins along axis 0. A vector counts as a row."""
    return ops.vstack(xs)


def dstack(xs: Iterable[Operand]) -> Variable:
    """Joins along axis 2. A vector counts as (1, n, 1), and a matrix as (m, n, 1)."""
    return ops.dstack(xs)


def split_axis(
    x: Operand, indices_or_sections: int | Sequence[int], axis: int, force_tuple: bool = True
) -> Any:
    """Cuts into a number of equal parts, or before each of the positions, and returns a tuple.

    Without `force_tuple`, a single part comes back bare.
    """
    split = ops.split_evenly if _is_one_number(indices_or_sections) else ops.split_axis
    parts = split(x, indices_or_sections, axis)
    return parts if force_tuple or len(parts) != 1 else parts[0]


def separate(x: Operand, axis: int = 0) -> tuple[Variable, ...]:
    """The slices along the axis, without that axis. It is the inverse of `stack`."""
    return ops.separate(x, axis)


def transpose_sequence(xs: Sequence[Operand]) -> tuple[Variable, ...]:
    """Result t stacks item t of each sequence that has one. Longer sequences must come first."""
    return ops.transpose_sequence(xs) if len(xs) else ()


def cast(x: Operand, typ: DTypeSpec) -> Variable:
    """x in another dtype. Gradients pass between float dtypes only."""
    x = as_variable(x)
    y = ops.cast(x, typ)
    if y.dtype != x.dtype:
        return y
    # A node of its own keeps the result's gradient apart from that of x.
    return ops.identity((x,))[0] if config.enable_backprop else x


def copy(x: Operand, dst: DeviceSpec) -> Variable:
    """x on a device, with no copy if it is there already. The gradient comes back to x's device."""
    return ops.copy(x, backend.get_device(dst)._index)


def _is_one_number(value: object) -> bool:
    return isinstance(value, (int, numpy.integer)) or getattr(value, "ndim", None) == 0


def _has_shape(x: Operand, shape: ShapeSpec) -> bool:
    return type(shape) is tuple and getattr(x, "shape", None) == shape
