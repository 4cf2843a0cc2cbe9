"""Gradient checkpointing."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy

from catena import _core
from catena.configuration import config, using_config
from catena.variable import Variable, as_variable

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from catena.types import Operand

__all__ = ["forget"]

# The second run must see these as the first did, even if they came from `global_config`.
_DECIDING_SETTINGS = ("train", "enable_backprop", "dtype", "product_dtype", "tf32")


def forget(func: Callable[..., Any], *xs: Operand) -> Any:
    """`func(*xs)`, keeping none of its intermediate values: the backward pass calls it again.

    That trades time for memory. The second call gets the same settings and random numbers, has
    `config.in_recomputing` set, and leaves running statistics alone. `func` returns a variable or
    a tuple of them, and a tuple of one comes back bare.
    """
    if not callable(func):
        raise TypeError(f"forget: func must be callable, but is {type(func)}")
    if config.enable_backprop:
        _core.follow_numpy_random()
        outputs = _core.forget(_Repeatable(func), xs)
    else:
        outputs = _checked(func(*map(as_variable, xs)))
    return outputs[0] if len(outputs) == 1 else outputs


class _Repeatable:
    """A function whose later calls run in the surroundings of its first."""

    def __init__(self, func: Callable[..., Any]) -> None:
        self._func = func
        self._settings: dict[str, Any] | None = None
        self._random_state: Any = None

    def __call__(self, xs: tuple[Variable, ...], is_recomputing: bool) -> tuple[Variable, ...]:
        # The flag would not do: it is set in the first call too, inside another's second.
        if self._settings is None:
            return self._call_first(xs)
        with contextlib.ExitStack() as scopes:
            for name, value in self._settings.items():
                scopes.enter_context(using_config(name, value))
            if self._random_state is not None:
                scopes.enter_context(_drawing_from(self._random_state))
            return _checked(self._func(*xs))

    def _call_first(self, xs: tuple[Variable, ...]) -> tuple[Variable, ...]:
        names = (*_DECIDING_SETTINGS, *vars(config._local))
        self._settings = {name: getattr(config, name) for name in names} | {"in_recomputing": True}
        before = numpy.random.get_state()
        outputs = _checked(self._func(*xs))
        # Other threads draw from the same stream, so it is wound back only if it has to be.
        if not all(map(numpy.array_equal, before, numpy.random.get_state())):
            self._random_state = before
        return outputs


@contextlib.contextmanager
def _drawing_from(state: Any) -> Iterator[None]:
    current = numpy.random.get_state()
    numpy.random.set_state(state)
    try:
        yield
    finally:
        numpy.random.set_state(current)


def _checked(result: object) -> tuple[Variable, ...]:
    if isinstance(result, Variable):
        return (result,)
    expected = "forget: func must return a Variable or a tuple of them"
    if not isinstance(result, tuple):
        raise RuntimeError(f"{expected}, but returned {type(result)}")
    for place, item in enumerate(result, 1):
        if not isinstance(item, Variable):
            raise RuntimeError(f"{expected}, but the {_ordinal(place)} item is {type(item)}")
    return result


def _ordinal(number: int) -> str:
    last_digit = 0 if number // 10 % 10 == 1 else number % 10
    return f"{number}" + {1: "st", 2: "nd", 3: "rd"}.get(last_digit, "th")
