"""Triggers that watch the mean of a reported value over each interval."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from catena.reporter import DictSummary
from catena.training import _state
from catena.training.util import TriggerSpec, get_trigger

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


class _IntervalMean:
    def __init__(self, trigger: TriggerSpec) -> None:
        self._trigger, self._summary = get_trigger(trigger), DictSummary()

    def observe(self, trainer: Trainer, key: str) -> bool:
        """Whether an interval has ended."""
        if key in trainer.observation:
            self._summary.add({key: trainer.observation[key]})
        return self._trigger(trainer)

    def take(self, key: str) -> float | None:
        means, self._summary = _state.float_means(self._summary), DictSummary()
        return means.get(key)

    def serialize(self, serializer: AbstractSerializer) -> None:
        _state.serialize_part(serializer, "interval_trigger", self._trigger)
        self._summary.serialize(serializer["summary"])


class BestValueTrigger:
    """Fires when an interval's mean of `key` is the first, or `compare(best, mean)` holds.

    NaN is never the best.
    """

    def __init__(
        self, key: str, compare: Callable[[float, float], bool], trigger: TriggerSpec = (1, "epoch")
    ) -> None:
        self._key, self._is_beaten = key, compare
        self._mean = _IntervalMean(trigger)
        self._best_value: float | None = None

    def __call__(self, trainer: Trainer) -> bool:
        if not self._mean.observe(trainer, self._key):
            return False
        mean, best = self._mean.take(self._key), self._best_value
        if mean is None:
            raise KeyError(f"{self._key} was not reported, only {sorted(trainer.observation)}")
        if math.isnan(mean) or (best is not None and not self._is_beaten(best, mean)):
            return False
        self._best_value = mean
        return True

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the best value and the interval so far."""
        self._mean.serialize(serializer)
        self._best_value = _state.serialize_float(serializer, "best_value", self._best_value)


class MaxValueTrigger(BestValueTrigger):
    """Fires when an interval's mean of `key` is the highest so far."""

    def __init__(self, key: str, trigger: TriggerSpec = (1, "epoch")) -> None:
        super().__init__(key, operator.lt, trigger)


class MinValueTrigger(BestValueTrigger):
    """Fires when an interval's mean of `key` is the lowest so far."""

    def __init__(self, key: str, trigger: TriggerSpec = (1, "epoch")) -> None:
        super().__init__(key, operator.gt, trigger)


class EarlyStoppingTrigger:
    """Stops training after `patience` checks (3) without a better `monitor`, or at `max_trigger`.

    `mode` is "max", "min" or "auto", which seeks the maximum if the key contains "accuracy".
    `patients` is an older spelling of `patience`.
    """

    def __init__(
        self,
        check_trigger: TriggerSpec = (1, "epoch"),
        monitor: str = "main/loss",
        patience: int | None = None,
        mode: str = "auto",
        verbose: bool = False,
        max_trigger: TriggerSpec = (100, "epoch"),
        *,
        patients: int | None = None,
    ) -> None:
        if patience is not None and patients is not None:
            raise TypeError("Both 'patience' and 'patients' are given. They are one argument.")
        if mode not in ("max", "min", "auto"):
            warnings.warn(f"mode {mode!r} is not 'max' or 'min', so it means 'auto'", stacklevel=2)
        self.patience = next(each for each in (patience, patients, 3) if each is not None)
        self.monitor, self.verbose = monitor, verbose
        self._seeks_max = mode == "max" or (mode != "min" and "accuracy" in monitor)
        self.best = -math.inf if self._seeks_max else math.inf
        self.count = 0
        self._mean = _IntervalMean(check_trigger)
        self._limit: Any = get_trigger(max_trigger)
        if verbose:
            print(f"early stopping: operator is {'greater' if self._seeks_max else 'less'}")

    def __call__(self, trainer: Trainer) -> bool:
        is_check = self._mean.observe(trainer, self.monitor)
        if self._limit(trainer):
            return True
        if not is_check:
            return False
        mean = self._mean.take(self.monitor)
        if mean is None:
            warnings.warn(f"{self.monitor} is not in observation", stacklevel=2)
            return False
        if mean > self.best if self._seeks_max else mean < self.best:
            self.best, self.count = mean, 0
        else:
            self.count += 1
        stops = self.count >= self.patience
        if stops and self.verbose:
            print(f"Epoch {trainer.updater.epoch}: early stopping")
        return stops

    def get_training_length(self) -> tuple[float, str]:
        """That of `max_trigger`."""
        return self._limit.get_training_length()

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the best value, the checks since then and the interval so far."""
        if _state.has_additions(serializer):
            self._mean.serialize(serializer)
            _state.serialize_part(serializer, "max_trigger", self._limit)
            self.best = serializer("best", float(self.best))
            self.count = serializer("count", self.count)
