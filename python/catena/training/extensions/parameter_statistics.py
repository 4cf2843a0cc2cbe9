"""Statistics of parameters and gradients, for the log."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from catena.backend import get_array_module, scope_of
from catena.reporter import DictSummary, report
from catena.training import _state
from catena.training.extension import PRIORITY_WRITER, Extension
from catena.training.util import TriggerSpec, get_trigger

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer
    from catena.types import NdArray

Statistic = Callable[[Any], Any]
# Those of a normal distribution at -3 to 3 deviations.
_PERCENTILES = (0.13, 2.28, 15.87, 50, 84.13, 97.72, 99.87)


class ParameterStatistics(Extension):
    """Reports statistics of each parameter of some links, as their means over each interval.

    A statistic is a function of a flat array. One that gives a vector gets a key for each element.
    With `skip_nan_params` it is NaN, without being computed, for an array that holds NaN.
    """

    default_name = "parameter_statistics"
    priority = PRIORITY_WRITER
    report_key_template = "{prefix}{link_name}{param_name}/{attr_name}/{function_name}"
    default_statistics: dict[str, Statistic] = {
        "mean": lambda x: x.mean(),
        "std": lambda x: x.std(),
        "min": lambda x: x.min(),
        "max": lambda x: x.max(),
        "zeros": lambda x: (x == 0).sum(),
        "percentile": lambda x: get_array_module(x).percentile(x, _PERCENTILES),
    }

    def __init__(
        self,
        links: Any,
        statistics: Mapping[str, Statistic] | str | None = "default",
        report_params: bool = True,
        report_grads: bool = True,
        prefix: str | None = None,
        trigger: TriggerSpec = (1, "epoch"),
        skip_nan_params: bool = False,
    ) -> None:
        if isinstance(statistics, str):
            if statistics != "default":
                raise ValueError(f"statistics is a dictionary, None or 'default': {statistics!r}")
            statistics = self.default_statistics
        self._links = links if isinstance(links, list | tuple) else [links]
        self._statistics = dict(statistics or {})
        self._attrs = ["data"] * bool(report_params) + ["grad"] * bool(report_grads)
        self._prefix = f"{prefix}/" if prefix else ""
        self._trigger, self._skips_nan = get_trigger(trigger), skip_nan_params
        self._summary = DictSummary()

    def register_statistics(self, name: str, function: Statistic) -> None:
        """Adds a statistic."""
        self._statistics[name] = function

    def __call__(self, trainer: Trainer) -> None:
        for names, array in self._arrays():
            with scope_of((array,)):
                self._summary.add(dict(self._measure(names, array.ravel())))
        if self._trigger(trainer):
            means, self._summary = self._summary.compute_mean(), DictSummary()
            report(means)

    def _arrays(self) -> Iterator[tuple[dict[str, Any], NdArray]]:
        for link in self._links:
            names = {"prefix": self._prefix, "link_name": getattr(link, "name", None)}
            for path, param in link.namedparams():
                for attr in self._attrs:
                    if (array := getattr(param, attr)) is not None and array.size:
                        yield {**names, "param_name": path, "attr_name": attr}, array

    def _measure(self, names: dict[str, Any], array: NdArray) -> Iterator[tuple[str, Any]]:
        is_skipped = self._skips_nan and (array != array).any()
        for name, statistic in self._statistics.items():
            key = self.report_key_template.format(function_name=name, **names)
            value: Any = math.nan if is_skipped else statistic(array)
            if getattr(value, "ndim", 0) == 0:
                yield key, value
            else:
                yield from ((f"{key}/{index}", each) for index, each in enumerate(value))

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the interval so far."""
        if _state.has_additions(serializer):
            _state.serialize_part(serializer, "_trigger", self._trigger)
            self._summary.serialize(serializer["_summary"])
