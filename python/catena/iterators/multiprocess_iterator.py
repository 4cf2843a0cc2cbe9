"""The iterator that fetches examples in other processes."""

from __future__ import annotations

import concurrent.futures
import os
import pickle
import warnings
import zlib
from typing import Any

import numpy

from catena.iterators._epochs import at_least_one
from catena.iterators._prefetching import FetchPool, PrefetchingIterator
from catena.iterators._saved_state import optional


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class MultiprocessIterator(PrefetchingIterator):
    """Gives the batches of `SerialIterator`, while processes fetch the next `n_prefetch`.

    In them `numpy.random` and `random` are seeded for each example, so random transforms follow
    the parent's NumPy seed and resume from a snapshot. A batch that takes over `dataset_timeout`
    seconds gives a warning. `shared_mem` is ignored, since examples may have any size.
    """

    class TimeoutWarning(RuntimeWarning):
        """A batch is taking longer than `dataset_timeout`."""

    _is_finalized = False
    _seed = 0

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        repeat: bool = True,
        shuffle: bool | None = None,
        n_processes: int | None = None,
        n_prefetch: int = 1,
        shared_mem: int | None = None,
        order_sampler: Any = None,
        dataset_timeout: float | None = 30.0,
        maxtasksperchild: int | None = None,
    ) -> None:
        self.n_processes = at_least_one("n_processes", n_processes or _usable_cores())
        self.n_prefetch = max(n_prefetch, 1)
        self.shared_mem = shared_mem
        self.dataset_timeout = dataset_timeout
        if maxtasksperchild is not None:
            at_least_one("maxtasksperchild", maxtasksperchild)
        self._most_tasks = maxtasksperchild
        super().__init__(dataset, batch_size, repeat, shuffle, order_sampler)

    def _start_pool(self) -> FetchPool:
        from catena.iterators._processes import ProcessPool

        if self._is_finalized:
            raise RuntimeError("this MultiprocessIterator has been finalized")
        return ProcessPool(self.dataset, self._seed, self.n_processes, self._most_tasks)

    def _present_premises(self) -> tuple[Any, ...]:
        return *super()._present_premises(), self._seed

    def _wait(self, parts: list[concurrent.futures.Future[list[Any]]]) -> None:
        if concurrent.futures.wait(parts, self.dataset_timeout).not_done:
            warnings.warn(
                f"Stalled dataset is detected: a batch has taken over {self.dataset_timeout} s. "
                "If it is only slow, raise `dataset_timeout`. If it uses a library that does not "
                "survive a fork, call `multiprocessing.set_start_method('forkserver')` first.",
                self.TimeoutWarning,
                stacklevel=3,
            )
            super()._wait(parts)

    def reset(self) -> None:
        """Goes back to the start of epoch 0. New workers then see the data set as it is now."""
        if self._is_finalized:
            raise NotImplementedError("a MultiprocessIterator cannot be reset once it is finalized")
        super().reset()
        # To draw the seed would change the orders that follow.
        state: Any = numpy.random.get_state(legacy=False)
        self._seed = zlib.crc32(pickle.dumps(state["state"], protocol=4), self._seed)

    def serialize(self, serializer: Any) -> None:
        """Saves or loads what `SerialIterator` does, and the seed of the workers."""
        seed = int(optional(serializer, "worker_seed", self._seed, self._seed))
        super().serialize(serializer)
        self._seed = seed

    def finalize(self) -> None:
        """Ends the processes for good."""
        self._is_finalized = True
        super().finalize()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_is_finalized": False}
