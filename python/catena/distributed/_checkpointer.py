"""Snapshots of every rank, from which a job that was cut short goes on."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import TYPE_CHECKING, Any

from catena import serializers
from catena.errors import ArgumentError, DistributedError
from catena.training.extension import Extension
from catena.training.extensions._files import Folder, replacing

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.training.trainer import Trainer


class _MultiNodeCheckpointer(Extension):
    # After the others, whose state it saves.
    priority = -100

    def __init__(
        self, job: str, comm: CommunicatorBase, kept: int, gc_interval: int, path: Folder | None
    ) -> None:
        # A trainer sets `name`.
        self._job, self._kept, self._gc_interval = job, kept, gc_interval
        self.comm, self.path = comm, path
        self._iterations: list[int] = []

    def _folder(self, trainer: Any = None) -> Folder:
        if self.path is None:
            self.path = getattr(trainer, "out", None)
        if self.path is None:
            raise ArgumentError("create_multi_node_checkpointer: without a trainer it needs `path`")
        return self.path or "."

    def _file_name(self, iteration: int) -> str:
        return f"{self._job}.{self.comm.rank}of{self.comm.size}.{iteration}"

    def _remove(self, iterations: list[int]) -> None:
        for iteration in iterations:
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(self._folder(), self._file_name(iteration)))

    def _keep_newest(self, count: int) -> None:
        # Past this point all ranks have completed the newest.
        self.comm.barrier()
        stale = max(len(self._iterations) - count, 0)
        self._remove(self._iterations[:stale])
        del self._iterations[:stale]

    def __call__(self, trainer: Trainer) -> None:
        self.save(trainer, trainer.updater.iteration)

    def save(self, target: Any, iteration: int) -> None:
        with replacing(self._folder(target), self._file_name(iteration)) as path:
            serializers.save_npz(path, target, compression=False)
        if iteration not in self._iterations:
            self._iterations.append(iteration)
        if len(self._iterations) >= self._kept + self._gc_interval:
            self._keep_newest(self._kept)

    def maybe_load(self, trainer: Any, optimizer: Any = None, path: Folder | None = None) -> None:
        self.path = path if self.path is None else self.path
        folder, comm = self._folder(trainer), self.comm
        pattern = re.compile(rf"{re.escape(self._job)}\.{comm.rank}of(\d+)\.(\d+)")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        own = {(int(m[1]), int(m[2])) for m in map(pattern.fullmatch, names) if m}
        found = comm.allgather_obj(own)
        if sizes := {size for each in found for size, _ in each} - {comm.size}:
            facts = f"{self._job!r} in {folder} was saved by {min(sizes)} ranks, not {comm.size}"
            raise DistributedError(f"maybe_load: {facts}")
        self._iterations = sorted(iteration for _, iteration in set.intersection(*found))
        if self._iterations:
            newest = self._iterations[-1]
            serializers.load_npz(os.path.join(folder, self._file_name(newest)), trainer)
            # Another rank could otherwise complete such a set with a file of this run.
            self._remove([iteration for _, iteration in own if iteration not in self._iterations])

    def finalize(self) -> None:
        if self._iterations and sys.exception() is None:
            self._keep_newest(0)


def create_multi_node_checkpointer(
    name: str,
    comm: CommunicatorBase,
    cp_interval: int = 5,
    gc_interval: int = 5,
    path: Folder | None = None,
) -> Any:
    """An extension that saves each rank's trainer in `path`, by default the trainer's `out`.

    Its `maybe_load(trainer)` loads the newest snapshot that all ranks completed, if there is one.
    After every `gc_interval` snapshots it deletes all but `cp_interval`, and all once training has
    ended without an error. Without a trainer, call `save(target, iteration)` and `finalize()`.
    """
    if not name or os.sep in name:
        raise ArgumentError(f"create_multi_node_checkpointer: {name!r} cannot start a file's name")
    if min(cp_interval, gc_interval) < 1:
        raise ArgumentError("create_multi_node_checkpointer: both intervals must be at least 1")
    return _MultiNodeCheckpointer(name, comm, cp_interval, gc_interval, path)
