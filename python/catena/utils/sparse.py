"""Sparse matrices, for `functions.sparse_matmul`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy

from catena import backend
from catena._core import ops
from catena.variable import Variable, as_array

if TYPE_CHECKING:
    from catena.types import NdArray, Operand, Shape

__all__ = ["CooMatrix", "get_order", "to_coo"]


class CooMatrix:
    """A sparse matrix of this shape as a list of entries, or a batch of such lists.

    Entries at one place add up, and one at row and column -1 is padding. The attribute `data` is a
    variable: the one that is given, or one over the array.
    """

    def __init__(
        self, data: Operand, row: NdArray, col: NdArray, shape: Shape, order: str | None = None,
        requires_grad: bool = False,
    ) -> None:  # fmt: skip
        if data.ndim not in (1, 2) or not data.shape == row.shape == col.shape:
            shapes = f"{data.shape}, {row.shape} and {col.shape}"
            raise ValueError(f"data, row and col need one shape of 1 or 2 axes, but have {shapes}")
        if len(shape) != 2 or min(shape) < 1:
            raise ValueError(f"shape must be two positive lengths, not {shape}")
        if order not in (None, "C", "F", "other"):
            raise ValueError(f"unknown order {order!r}: choose from 'C', 'F' and 'other'")
        is_variable = isinstance(data, Variable)
        self.data = data if is_variable else Variable(data, requires_grad=requires_grad)
        self.row, self.col, self.shape = row, col, shape
        self.order = order or get_order(row, col)

    def to_dense(self) -> NdArray:
        """The matrix, or the batch of them, as an array with its zeros."""
        device = self.data.device
        with device.create_context():
            row, col = device.send((self.row, self.col))
            present = device.xp.nonzero(row != -1)
            dense = device.xp.zeros((*row.shape[:-1], *self.shape), self.data.dtype)
            places = (*present[:-1], row[present], col[present])
            return ops.scatter_add(dense, places, self.data.array[present]).array


def to_coo(x: Operand, ldnz: int | None = None, requires_grad: bool = False) -> CooMatrix:
    """The elements of a matrix, or of a batch, that are not zero, padded to `ldnz` at least."""
    if x.ndim not in (2, 3):
        raise ValueError(f"to_coo: x must have 2 or 3 axes, but has the shape {x.shape}")
    matrices = backend.CPU.send(as_array(x))
    if x.ndim == 2:
        matrices = matrices[None]
    found = numpy.nonzero(matrices)
    counts = numpy.bincount(found[0], minlength=len(matrices))
    is_entry = numpy.arange(counts.max(initial=ldnz or 0)) < counts[:, None]

    def padded(values: NdArray, fill: int) -> NdArray:
        lists = numpy.full(is_entry.shape, fill, values.dtype)
        lists[is_entry] = values
        return backend.get_device_from_array(x).send(lists[0] if x.ndim == 2 else lists)

    index_dtype = numpy.int32 if max(x.shape) <= 2**31 else numpy.int64
    row, col = (padded(index.astype(index_dtype), -1) for index in found[1:])
    return CooMatrix(padded(matrices[found], 0), row, col, x.shape[-2:], "C", requires_grad)


def get_order(row: NdArray, col: NdArray) -> str:
    """Whether entries are sorted by row and then column ("C"), the reverse ("F"), or "other"."""
    if row.shape != col.shape or row.ndim not in (1, 2):
        shapes = f"{row.shape} and {col.shape}"
        raise ValueError(f"row and col need one shape of 1 or 2 axes, but have {shapes}")
    row, col = numpy.atleast_2d(*backend.CPU.send((row, col)))
    present = row >= 0
    if (present != (col >= 0)).any():
        raise ValueError("an entry's row and col must both be padding, or neither")
    matrix, row, col = numpy.nonzero(present)[0], row[present], col[present]
    # A stable sort moves nothing in a list that is in order.
    for order, keys in (("C", (col, row, matrix)), ("F", (row, col, matrix))):
        if (numpy.lexsort(keys) == numpy.arange(len(row))).all():
            return order
    return "other"
