"""Triggers that count iterations, epochs or seconds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from catena.reporter import _serialize_total
from catena.training import _state

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer

# In place of a position that an old snapshot does not have.
_UNKNOWN = -1


class _ProgressTrigger:
    """Remembers how far training was at its last call, so it need not be called every time."""

    def __init__(self, unit: str) -> None:
        if unit not in ("epoch", "iteration"):
            raise ValueError(f"a trigger's unit is 'epoch' or 'iteration', not {unit!r}")
        self.unit = unit
        self._seen_iteration, self._seen_epochs = 0, 0.0

    def _advance(self, trainer: Trainer) -> tuple[float, float]:
        """The position at the last call, and now."""
        updater = trainer.updater
        iteration, epochs = self._seen_iteration, self._seen_epochs
        self._seen_iteration = updater.iteration
        if self.unit == "iteration":
            self._seen_epochs = getattr(updater, "epoch_detail", epochs)
            now = self._seen_iteration
            return now - 1 if iteration == _UNKNOWN else iteration, now
        self._seen_epochs = updater.epoch_detail
        if epochs == _UNKNOWN:
            before = updater.previous_epoch_detail
            epochs = self._seen_epochs if before is None else before
        return epochs, self._seen_epochs

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the position at its last call."""
        try:
            self._seen_iteration = serializer("previous_iteration", self._seen_iteration)
            self._seen_epochs = serializer("previous_epoch_detail", float(self._seen_epochs))
        except KeyError:
            _state.warn_of_missing(f"the last position of a {type(self).__name__}")
            self._seen_iteration = self._seen_epochs = _UNKNOWN


class IntervalTrigger(_ProgressTrigger):
    """Fires every `period` iterations or epochs. A number of epochs may be fractional."""

    def __init__(self, period: float, unit: str) -> None:
        super().__init__(unit)
        if period == 0:
            raise ValueError(f"the period of a trigger cannot be 0 {unit}s")
        self.period = period

    def __call__(self, trainer: Trainer) -> bool:
        before, now = self._advance(trainer)
        return before // self.period != now // self.period

    def get_training_length(self) -> tuple[float, str]:
        """The period and its unit."""
        return self.period, self.unit

    def __str__(self) -> str:
        return f"{type(self).__name__}({self.period}, {self.unit!r})"


class ManualScheduleTrigger(_ProgressTrigger):
    """Fires at the given iterations or epochs. After the last of them it is `finished`."""

    def __init__(self, points: float | Iterable[float], unit: str) -> None:
        super().__init__(unit)
        self.points = list(points) if isinstance(points, Iterable) else [points]
        self.finished = False

    def __call__(self, trainer: Trainer) -> bool:
        before, now = self._advance(trainer)
        self.finished = all(point <= now for point in self.points)
        return any(before < point <= now for point in self.points)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the position at its last call, and `finished`."""
        super().serialize(serializer)
        try:
            self.finished = bool(serializer("finished", self.finished))
        except KeyError:
            _state.warn_of_missing("whether a ManualScheduleTrigger has finished")


class OnceTrigger:
    """Fires at its first call, and with `call_on_resume` at the first of each resumed run too."""

    def __init__(self, call_on_resume: bool = False) -> None:
        self._is_new = True
        self._owes_this_run = call_on_resume

    @property
    def finished(self) -> bool:
        """Whether it will not fire again."""
        return not (self._is_new or self._owes_this_run)

    def __call__(self, trainer: Trainer) -> bool:
        fires = not self.finished
        self._is_new = self._owes_this_run = False
        return fires

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads whether it has fired."""
        try:
            self._is_new = bool(serializer("_flag_first", self._is_new))
        except KeyError:
            _state.warn_of_missing("whether a OnceTrigger has fired")
            self._is_new = False


class TimeTrigger:
    """Fires once for every `period` seconds of the trainer's `elapsed_time`."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._next_time = float(period)

    def __call__(self, trainer: Trainer) -> bool:
        fires = trainer.elapsed_time > self._next_time
        if fires:
            self._next_time += self._period
        return fires

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads when it fires next."""
        self._next_time = _serialize_total(serializer, "next_time", self._next_time)
