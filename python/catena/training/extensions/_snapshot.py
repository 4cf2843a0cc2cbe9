"""Snapshots of a trainer, or of any other object that can be serialized."""

from __future__ import annotations

import contextlib
import os
import re
import string
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any

import catena
from catena.training.extension import Extension
from catena.training.extensions._files import Folder
from catena.training.extensions.snapshot_writers import SaveFunction, SimpleWriter

if TYPE_CHECKING:
    from catena.training.trainer import Trainer

FileName = str | Callable[[Any], str]
_COUNTERS = ("iteration", "epoch", "epoch_detail", "elapsed_time")


def _snapshots_in(folder: Folder, template: str) -> list[str]:
    """The files that the template could have named, the oldest first."""
    folder, template = os.path.join(folder, os.path.dirname(template)), os.path.basename(template)
    pattern = ""
    for literal, field, _, _ in string.Formatter().parse(template):
        pattern += re.escape(literal)
        if field is not None:
            # So that a copy such as `snapshot_iter_5.best` is not taken for one.
            pattern += r" *\d+(\.\d+)? *" if field.endswith(_COUNTERS) else ".+"
    if not os.path.isdir(folder):
        return []
    with os.scandir(folder) as entries:
        files = [each for each in entries if re.fullmatch(pattern, each.name) and each.is_file()]
    # Times can tie. Of two numbers the longer is then the later.
    files.sort(key=lambda file: (file.stat().st_mtime_ns, len(file.name), file.name))
    return [file.path for file in files]


class _Snapshot(Extension):
    trigger = 1, "epoch"
    priority = -100

    def __init__(
        self,
        target: Any,
        filename: FileName,
        condition: Callable[[], bool] | None,
        writer: Callable[[str, Folder, Any], Any],
        snapshot_on_error: bool,
        n_retains: int,
        autoload: bool,
    ) -> None:
        self.filename: Any = filename
        self.condition, self.writer = condition, writer
        self.n_retains, self.autoload = n_retains, autoload
        self._target, self._saves_on_error = target, snapshot_on_error
        self._folder: Folder | None = None

    def _subject(self, trainer: Trainer) -> Any:
        return trainer if self._target is None else self._target

    def initialize(self, trainer: Trainer) -> None:
        if self.autoload and (paths := _snapshots_in(trainer.out, self.filename)):
            catena.serializers.load_npz(paths[-1], self._subject(trainer))

    def __call__(self, trainer: Trainer) -> None:
        if self.condition is None or self.condition():
            self._write(trainer)

    def on_error(self, trainer: Trainer, exc: Exception, tb: TracebackType | None) -> None:
        if self._saves_on_error:
            self._write(trainer)

    def _write(self, trainer: Trainer) -> None:
        serializer = catena.serializers.DictionarySerializer()
        self._subject(trainer).serialize(serializer)
        name = self.filename(trainer) if callable(self.filename) else self.filename.format(trainer)
        self.writer(name, trainer.out, serializer.target)
        self._folder = trainer.out
        self._remove_stale()

    def _remove_stale(self) -> None:
        if self.n_retains > 0 and self._folder is not None:
            for path in _snapshots_in(self._folder, self.filename)[: -self.n_retains]:
                with contextlib.suppress(FileNotFoundError):
                    os.remove(path)

    def finalize(self) -> None:
        if hasattr(self.writer, "finalize"):
            self.writer.finalize()
        # A writer in the background may have added files since.
        self._remove_stale()


def snapshot(
    savefun: SaveFunction | None = None,
    filename: FileName = "snapshot_iter_{.updater.iteration}",
    *,
    target: Any = None,
    condition: Callable[[], bool] | None = None,
    writer: Callable[[str, Folder, Any], Any] | None = None,
    snapshot_on_error: bool = False,
    n_retains: int = -1,
    autoload: bool = False,
    num_retain: int | None = None,
) -> Extension:
    """An extension that saves the trainer, or `target`, by default after every epoch.

    `filename` is formatted with the trainer, or is a function of it. A positive `n_retains` (once
    `num_retain`) deletes all but that many files, and `autoload` starts from the latest.
    """
    if savefun is not None and writer is not None:
        raise TypeError("a writer has its own `savefun`, so pass only one of the two")
    n_retains = n_retains if num_retain is None else num_retain
    if (autoload or n_retains > 0) and (callable(filename) or "{" in os.path.dirname(filename)):
        raise ValueError("autoload and n_retains need a format string as filename, in one folder")
    if writer is None:
        writer = SimpleWriter() if savefun is None else SimpleWriter(savefun)
    return _Snapshot(target, filename, condition, writer, snapshot_on_error, n_retains, autoload)


def snapshot_object(
    target: Any, filename: FileName, savefun: SaveFunction | None = None, **kwargs: Any
) -> Extension:
    """`snapshot` of a target, such as a model."""
    return snapshot(savefun, filename, target=target, **kwargs)
