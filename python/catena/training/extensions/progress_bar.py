"""The progress of a run, on a terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING, TextIO

from catena.training.extension import Extension
from catena.training.extensions import util

if TYPE_CHECKING:
    from catena.training.trainer import Trainer


class _TrainingBar(util.ProgressBar):
    trainer: Trainer
    length: tuple[float, str] | None = None

    def get_lines(self) -> list[str]:
        updater = self.trainer.updater
        iteration, epochs = updater.iteration, updater.epoch_detail
        speed, epoch_speed = self.update_speed(iteration, epochs)
        this_epoch = self._bar_line("this epoch", epochs % 1)
        position = f"{iteration:10} iter, {updater.epoch} epoch"
        find_length = getattr(self.trainer.stop_trigger, "get_training_length", lambda: None)
        length = self.length or find_length()
        if length is None:
            return [this_epoch, f"{position}\n", self._speed_line(speed, None, 0)]
        total, unit = length
        done, rate = (iteration, speed) if unit == "iteration" else (epochs, epoch_speed)
        return [
            self._bar_line("total", min(done / total, 1)),
            this_epoch,
            f"{position} / {total} {unit}s\n",
            self._speed_line(speed, total - done, rate),
        ]


class ProgressBar(Extension):
    """Shows how far training is, its speed and the time left, every `update_interval` iterations.

    `training_length`, such as `(20, "epoch")`, is by default that of the stop trigger.
    """

    def __init__(
        self,
        training_length: tuple[float, str] | None = None,
        update_interval: int = 100,
        bar_length: int = 50,
        out: TextIO | None = None,
    ) -> None:
        self._update_interval = update_interval
        self._bar = _TrainingBar(bar_length, out)
        self._bar.length = training_length

    def __call__(self, trainer: Trainer) -> None:
        if trainer.updater.iteration % self._update_interval == 0:
            self._bar.trainer = trainer
            self._bar.update()

    def finalize(self) -> None:
        """Erases the bar."""
        self._bar.close()
