"""Random matrices that are as well conditioned as a test needs."""

from collections.abc import Sequence
from typing import Any

import numpy

from catena.types import DTypeSpec, NdArray


def generate_matrix(
    shape: Sequence[int], dtype: DTypeSpec = float, *, singular_values: Any
) -> NdArray:
    """Random matrices, on the last two axes, with these singular values, which are broadcast."""
    dtype, values = numpy.dtype(dtype), numpy.asarray(singular_values)
    if len(shape) < 2:
        raise ValueError(f"a matrix needs two axes, but the shape is {shape}")
    if dtype.kind not in "fc":
        raise TypeError(f"dtype must be of floats or complex numbers, not {dtype}")
    if values.dtype.kind not in "iuf":
        raise TypeError(f"singular_values must be real, not {values.dtype}")
    if (values < 0).any():
        raise ValueError("singular_values must not be negative")
    *batch, rows, columns = shape
    rank = min(rows, columns)
    values = numpy.broadcast_to(values, (*batch, rank))

    def orthonormal(length: int) -> NdArray:
        real, imaginary = numpy.random.normal(size=(2, *batch, length, rank))
        q, r = numpy.linalg.qr(real + 1j * imaginary if dtype.kind == "c" else real)
        # QR fixes the signs, which would favour some matrices.
        return q * numpy.sign(r.diagonal(0, -2, -1).real)[..., None, :]

    left, right = orthonormal(rows), orthonormal(columns)
    return ((left * values[..., None, :]) @ right.swapaxes(-1, -2)).astype(dtype)
