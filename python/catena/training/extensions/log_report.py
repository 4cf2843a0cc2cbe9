"""The log of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from catena.reporter import DictSummary
from catena.training import _state
from catena.training.extension import Extension
from catena.training.extensions import _files
from catena.training.util import TriggerSpec, get_trigger

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


def _with_progress(summary: DictSummary, trainer: Trainer) -> dict[str, Any]:
    updater = trainer.updater
    progress = {"epoch": updater.epoch, "iteration": updater.iteration}
    return {**_state.float_means(summary), **progress, "elapsed_time": trainer.elapsed_time}


class LogReport(Extension):
    """Adds the means of `keys`, by default all, to `log` for each interval, and writes it as JSON.

    An entry also has `epoch`, `iteration` and `elapsed_time`, and `postprocess` may change it.
    `filename`, or else `log_name`, is formatted with the entry. `log_name=None` writes no file.
    """

    def __init__(
        self,
        keys: Iterable[str] | None = None,
        trigger: TriggerSpec = (1, "epoch"),
        postprocess: Callable[[dict[str, Any]], Any] | None = None,
        filename: str | None = None,
        *,
        log_name: str | None = "log",
    ) -> None:
        self._keys = None if keys is None else list(keys)
        self._trigger, self._postprocess = get_trigger(trigger), postprocess
        self._log_name = log_name if filename is None else filename
        self._summary = DictSummary()
        self._log: list[dict[str, Any]] = []

    @property
    def log(self) -> list[dict[str, Any]]:
        """The entries so far."""
        return self._log

    def __call__(self, trainer: Trainer) -> None:
        values = trainer.observation
        if self._keys is not None:
            values = {key: values[key] for key in self._keys if key in values}
        self._summary.add(values)
        if not (self._trigger(trainer) or trainer.is_before_training):
            return
        entry, self._summary = _with_progress(self._summary, trainer), DictSummary()
        if self._postprocess is not None:
            self._postprocess(entry)
        self._log.append(entry)
        if self._log_name is not None:
            name = self._log_name.format(**entry)
            _files.write_text(trainer.out, name, _state.as_json_document(self._log))

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the log and the interval so far."""
        _state.serialize_part(serializer, "_trigger", self._trigger)
        self._summary.serialize(serializer["_summary"])
        self._log = _state.serialize_json(serializer, "_log", self._log)
