"""What keeps an optimizer's counts and numbers alive inside `static_graph`.

A plan holds these callbacks where the collector cannot see them, so they hold everything weakly.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from catena import _core
from catena._core import is_recording
from catena.errors import RecordingError

_BETWEEN_STEPS = "do it between the steps"


def refuse_in_step(function: str, reason: str, way_out: str = _BETWEEN_STEPS) -> None:
    """Raises while a step is being recorded."""
    if is_recording():
        raise RecordingError(f"{function}: static_graph cannot replay it, as {reason}; {way_out}")


class Count:
    """An attribute that a step may neither read nor write. It is kept under `_NAME`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._label = f"{owner.__name__}.{name}"
        self._key = f"_{name}"

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        refuse_in_step(self._label, "the count would stay as it is now")
        return getattr(owner if instance is None else instance, self._key)

    def __set__(self, instance: Any, value: int) -> None:
        refuse_in_step(self._label, "a replay would not set the count")
        setattr(instance, self._key, value)


def count_update(owners: Sequence[Any]) -> None:
    """Adds 1 to the `t` of optimizers or rules, now and at each replay."""
    if not is_recording():
        for owner in owners:
            owner._t += 1
        return
    refs = [weakref.ref(owner) for owner in owners]

    def count(updates: int) -> None:
        for ref in refs:
            if (owner := ref()) is not None:
                owner._t += updates

    _core.repeat_update(tuple, (), count)


def repeat_turns(
    make_turns: Callable[..., Sequence[Any]], *groups: Sequence[Any], grads: Sequence[Any]
) -> None:
    """Runs `make_turns(*groups)` on the gradients, and has each replay ask it for new numbers."""
    weak_groups = [[weakref.ref(member) for member in group] for group in groups]

    def turns() -> Sequence[Any]:
        alive = [[member for ref in refs if (member := ref()) is not None] for refs in weak_groups]
        is_whole = list(map(len, alive)) == list(map(len, weak_groups))
        return make_turns(*alive) if is_whole else ()

    _core.repeat_update(turns, grads, lambda updates: None)


def watch(subject: Any, describe: Callable[[Any], Hashable]) -> None:
    """Makes the plan that is being recorded hold only while the subject's description does."""
    if is_recording():
        ref = weakref.ref(subject)
        _core.watch_in_step(subject, lambda: 0 if (it := ref()) is None else hash(describe(it)))
