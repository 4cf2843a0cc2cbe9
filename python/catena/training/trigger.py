"""The older home of `IntervalTrigger` and `get_trigger`."""

from catena.training.triggers import IntervalTrigger
from catena.training.util import get_trigger

__all__ = ["IntervalTrigger", "get_trigger"]
