"""One test class turned into several.

The decorated name is left with a stand-in that has no tests. Every variant derives from it, so a
mark or a skip from a decorator further out reaches them all.
"""

import sys
from collections.abc import Callable, Iterable
from typing import Any


def variants_of(target: type) -> list[type]:
    """The classes for which a stand-in stands. Any other class stands for itself."""
    return vars(target).get("_variants", [target])


def multiply(
    target: type,
    describe: Callable[[type], Iterable[tuple[str, dict[str, Any]]]],
    mixins: tuple[type, ...] = (),
) -> type:
    """Puts a subclass into the module for each suffix and attributes that `describe` gives."""
    if not isinstance(target, type):
        raise TypeError(f"this decorator is for a class of tests, not {target!r}")
    home = {"__module__": target.__module__}
    module = vars(sys.modules[target.__module__])
    made: list[type] = []
    stand_in = type(target.__name__, (), {**home, "_variants": made})
    for base in variants_of(target):
        if base is not target:
            module.pop(base.__name__, None)
        for suffix, attributes in describe(base):
            name = f"{base.__name__}_{suffix}"
            module[name] = type(name, (stand_in, *mixins, base), {**attributes, **home})
            made.append(module[name])
    return stand_in
