"""Properties that are computed once."""

import functools
from collections.abc import Callable
from typing import Any

from catena.configuration import config


class cached_property:
    """A read-only property that is computed once with a graph and once without.

    So a value that was first read under `no_backprop_mode` does not cut a later graph.
    """

    def __init__(self, func: Callable[[Any], Any]) -> None:
        self.func = func
        functools.update_wrapper(self, func)  # type: ignore[arg-type]

    def __get__(self, obj: object, cls: type | None = None) -> Any:
        if obj is None:
            return self
        mode = "with" if config.enable_backprop else "without"
        key, known = f"_{self.func.__qualname__} {mode} graph", vars(obj)
        if key not in known:
            known[key] = self.func(obj)
        return known[key]

    def __set__(self, obj: object, value: object) -> None:
        raise AttributeError(f"the cached property {self.func.__name__!r} cannot be set")
