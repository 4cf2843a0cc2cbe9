"""Checks of the `**kwargs` that a function has received."""

import sys
from collections.abc import Mapping
from typing import Any


def check_unexpected_kwargs(kwargs: Mapping[str, Any], **unexpected: str) -> None:
    """Raises `ValueError`, with the text given for it, if one of these keywords is there."""
    for name in unexpected:
        if name in kwargs:
            raise ValueError(unexpected[name])


def parse_kwargs(
    kwargs: dict[str, Any], *name_and_values: tuple[str, Any], **unexpected: str
) -> tuple[Any, ...]:
    """Takes out the value for each pair of a name and a default. Any other keyword is refused."""
    values = tuple([kwargs.pop(*pair) for pair in name_and_values])
    if kwargs:
        check_unexpected_kwargs(kwargs, **unexpected)
        raise _left_over(kwargs)
    return values


def assert_kwargs_empty(kwargs: Mapping[str, Any]) -> None:
    """Raises `TypeError` if there is any keyword."""
    if kwargs:
        raise _left_over(kwargs)


def _left_over(kwargs: Mapping[str, Any]) -> TypeError:
    receiver = sys._getframe(2).f_code.co_name
    names = ", ".join(map(repr, sorted(kwargs)))
    return TypeError(f"{receiver}() got unexpected keyword argument(s) {names}")
