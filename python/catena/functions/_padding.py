"""Padding of arrays and of sequences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena._core import ops

if TYPE_CHECKING:
    from collections.abc import Iterable

    from catena.types import Operand
    from catena.variable import Variable

__all__ = ["pad", "pad_sequence"]


_OPTION_OF_MODE = {
    "constant": "constant_values",
    "linear_ramp": "end_values",
    **dict.fromkeys(("reflect", "symmetric"), "reflect_type"),
    **dict.fromkeys(("maximum", "minimum", "mean", "median"), "stat_length"),
}


def pad(x: Operand, pad_width: Any, mode: str = "constant", **keywords: Any) -> Variable:
    """`numpy.pad`, with its named modes and their options.

    The border's gradient goes to the elements that it was made from.
    """
    option = _OPTION_OF_MODE.get(mode, "")
    if unknown := keywords.keys() - {option}:
        raise ValueError(f"pad: mode {mode!r} does not take {', '.join(sorted(unknown))}")
    if keywords.get("reflect_type", "even") not in ("even", "odd"):
        raise ValueError(f"pad: reflect_type is {keywords['reflect_type']!r}, not 'even' or 'odd'")
    ndim = numpy.ndim(x)
    before, after = _for_each_end("pad_width", pad_width, ndim)
    if numpy.ndim(keywords.get(option, 0)) == 0:
        return _pad_alike(x, before, after, mode, **keywords)

    # Later axes take their borders from those of earlier ones, as in NumPy.
    first, last = _for_each_end(option, keywords[option], ndim)
    zeros = [0] * ndim
    for axis in range(ndim):
        only = numpy.arange(ndim) == axis
        head = _pad_alike(x, only * before[axis], zeros, mode, **{option: first[axis]})
        tail = _pad_alike(x, zeros, only * after[axis], mode, **{option: last[axis]})
        border = tail[(slice(None),) * axis + (slice(x.shape[axis], None),)]
        x = ops.concat((head, border), axis)
    return x if ndim else _pad_alike(x, before, after, mode)


def _for_each_end(name: str, given: Any, ndim: int) -> list[list[Any]]:
    """What holds before each axis, and what holds after each."""
    try:
        return numpy.broadcast_to(given, (ndim, 2)).T.tolist()
    except ValueError:
        raise ValueError(
            f"pad: {name} must be a number, a pair, or a pair for each of {ndim} axes, "
            f"but is {given!r}"
        ) from None


def _pad_alike(
    x: Operand,
    before: Any,
    after: Any,
    mode: str,
    constant_values: Any = 0,
    end_values: Any = 0,
    stat_length: Any = None,
    reflect_type: Any = "even",
) -> Variable:
    mode = "constant" if mode == "empty" else mode
    return ops.pad(
        x, before, after, mode, constant_values, end_values, stat_length, reflect_type == "odd"
    )


def pad_sequence(xs: Iterable[Operand], length: int | None = None, padding: float = 0) -> Variable:
    """Stacks sequences (own length, ...) into (count, length, ...), filling up their ends.

    `length` is by default that of the longest.
    """
    return ops.pad_sequence(xs, length, padding)
