"""Validation during training."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from catena.configuration import no_backprop_mode, using_config
from catena.dataset import convert
from catena.reporter import DictSummary, Observation, Reporter, report, report_scope
from catena.training import _batches
from catena.training.extension import PRIORITY_WRITER, Extension
from catena.training.extensions import util

if TYPE_CHECKING:
    from catena.training.trainer import Trainer
    from catena.types import DeviceSpec


class _EvaluationBar(util.ProgressBar):
    def __init__(self, iterator: Any) -> None:
        if not hasattr(iterator, "epoch_detail"):
            raise TypeError("a progress bar needs an iterator with `epoch_detail`")
        super().__init__()
        self._iterator, self._batches = iterator, 0

    def follow(self) -> Iterator[Any]:
        try:
            for batch in self._iterator:
                yield batch
                self._batches += 1
                self.update()
        finally:
            self.close()

    def get_lines(self) -> list[str]:
        done = min(self._iterator.epoch_detail, 1)
        speed, epoch_speed = self.update_speed(self._batches, done)
        return [
            self._bar_line("validation", done),
            f"{self._batches:10} iterations\n",
            self._speed_line(speed, 1 - done, epoch_speed),
        ]


class Evaluator(Extension):
    """Runs a model over an iterator in test mode, and reports the means of what it reports.

    Every batch weighs the same. `iterator` and `target` may be dictionaries, of which it uses
    "main". `eval_func` stands in for the model, and `eval_hook(evaluator)` is called first.
    """

    trigger = 1, "epoch"
    default_name = "validation"
    priority = PRIORITY_WRITER
    _shows_progress = False

    def __init__(
        self,
        iterator: Any,
        target: Any,
        converter: Callable[..., Any] = convert.concat_examples,
        device: DeviceSpec = None,
        eval_hook: Callable[[Evaluator], Any] | None = None,
        eval_func: Callable[..., Any] | None = None,
        *,
        progress_bar: bool = False,
    ) -> None:
        # Subclasses in many programs read these two by name.
        self._iterators, self._targets = _batches.by_name(iterator), _batches.by_name(target)
        self.converter, self.device = converter, _batches.device_or_none(device)
        self.eval_hook, self.eval_func = eval_hook, eval_func
        self._shows_progress = progress_bar
        for name, each in self._iterators.items():
            if getattr(each, "repeat", False):
                message = f"The iterator {name!r} repeats, so evaluation may never end."
                warnings.warn(f"{message} Make it with repeat=False.", stacklevel=2)

    def get_iterator(self, name: str) -> Any:
        """The iterator of this name."""
        return self._iterators[name]

    def get_all_iterators(self) -> dict[str, Any]:
        """Its iterators by name."""
        return dict(self._iterators)

    def get_target(self, name: str) -> Any:
        """The link of this name."""
        return self._targets[name]

    def get_all_targets(self) -> dict[str, Any]:
        """Its links by name."""
        return dict(self._targets)

    def __call__(self, trainer: Trainer | None = None) -> Observation:
        reporter = Reporter()
        for name, target in self._targets.items():
            path = name if self.name is None else f"{self.name}/{name}"
            reporter.add_observer(path, target)
            reporter.add_observers(path, target.namedlinks(skipself=True))
        with reporter, using_config("train", False):
            means = self.evaluate()
        report(means)
        return means

    def evaluate(self) -> Observation:
        """The pass itself, without a graph, which a subclass may replace. It needs a reporter."""
        model = self._targets["main"] if self.eval_func is None else self.eval_func
        if self.eval_hook is not None:
            self.eval_hook(self)
        batches = self._iterators["main"]
        if hasattr(batches, "reset"):
            batches.reset()
        else:
            batches = copy.copy(batches)
        summary = DictSummary()
        for batch in _EvaluationBar(batches).follow() if self._shows_progress else batches:
            observation: Observation = {}
            with report_scope(observation), no_backprop_mode():
                _batches.call_on(model, _batches.converted(self.converter, batch, self.device))
            summary.add(observation)
        return summary.compute_mean()

    def finalize(self) -> None:
        """Finalizes its iterators."""
        for iterator in self._iterators.values():
            if hasattr(iterator, "finalize"):
                iterator.finalize()
