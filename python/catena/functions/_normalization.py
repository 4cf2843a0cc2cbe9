"""Functions that rescale activations by their statistics."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.errors import DtypeError
from catena.functions._conventions import call_mixed, refuse_keywords, widened

if TYPE_CHECKING:
    from catena.types import NdArray, Operand, ShapeSpec
    from catena.variable import Variable

__all__ = [
    "batch_normalization", "batch_renormalization", "decorrelated_batch_normalization",
    "fixed_batch_normalization", "fixed_batch_renormalization",
    "fixed_decorrelated_batch_normalization", "group_normalization", "layer_normalization",
    "local_response_normalization", "normalize", "rms_normalization",
]  # fmt: skip


def _call_moving(
    op: Callable[..., Variable], before: tuple[Any, ...], running: tuple[NdArray, ...], *after: Any
) -> Variable:
    """`call_mixed` for an op that writes to running arrays, which keep their dtype."""
    try:
        return op(*before, *running, *after)
    except DtypeError:
        operands = [each for each in before if getattr(each, "ndim", 0)]
        if (wide := widened((*operands, *running))) is None:
            raise
    count = len(operands)
    y = op(*wide[:count], *before[count:], *wide[count:], *after)
    for array, moved in zip(running, wide[count:], strict=True):
        if array is not None and array.dtype != moved.dtype:
            ops.assign(array, ops.cast(moved, array.dtype))
    return ops.cast(y, operands[0].dtype)


def normalize(x: Operand, eps: float = 1e-5, axis: ShapeSpec = 1) -> Variable:
    """`x / (norm(x) + eps)`, with the Euclidean norm along the axis or axes."""
    return ops.normalize(x, eps, axis)


def batch_normalization(
    x: Operand, gamma: Operand, beta: Operand, *, eps: float = 2e-5, running_mean: NdArray = None,
    running_var: NdArray = None, decay: float = 0.9, axis: ShapeSpec | None = None, **removed: Any,
) -> Variable:  # fmt: skip
    """Normalises x by the batch's mean and variance, then scales by gamma and shifts by beta.

    The statistics are over `axis`, by default all axes but those that gamma has from axis 1 on. The
    running arrays move in place towards the mean and the unbiased variance, and keep `decay`.
    """
    if removed:
        refuse_keywords("batch_normalization", removed)
    running = running_mean, running_var
    y = _call_moving(ops.batch_normalization, (x, gamma, beta, eps), running, decay, axis)
    if x.size == gamma.size:
        warnings.warn(
            "batch_normalization was given one sample, so its result is beta whatever x is. "
            "Is config.train still true during evaluation, or is this a short last batch?",
            stacklevel=2,
        )
    return y


def fixed_batch_normalization(
    x: Operand, gamma: Operand, beta: Operand, mean: Operand, var: Operand, eps: float = 2e-5,
    axis: ShapeSpec | None = None,
) -> Variable:  # fmt: skip
    """`batch_normalization` with the statistics given."""
    return call_mixed(ops.fixed_batch_normalization, (x, gamma, beta, mean, var), eps, axis)


def batch_renormalization(
    x: Operand, gamma: Operand, beta: Operand, rmax: float, dmax: float, eps: float = 2e-5,
    running_mean: NdArray = None, running_var: NdArray = None, decay: float = 0.9,
    update_statistics: bool = False,
) -> Variable:  # fmt: skip
    """`batch_normalization`, corrected towards the running statistics, which must be given.

    The correction is a factor from `1 / rmax` to `rmax`, and an offset of at most `dmax`.
    """
    if running_mean is None or running_var is None:
        raise TypeError("batch_renormalization: running_mean and running_var are required")
    return ops.batch_renormalization(
        x, gamma, beta, rmax, dmax, eps, running_mean, running_var, decay, update_statistics
    )


def fixed_batch_renormalization(
    x: Operand, gamma: Operand, beta: Operand, mean: Operand, var: Operand, eps: float = 2e-5
) -> Variable:
    """A deprecated name for `fixed_batch_normalization`."""
    advice = "`fixed_batch_normalization` replaces the deprecated `fixed_batch_renormalization`"
    warnings.warn(advice, DeprecationWarning, stacklevel=2)
    return fixed_batch_normalization(x, gamma, beta, mean, var, eps)


def decorrelated_batch_normalization(
    x: Operand, *, groups: int = 16, eps: float = 2e-5, running_mean: NdArray = None,
    running_projection: NdArray = None, decay: float = 0.9,
) -> Variable:  # fmt: skip
    """Whitens each group of adjacent channels over the batch.

    The running arrays, (groups, size) and (groups, size, size), move in place towards the batch's.
    """
    running = running_mean, running_projection
    return _call_moving(ops.decorrelated_batch_normalization, (x, groups, eps), running, decay)


def fixed_decorrelated_batch_normalization(
    x: Operand, mean: Operand, projection: Operand, groups: int = 16
) -> Variable:
    """`decorrelated_batch_normalization` with the mean and the projection given."""
    return call_mixed(ops.fixed_decorrelated_batch_normalization, (x, mean, projection), groups)


def group_normalization(
    x: Operand, groups: int, gamma: Operand, beta: Operand, eps: float = 1e-5
) -> Variable:
    """Normalises each example over each group of adjacent channels, then scales and shifts it."""
    return call_mixed(
        lambda x, gamma, beta: ops.group_normalization(x, groups, gamma, beta, eps),
        (x, gamma, beta),
    )


def layer_normalization(x: Operand, gamma: Operand, beta: Operand, eps: float = 1e-5) -> Variable:
    """`(x - mean) / sqrt(variance + eps) * gamma + beta`, with the statistics of the last axis."""
    return ops.layer_normalization(x, gamma, beta, eps)


def rms_normalization(x: Operand, gamma: Operand, eps: float = 1e-5) -> Variable:
    """`x / sqrt(mean(x^2) + eps) * gamma`, with the mean of the last axis."""
    return ops.rms_normalization(x, gamma, eps)


def local_response_normalization(
    x: Operand, n: int = 5, k: float = 2, alpha: float = 1e-4, beta: float = 0.75
) -> Variable:
    """`x / (k + alpha * s) ** beta`, where s sums the squares of `n` neighbouring channels."""
    return ops.local_response_normalization(x, n, k, alpha, beta)
