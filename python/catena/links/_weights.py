"""What the links share: how they make parameters, and how they refuse arguments."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from catena import initializers
from catena._core import ops
from catena.errors import ArgumentError, ShapeError
from catena.initializer import Initializer
from catena.variable import Parameter, Variable, as_array

if TYPE_CHECKING:
    import numpy

    from catena.types import InitializerSpec, Operand, Shape, ShapeSpec


class UsageError(ArgumentError, AssertionError):
    """Arguments that contradict each other, where Chainer fails an assertion."""


def resolve(
    spec: InitializerSpec, default: InitializerSpec = None, dtype: numpy.dtype[Any] | None = None
) -> Any:
    """The initializer that `spec`, or else `default`, stands for. `dtype` overrides its own."""
    initializer = initializers._get_initializer(default if spec is None else spec)
    if dtype is None:
        return initializer
    # The caller's object may serve other links too.
    is_ours = isinstance(initializer, Initializer)
    typed: Any = copy.copy(initializer) if is_ours else functools.partial(initializer)
    typed.dtype = dtype
    return typed


def new_weight(spec: InitializerSpec, shape: ShapeSpec | None = None) -> Parameter:
    """A parameter that is `LeCunNormal` by default. Without a shape it has no array yet."""
    return Parameter(resolve(spec), shape)


def new_bias(spec: InitializerSpec, shape: ShapeSpec | None, nobias: bool = False) -> Any:
    """A parameter that is zero by default, or None with `nobias`."""
    return None if nobias else Parameter(resolve(spec, 0), shape)


def values_of(given: Operand | None) -> Any:
    """The array of a variable, as `from_params` starts from it."""
    return None if given is None else as_array(given)


def require_bias_for(W: Operand, b: Operand | None) -> None:
    """Refuses a bias that does not have one element for each row of `W`."""
    if b is not None and b.shape != W.shape[:1]:
        raise ShapeError(f"from_params: W of shape {W.shape} does not fit b of shape {b.shape}")


def filled(shape: Shape, value: float, like: Variable) -> Variable:
    """A constant with the dtype and the device of a variable."""
    return ops.full(shape, value, like.dtype, like._device_index)


def require_axes(link: object, x: Operand, least: int) -> None:
    """Refuses an input that has too few axes to give a parameter its shape."""
    if x.ndim < least:
        name = type(link).__name__
        raise ShapeError(f"{name}: x must have {least} axes or more, but has shape {x.shape}")


_SETTINGS = {
    "deterministic": "using_config('cudnn_deterministic', value)",
    "test": "using_config('train', value)",
    "train": "using_config('train', value)",
    "use_cudnn": "using_config('use_cudnn', value)",
    "volatile": "no_backprop_mode()",
    "wscale": "an initializer",
}


def refuse_keywords(link: object, keywords: Mapping[str, Any]) -> None:
    """Raises ValueError for a keyword of Chainer 1, and TypeError for any other."""
    for keyword in keywords:
        if keyword in _SETTINGS:
            instead = _SETTINGS[keyword]
            raise ArgumentError(f"`{keyword}` is gone. Use {instead}")
    if keywords:
        names = ", ".join(map(repr, keywords))
        raise TypeError(f"{type(link).__name__} got unexpected keyword argument(s) {names}")
