"""Triggers from their short forms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import catena

# It takes a trainer.
Trigger = Callable[[Any], bool]
TriggerSpec = Trigger | tuple[float, str] | None


def _never(trainer: object) -> bool:
    return False


def get_trigger(trigger: TriggerSpec) -> Trigger:
    """A callable as it is, `(period, unit)` as an `IntervalTrigger`, and None as never."""
    if trigger is None:
        return _never
    if callable(trigger):
        return trigger
    if isinstance(trigger, str | int | float):
        raise TypeError(f"a trigger is a callable or a pair such as (1, 'epoch'), not {trigger!r}")
    return catena.training.triggers.IntervalTrigger(*trigger)
