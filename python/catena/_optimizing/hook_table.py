"""The named hooks of an optimizer or a rule."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from numbers import Number
from typing import Any, NamedTuple

import numpy

TIMINGS = ("pre", "post")


class _Entry(NamedTuple):
    hook: Callable[..., Any]
    timing: str


class HookTable(dict[str, _Entry]):
    """Hooks by name, in the order added."""

    def add(self, hook: Callable[..., Any], name: str | None, timing: str) -> None:
        """With the arguments of `add_hook`."""
        if not callable(hook):
            raise TypeError(f"a hook must be callable, but is a {type(hook).__name__}")
        if timing == "auto":
            wish = getattr(hook, "timing", None)
            timing = wish if isinstance(wish, str) else "pre"
        if timing not in TIMINGS:
            raise ValueError(f"timing must be 'pre', 'post' or 'auto', but is {timing!r}")
        if name is None:
            name = getattr(hook, "name", None) or getattr(hook, "__name__", None)
        if name is None:
            raise ValueError("the hook has no name: pass one to add_hook")
        if name in self:
            raise KeyError(f"there is a hook named {name!r} already")
        self[name] = _Entry(hook, timing)

    def due(self, timing: str) -> list[Callable[..., Any]]:
        """Those that run before an update, or after it."""
        return [entry.hook for entry in self.values() if entry.timing == timing]

    def describe(self) -> Hashable:
        """What a plan depends on: which hooks there are, and their numbers."""
        return tuple([(id(hook), timing, _numbers_of(hook)) for hook, timing in self.values()])


def _numbers_of(hook: object) -> str:
    # As text, since -1 and -2 have one hash.
    values = getattr(hook, "__dict__", {}).values()
    return repr([type(hook), *(value for value in values if _is_number(value))])


def _is_number(value: object) -> bool:
    return isinstance(value, Number) or (isinstance(value, numpy.ndarray) and value.ndim == 0)
