"""Curves of reported values."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from catena.reporter import DictSummary
from catena.training import _state
from catena.training.extension import Extension
from catena.training.extensions import _files, _plotting
from catena.training.extensions.log_report import _with_progress
from catena.training.util import TriggerSpec, get_trigger

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


class PlotReport(Extension):
    """Draws the mean of each of `y_keys` per interval against `x_key`, if matplotlib is installed.

    The picture is `filename`, or else `file_name`. `postprocess(figure, axes, summary)` may change
    it before it is saved.
    """

    def __init__(
        self,
        y_keys: str | Iterable[str],
        x_key: str = "iteration",
        trigger: TriggerSpec = (1, "epoch"),
        postprocess: Callable[[Any, Any, DictSummary], Any] | None = None,
        filename: str | None = None,
        marker: str | None = "x",
        grid: bool = True,
        *,
        file_name: str = "plot.png",
    ) -> None:
        _plotting.check_matplotlib()
        self._y_keys = [y_keys] if isinstance(y_keys, str) else list(y_keys)
        self._x_key, self._marker, self._grid = x_key, marker, grid
        self._trigger, self._postprocess = get_trigger(trigger), postprocess
        self._file_name = file_name if filename is None else filename
        self._summary = DictSummary()
        self._curves: dict[str, list[Any]] = {key: [] for key in self._y_keys}

    @staticmethod
    def available() -> bool:
        """Whether matplotlib is installed. It warns if not."""
        return _plotting.check_matplotlib()

    def __call__(self, trainer: Trainer) -> None:
        seen = trainer.observation
        self._summary.add({key: seen[key] for key in (self._x_key, *self._y_keys) if key in seen})
        if not (self._trigger(trainer) or trainer.is_before_training):
            return
        means = _with_progress(self._summary, trainer)
        for key in self._y_keys:
            if key in means:
                self._curves.setdefault(key, []).append((means[self._x_key], means[key]))
        if _plotting.has_matplotlib() and any(map(self._curves.get, self._y_keys)):
            self._save(trainer.out)
        self._summary = DictSummary()

    def _save(self, folder: _files.Folder) -> None:
        from matplotlib import pyplot

        figure, axes = pyplot.subplots()
        try:
            axes.set_xlabel(_plotting.as_text(self._x_key))
            axes.grid(self._grid)
            for key in filter(self._curves.get, self._y_keys):
                xs, ys = zip(*self._curves[key], strict=True)
                axes.plot(xs, ys, marker=self._marker, label=_plotting.as_text(key))
            if self._postprocess is not None:
                self._postprocess(figure, axes, self._summary)
            axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1))
            with _files.replacing(folder, self._file_name) as path:
                _plotting.save(figure, path)
        finally:
            pyplot.close(figure)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the curves and the interval so far."""
        self._curves = _state.serialize_json(serializer, f"_plot_{self._file_name}", self._curves)
        if _state.has_additions(serializer):
            _state.serialize_part(serializer, "_trigger", self._trigger)
            self._summary.serialize(serializer["_summary"])
