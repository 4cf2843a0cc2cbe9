"""Values that a model reports as it runs, and their means over many steps."""

from __future__ import annotations

import functools
import threading
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import numpy

from catena import _load_journal, backend
from catena._core import ops
from catena.configuration import config
from catena.serializer import AbstractSerializer, Deserializer
from catena.variable import Variable, as_array

Observation = dict[str, Any]


class _Active(threading.local):
    def __init__(self) -> None:
        self.reporters: list[Reporter] = []


_active = _Active()


class Reporter:
    """Collects reported values in `observation`, each under its observer's name and its own.

    In a `with` block it is the current reporter of the thread.
    """

    def __init__(self) -> None:
        self.observation: Observation = {}
        # By id. An entry holds its observer, so that no other object can get that id.
        self._observers: dict[int, tuple[str, object]] = {}

    def __enter__(self) -> None:
        _active.reporters.append(self)

    def __exit__(self, *error: object) -> None:
        _active.reporters.pop()

    def scope(self, observation: Observation) -> _Scope:
        """A block in which it is the current reporter, and writes to this dictionary."""
        return _Scope(self, observation)

    def add_observer(self, name: str, observer: object) -> None:
        """From now on this observer's values get keys that start with `name/`."""
        self._observers[id(observer)] = f"{name}/", observer

    def add_observers(self, prefix: str, observers: Iterable[tuple[str, object]]) -> None:
        """`add_observer` for each pair of a name and an observer, with a prefix to the name."""
        for name, observer in observers:
            self.add_observer(prefix + name, observer)

    def report(self, values: Mapping[str, Any], observer: object = None) -> None:
        """Records values. Variables lose their graph, unless `config.keep_graph_on_report`."""
        prefix = None
        if observer is not None:
            entry = self._observers.get(id(observer))
            if entry is None:
                kind = type(observer).__name__
                raise KeyError(f"this {kind} is not registered: pass it to `add_observer` first")
            prefix = entry[0]
        observation, detaches = self.observation, not config.keep_graph_on_report
        for key, value in values.items():
            if detaches and isinstance(value, Variable) and value._device_index is not None:
                value = ops.detach(value)
            observation[key if prefix is None else f"{prefix}{key}"] = value


class _Scope:
    __slots__ = ("_inner", "_outer", "_reporter")

    def __init__(self, reporter: Reporter, observation: Observation) -> None:
        self._reporter, self._inner = reporter, observation

    def __enter__(self) -> None:
        reporter = self._reporter
        self._outer, reporter.observation = reporter.observation, self._inner
        _active.reporters.append(reporter)

    def __exit__(self, *error: object) -> None:
        _active.reporters.pop()
        self._reporter.observation = self._outer


def get_current_reporter() -> Reporter:
    """The reporter of the innermost `with` block on this thread. IndexError if there is none."""
    if not _active.reporters:
        raise IndexError("there is no current reporter: enter one, or run a Trainer")
    return _active.reporters[-1]


def report(values: Mapping[str, Any], observer: object = None) -> None:
    """`Reporter.report` of the current reporter. Without one it does nothing."""
    if reporters := _active.reporters:
        reporters[-1].report(values, observer)


def report_scope(observation: Observation) -> _Scope:
    """A block in which the current reporter writes to this dictionary."""
    return get_current_reporter().scope(observation)


def _widened(value: Any) -> Any:
    """In float64, on its device: a long sum in a narrower type loses digits or overflows."""
    if isinstance(value, numpy.ndarray | numpy.generic):
        return numpy.float64(value)
    return value.astype(numpy.float64) if backend.is_gpu_array(value) else value


def _is_scalar(value: Any) -> bool:
    return isinstance(value, int | float) or getattr(value, "ndim", None) == 0


def _undo_if_load_fails(part: object) -> None:
    """For an object whose `serialize` assigns to its attributes."""
    attributes = getattr(part, "__dict__", None)
    if isinstance(attributes, dict):
        _load_journal.on_failure(functools.partial(attributes.update, dict(attributes)))


