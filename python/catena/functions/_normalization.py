"""Functions that rescale activations by their statistics."""

from __future__ import annotations

import warnings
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
    try:
        y = ops.batch_normalization(x, gamma, beta, eps, running_mean, running_var, decay, axis)
    except DtypeError:
        if (wide := widened((x, gamma, beta, running_mean, running_var))) is None:
            raise
        y = ops.cast(ops.batch_normalization(*wide[:3], eps, *wide[3:], decay, axis), x.dtype)
        for running, moved in zip((running_mean, running_var), wide[3:], strict=True):
            if running is not None and running.dtype != moved.dtype:
                ops.assign(running, ops.cast(moved, running.dtype))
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
    advice = "fixed_batch_renormalization is deprecated. Use fixed_batch_normalization."
    warnings.warn(advice, DeprecationWarning, stacklevel=2)
    return fixed_batch_normalization(x, gamma, beta, mean, var, eps)


def decorrelated_batch_normalization(
    x: Operand, *, groups: int = 16, eps: float = 2e-5, running_mean: NdArray = None,
    running_projection: NdArray = None, decay: float = 0.9,
) -> Variable:  # fmt: skip
    """Whitens each group of adjacent channels over the batch.

    The running arrays, (groups, size) and (groups, size, size), move in place towards the batch's.
    """
    return ops.decorrelated_batch_normalization(
        x, groups, eps, running_mean, running_projection, decay
    )


def fixed_decorrelated_batch_normalization(
    x: Operand, mean: Operand, projection: Operand, groups: int = 16
) -> Variable:
    """`decorrelated_batch_normalization` with the mean and the projection given."""
    return call_mixed(ops.fixed_decorrelated_batch_normalization, (x, mean, projection), groups)


def group_normalization(
    x: Operand, groups: int, gamma: Operand, beta: Operand, eps: float = 1e-5
) -> Variable:
    """Normalises each example over each group of adjacent channels, then scales and shifts it."""
    return ops.group_normalization(x, groups, gamma, beta, eps)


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
