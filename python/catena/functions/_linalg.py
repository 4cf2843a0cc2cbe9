"""Products, linear algebra and Fourier transforms. Axes before the last two are a batch."""

from __future__ import annotations

import string
import warnings
from typing import TYPE_CHECKING, Any

import numpy

from catena._core import ops
from catena.errors import ArgumentError, DtypeError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "batch_det", "batch_inv", "batch_matmul", "cholesky", "det", "diag_embed", "diagonal", "eigh",
    "einsum", "fft", "ifft", "inv", "matmul", "slogdet", "solve", "solve_triangular", "tensordot",
    "tril", "triu",
]  # fmt: skip


_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def matmul(a: Operand, b: Operand, transa: bool = False, transb: bool = False) -> Variable:
    """The matrix product, of either's transpose if asked. Batch axes broadcast."""
    if getattr(a, "dtype", None) is not getattr(b, "dtype", None):
        a, b = in_widest_dtype(a, b)
    return ops.matmul(a, b, transa, transb)


def batch_matmul(a: Operand, b: Operand, transa: bool = False, transb: bool = False) -> Variable:
    """Matrix products along the first axis, where a 2-D operand is a batch of columns."""
    warnings.warn("`matmul` replaces the deprecated `batch_matmul`", DeprecationWarning, 2)
    return ops.batch_matmul(a, b, transa, transb)


def tensordot(a: Operand, b: Operand, axes: Any = 2) -> Variable:
    """Sums products over the last `axes` axes of a and the first of b.

    `axes` may also be a pair: the axes of a, and those of b that go with them.
    """
    a, b = in_widest_dtype(a, b)
    if isinstance(axes, int | numpy.integer):
        if not 0 <= axes <= min(a.ndim, b.ndim):
            raise ArgumentError(
                f"tensordot: cannot sum over {axes} axes of {a.shape} and {b.shape}"
            )
        return ops.tensordot(a, b, range(-axes, 0), range(axes))
    if not hasattr(axes, "__len__"):
        raise DtypeError(f"tensordot: axes must be an integer or a pair, but is {axes!r}")
    if len(axes) != 2:
        raise ArgumentError(f"tensordot: axes must be a pair, but is {axes!r}")
    return ops.tensordot(a, b, axes[0], axes[1])


def in_widest_dtype(*xs: Operand) -> Sequence[Operand]:
    """Unlike other functions, products take floats of several widths."""
    dtypes: set[Any] = {getattr(x, "dtype", None) for x in xs}
    if len(dtypes) < 2 or any(dtype is None or dtype.kind != "f" for dtype in dtypes):
        return xs
    widest = numpy.result_type(*dtypes)
    return [x if x.dtype == widest else ops.cast(x, widest) for x in xs]


def einsum(*operands: Any) -> Variable:
    """`numpy.einsum`: `einsum("ij,jk->ik", a, b)`, or `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    It multiplies two operands at a time, the cheapest pair first.
    """
    if operands and isinstance(operands[0], str):
        return ops.einsum(operands[0], in_widest_dtype(*operands[1:]))
    if len(operands) < 2:
        raise ArgumentError("einsum: needs an operand and its subscripts")
    subscripts = ",".join(map(_spell_axes, operands[1::2]))
    if len(operands) % 2:
        subscripts += "->" + _spell_axes(operands[-1])
    return ops.einsum(subscripts, in_widest_dtype(*operands[:-1:2]))


def _spell_axes(labels: Sequence[Any]) -> str:
    letters = []
    for label in labels:
        if label is Ellipsis:
            letters.append("...")
        elif not isinstance(label, int | numpy.integer):
            raise DtypeError(f"einsum: a subscript must be an integer or `...`, but is {label!r}")
        elif 0 <= label < len(_LETTERS):
            letters.append(_LETTERS[label])
        else:
            raise ArgumentError(f"einsum: subscript {label} is not from 0 to {len(_LETTERS) - 1}")
    return "".join(letters)


def diagonal(x: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Variable:
    """Removes the two axes and appends their diagonal. A positive offset is above the main one."""
    return ops.diagonal(x, offset, axis1, axis2)


def diag_embed(x: Operand) -> Variable:
    """Matrices (..., n, n) of zeros, with x (..., n) on their diagonals."""
    return ops.diag_embed(x)


def tril(x: Operand, offset: int = 0) -> Variable:
    """x with zeros above the diagonal at `offset`."""
    return ops.tril(x, offset)


def triu(x: Operand, offset: int = 0) -> Variable:
    """x with zeros below the diagonal at `offset`."""
    return ops.triu(x, offset)


def det(a: Operand) -> Variable:
    """The determinants of square matrices. Gradients are right on singular ones too."""
    return ops.det(a)


def batch_det(a: Operand) -> Variable:
    """`det`, for exactly one batch axis."""
    return ops.batch_det(a)


def slogdet(a: Operand) -> tuple[Variable, Variable]:
    """The sign and the log of the size of each determinant. A singular matrix gives 0 and -inf."""
    return ops.slogdet(a)


def inv(a: Operand) -> Variable:
    """The inverses of square matrices. An exactly singular one raises ValueError."""
    return ops.inv(a)


def batch_inv(a: Operand) -> Variable:
    """`inv`, for exactly one batch axis."""
    return ops.batch_inv(a)


def solve(a: Operand, b: Operand) -> Variable:
    """The x for which `a @ x` is b. a is (..., n, n), and b is (..., n, k) or one vector (n,)."""
    return ops.solve(a, b)


def solve_triangular(
    a: Operand,
    b: Operand,
    *,
    lower: bool = True,
    transpose: bool = False,
    unit_diagonal: bool = False,
) -> Variable:
    """`solve` with the lower or the upper triangle of a, or with that triangle's transpose.

    With `unit_diagonal` the diagonal counts as ones.
    """
    return ops.solve_triangular(a, b, lower, transpose, unit_diagonal)


def cholesky(a: Operand) -> Variable:
    """The lower triangular L for which `L @ L.T` is a, of which it reads the lower triangle.

    A matrix that is not positive definite raises `numpy.linalg.LinAlgError`.
    """
    try:
        return ops.cholesky(a)
    except ArgumentError as error:
        raise numpy.linalg.LinAlgError(str(error)) from None


def eigh(a: Operand) -> tuple[Variable, Variable]:
    """The eigenvalues of symmetric matrices, from the smallest, and the eigenvectors as columns.

    It reads the lower triangle. The largest element of each eigenvector is positive.
    """
    return ops.eigh(a)


def fft(x: Sequence[Operand], axis: int = -1) -> tuple[Variable, Variable]:
    """The discrete Fourier transform. Both x and the result are a pair (real, imaginary)."""
    real, imaginary = x
    return ops.fft(real, imaginary, axis)


def ifft(x: Sequence[Operand], axis: int = -1) -> tuple[Variable, Variable]:
    """The inverse of `fft`. It divides by the length."""
    real, imaginary = x
    return ops.ifft(real, imaginary, axis)
