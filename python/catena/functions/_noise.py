"""Random functions. Their draws follow `numpy.random.seed`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.configuration import config
from catena.functions._conventions import as_plain_result, refuse_keywords
from catena.functions._linalg import in_widest_dtype
from catena.variable import Variable, as_variable

if TYPE_CHECKING:
    from catena.types import NdArray, Operand

__all__ = ["dropout", "gaussian", "gumbel_softmax", "rrelu", "simplified_dropconnect", "zoneout"]


def dropout(
    x: Operand,
    ratio: float = 0.5,
    *,
    mask: NdArray | None = None,
    return_mask: bool = False,
    **removed: Any,
) -> Any:
    """Zeroes each element with probability `ratio`, and scales the others by `1 / (1 - ratio)`.

    Outside training mode it returns x. `mask` gives the factors, already scaled, in place of
    random ones. With `return_mask` the result is `(y, mask)`, where the mask is None in test mode.
    """
    if removed:
        refuse_keywords("dropout", removed)
    if not config.train:
        return (as_variable(x), None) if return_mask else as_variable(x)
    if mask is None and return_mask:
        mask = as_plain_result(ops.dropout(ops.full_like(x, 1, x.dtype), ratio, None))
    y = ops.dropout(x, ratio, None if mask is None else _fitted(mask, x))
    return (y, mask) if return_mask else y


def zoneout(h: Operand, x: Operand, ratio: float = 0.5, **removed: Any) -> Variable:
    """Takes each element from the old state h with probability `ratio`, else from the new state x.

    Outside training mode it returns x.
    """
    if removed:
        refuse_keywords("zoneout", removed)
    return ops.zoneout(h, x, ratio) if config.train else x


def rrelu(
    x: Operand,
    l: float = 1 / 8,  # noqa: E741
    u: float = 1 / 3,
    *,
    r: NdArray | None = None,
    return_r: bool = False,
    **removed: Any,
) -> Any:
    """`leaky_relu` with a slope from l to u drawn for each element, or in test mode their mean.

    `r` gives the slopes in place of random ones. With `return_r` the result is `(y, r)`.
    """
    if removed:
        refuse_keywords("rrelu", removed)
    if not config.train:
        if not 0 <= l <= u < 1:
            raise ValueError(f"rrelu: needs 0 <= l <= u < 1, but l is {l} and u is {u}")
        y = ops.leaky_relu(x, (l + u) / 2)
        return (y, as_plain_result(ops.full_like(x, (l + u) / 2, x.dtype))) if return_r else y
    if r is None and return_r:
        r = as_plain_result(-ops.rrelu(ops.full_like(x, -1, x.dtype), l, u, None))
    y = ops.rrelu(x, l, u, r)
    return (y, r) if return_r else y


def gaussian(
    mean: Operand, ln_var: Operand, *, eps: NdArray | None = None, return_eps: bool = False
) -> Any:
    """A differentiable draw from the normal distribution of this mean and variance `exp(ln_var)`.

    `eps` gives the standard normal values in place of new ones. With `return_eps` the result is
    `(y, eps)`. It draws outside training mode too.
    """
    if eps is None and return_eps:
        zeros = ops.full_like(mean, 0, mean.dtype)
        eps = as_plain_result(ops.gaussian(zeros, zeros, None))
    y = ops.gaussian(mean, ln_var, None if eps is None else _fitted(eps, mean))
    return (y, eps) if return_eps else y


def gumbel_softmax(log_pi: Operand, tau: float = 0.1, axis: int = 1) -> Variable:
    """`softmax((log_pi + g) / tau)` for Gumbel noise g: a differentiable, nearly one-hot draw."""
    return ops.gumbel_softmax(log_pi, tau, axis)


def simplified_dropconnect(
    x: Operand,
    W: Operand,
    b: Operand | None = None,
    ratio: float = 0.5,
    train: bool = True,
    mask: Operand | None = None,
    use_batchwise_mask: bool = True,
) -> Variable:
    """`linear`, with each weight dropped with probability `ratio` and the others scaled up.

    `train` decides whether to drop any, not `config.train`. `mask` says which to keep, in place of
    a random choice: (batch, out, in), or (out, in) without `use_batchwise_mask`.
    """
    wide = in_widest_dtype(x, W) if b is None else in_widest_dtype(x, W, b)
    bias = None if b is None else wide[2]
    y = ops.simplified_dropconnect(wide[0], wide[1], bias, ratio, train, mask, use_batchwise_mask)
    return y if wide[0] is x else ops.cast(y, x.dtype)


def _fitted(noise: Operand, x: Operand) -> Operand:
    """Noise that is given may be shared along axes, such as the batch."""
    return noise if noise.shape == x.shape else ops.broadcast_to(noise, x.shape)