def _serialize_total(serializer: AbstractSerializer, key: str, total: Any) -> Any:
    """A whole float is saved as an integer, since Chainer loads nothing else into its counts."""
    if isinstance(serializer, Deserializer):
        return serializer(key, total)
    is_whole = isinstance(total, float) and total.is_integer() and abs(total) < 2**53
    serializer(key, int(total) if is_whole else total)
    return total


def _warn_of_missing_sums() -> None:
    warnings.warn("The file has no summary statistics, so they start anew.", stacklevel=3)


class Summary:
    """The weighted mean and deviation of a stream of values. Values on a GPU are added there."""

    def __init__(self) -> None:
        self._sum: Any = 0.0
        self._square_sum: Any = 0.0
        self._weight: Any = 0.0

    def add(self, value: Any, weight: Any = 1) -> None:
        """Takes in one number, array or variable."""
        if backend.is_gpu_array(value):
            with backend.scope_of((value,)):
                self._add(_widened(value), weight)
        else:
            self._add(_widened(value), weight)

    def _add(self, value: Any, weight: Any) -> None:
        term = value
        if type(weight) is not int or weight != 1:
            weight = _widened(weight)
            term = weight * value
        self._sum = self._sum + term
        self._square_sum = self._square_sum + term * value
        self._weight = self._weight + weight

    def compute_mean(self) -> Any:
        """The mean so far."""
        with backend.scope_of((self._sum,)):
            return self._sum / self._weight

    def make_statistics(self) -> tuple[Any, Any]:
        """The mean and the standard deviation so far."""
        mean, xp = self.compute_mean(), backend.get_array_module(self._sum)
        with backend.scope_of((self._sum,)):
            variance = as_array(self._square_sum / self._weight - mean * mean)
            # Rounding can take the variance of equal values below zero.
            return mean, xp.sqrt(xp.maximum(variance, 0))

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the sums."""
        _undo_if_load_fails(self)
        sums = {"_x": self._sum, "_x2": self._square_sum, "_n": self._weight}
        try:
            self._sum, self._square_sum, self._weight = [
                _serialize_total(serializer, key, as_array(value)) for key, value in sums.items()
            ]
        except KeyError:
            _warn_of_missing_sums()


class DictSummary:
    """A `Summary` for each key of a stream of dictionaries."""

    def __init__(self) -> None:
        self._summaries: dict[str, Summary] = {}

    def add(self, d: Mapping[str, Any]) -> None:
        """Takes in the scalars, and the pairs of a scalar and its weight. It skips all else."""
        summaries = self._summaries
        for key, value in d.items():
            weight = 1
            if isinstance(value, tuple):
                value, weight = value[0], as_array(value[1])
                if not _is_scalar(weight):
                    raise ValueError(f"Given weight to {key} was not scalar.")
            if isinstance(value, Variable):
                value = value.array
            if _is_scalar(value):
                if key not in summaries:
                    summaries[key] = Summary()
                summaries[key].add(value, weight)

    def compute_mean(self) -> Observation:
        """The mean of each key."""
        return {key: summary.compute_mean() for key, summary in self._summaries.items()}

    def make_statistics(self) -> Observation:
        """The mean of each key, and its standard deviation under the key plus `.std`."""
        statistics: Observation = {}
        for key, summary in self._summaries.items():
            statistics[key], statistics[f"{key}.std"] = summary.make_statistics()
        return statistics

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the keys and their sums."""
        import json

        _undo_if_load_fails(self)
        try:
            keys = json.loads(str(serializer("_names", json.dumps(list(self._summaries)))))
        except KeyError:
            _warn_of_missing_sums()
            keys = []
        summaries = {key: self._summaries.get(key) or Summary() for key in keys}
        for index, summary in enumerate(summaries.values()):
            summary.serialize(serializer["_summaries"][str(index)])
        self._summaries = summaries
