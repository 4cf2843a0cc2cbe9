"""Gradients that are missing, or that carry a loss scale."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy

from catena._core import ops

if TYPE_CHECKING:
    from catena.link import Link
    from catena.variable import Parameter, Variable


def distinct_params(link: Link) -> list[Parameter]:
    """Its parameters, with one that several links share only once."""
    return list({id(param): param for param in link.params()}.values())


def fill_missing(params: Iterable[Parameter]) -> None:
    """Gives zeros to each initialised parameter that has no gradient."""
    for param in params:
        if param._grad_var is None and param._has_array:
            param.grad_var = ops.full_like(param, 0, param.dtype)


def is_half(dtype: numpy.dtype[Any]) -> bool:
    """Whether it is float16 or bfloat16."""
    return dtype.itemsize == 2


def widened(x: Variable) -> Variable:
    """Its values as a constant of at least 32 bits."""
    x = ops.detach(x)
    return ops.cast(x, numpy.float32) if is_half(x.dtype) else x


def unscaled(grad: Variable, loss_scale: float | None) -> Variable:
    """The true gradient, widened so that the division loses nothing."""
    return widened(grad) if loss_scale is None else widened(grad) / loss_scale
