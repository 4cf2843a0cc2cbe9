"""Iterators that give every rank the same batches."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.dataset import Iterator
from catena.errors import ArgumentError
from catena.iterators import ShuffleOrderSampler
from catena.training._state import serialize_json

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.serializer import AbstractSerializer

__all__ = ["create_multi_node_iterator", "create_synchronized_iterator"]

_PROGRESS = "epoch epoch_detail previous_epoch_detail is_new_epoch current_position repeat".split()


class _MultiNodeIterator(Iterator):
    def __init__(self, actual: Any, comm: CommunicatorBase, master: int) -> None:
        self._actual: Any = actual if comm.rank == master else None
        self._comm, self._master = comm, master
        self._progress: dict[str, Any] = {}
        self._share(None)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_progress", ()):
            return self._progress[name]
        if vars(self).get("_actual") is None:
            raise AttributeError(f"a multi-node iterator has {name!r} only on its master's rank")
        return getattr(self._actual, name)

    def _share(self, batch: Any) -> Any:
        own = {name: getattr(self._actual, name, None) for name in _PROGRESS}
        batch, self._progress = self._comm.bcast_obj((batch, own), root=self._master)
        return batch

    def __next__(self) -> Any:
        batch = self._share(None if self._actual is None else next(self._actual, None))
        if batch is None:
            raise StopIteration
        return batch

    def reset(self) -> None:
        if self._actual is not None:
            self._actual.reset()
        self._share(None)

    def finalize(self) -> None:
        if hasattr(self._actual, "finalize"):
            self._actual.finalize()

    def serialize(self, serializer: AbstractSerializer) -> None:
        if self._actual is not None:
            self._actual.serialize(serializer)
        self._progress = serialize_json(serializer, "shared_progress", self._progress)


def create_multi_node_iterator(
    actual_iterator: Any, communicator: CommunicatorBase, rank_master: int = 0
) -> Any:
    """Gives all ranks the master's batches, so each `next` is collective. The others' is unused."""
    return _MultiNodeIterator(actual_iterator, communicator, rank_master)


def create_synchronized_iterator(actual_iterator: Any, communicator: CommunicatorBase) -> Any:
    """Resets the iterator, and makes it shuffle alike on all ranks, with no further traffic."""
    if not hasattr(actual_iterator, "order_sampler"):
        raise ArgumentError("create_synchronized_iterator: the iterator has no order_sampler")
    seed = communicator.bcast_obj(numpy.random.randint(2**32))
    actual_iterator.order_sampler = ShuffleOrderSampler(numpy.random.RandomState(seed))
    actual_iterator.reset()
    return actual_iterator
