"""Callables that take a trainer and say whether the time for something has come."""

from catena._module_views import add_module_views
from catena.training.triggers._by_time import (
    IntervalTrigger,
    ManualScheduleTrigger,
    OnceTrigger,
    TimeTrigger,
)
from catena.training.triggers._by_value import (
    BestValueTrigger,
    EarlyStoppingTrigger,
    MaxValueTrigger,
    MinValueTrigger,
)

_KINDS = "early_stopping interval manual_schedule minmax_value once time"
add_module_views(__name__, {f"{kind}_trigger": "" for kind in _KINDS.split()})
