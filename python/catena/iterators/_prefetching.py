"""The fetching of batches ahead of their use.

Orders are drawn only inside `next`, on the caller's thread, so timing cannot change them.
"""

from __future__ import annotations

import collections
import concurrent.futures
import os
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from catena.iterators._epochs import EpochIterator, Step

# It gets indices, and the number of examples that come before them in the run.
Fetch = Callable[[list[int], int], list[Any]]


class FetchPool:
    """A thread for each function. They are daemons, so a stuck data set cannot hold up the exit."""

    def __init__(self, fetches: Iterable[Fetch]) -> None:
        self._tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._is_closed = False
        self._size = 0
        for fetch in fetches:
            threading.Thread(target=self._serve, args=(fetch,), daemon=True).start()
            self._size += 1

    def _serve(self, fetch: Fetch) -> None:
        for future, *arguments in iter(self._tasks.get, None):
            try:
                if self._is_closed:
                    raise RuntimeError("the iterator was stopped while it fetched this batch")
                future.set_result(fetch(*arguments))
            except BaseException as error:
                future.set_exception(error)

    def submit(self, indices: list[int], before: int) -> list[Future[list[Any]]]:
        """Shares a batch out, and returns its parts in order."""
        share = -(-len(indices) // self._size)
        parts: list[Future[list[Any]]] = []
        for start in range(0, len(indices), share):
            parts.append(Future())
            self._tasks.put((parts[-1], indices[start : start + share], before + start))
        return parts

    def close(self) -> None:
        """Each thread ends after the part that it is working on."""
        self._is_closed = True
        for _ in range(self._size):
            self._tasks.put(None)


class PrefetchingIterator(EpochIterator):
    """Keeps `n_prefetch` batches under way in a pool, which starts with the first `next`."""

    n_prefetch = 1
    _pool: FetchPool | None = None
    _pending: collections.deque[tuple[Step, list[Future[list[Any]]]]]
    # What the pending batches were planned from.
    _premises: tuple[Any, ...] = ()

    def _start_pool(self) -> FetchPool:
        raise NotImplementedError

    def _stop_pool(self) -> None:
        pool, self._pool = self._pool, None
        self._pending = collections.deque()
        if pool is not None:
            pool.close()

    def _present_premises(self) -> tuple[Any, ...]:
        place = self.epoch, self.current_position, self.batch_size, self.repeat
        return os.getpid(), id(self.dataset), id(self._orders), *place

    def _fill(self, pool: FetchPool, count: int) -> None:
        while len(self._pending) < count:
            ahead = sum(step.epochs for step, _ in self._pending)
            if self._is_over(ahead):
                return
            position = self._pending[-1][0].position if self._pending else self.current_position
            step = self._plan(position, ahead)
            before = (self.epoch + ahead) * self._epoch_size() + position
            self._pending.append((step, pool.submit(step.indices, before)))

    def _wait(self, parts: list[Future[list[Any]]]) -> None:
        concurrent.futures.wait(parts)

    def __next__(self) -> list[Any]:
        if self._is_over():
            raise StopIteration
        try:
            if self._pool is None or self._premises != self._present_premises():
                self._stop_pool()
                self._pool = self._start_pool()
            self._fill(self._pool, self.n_prefetch)
            self._wait(self._pending[0][1])
            self._fill(self._pool, self.n_prefetch + 1)
        except BaseException:
            # Such as Ctrl-C. The position has not moved, and a later call starts a new pool.
            self._stop_pool()
            raise
        step, parts = self._pending.popleft()
        self._move(step)
        self._premises = self._present_premises()
        # Held so that no other object can get the same id.
        self._planned_from = self.dataset, self._orders
        if self._is_over():
            self._stop_pool()
        return [example for part in parts for example in part.result()]

    next = __next__

    def reset(self) -> None:
        """Goes back to the start of epoch 0, with a new order and new workers."""
        self._stop_pool()
        super().reset()

    def finalize(self) -> None:
        """Ends the workers."""
        self._stop_pool()

    def __getstate__(self) -> dict[str, Any]:
        running = "_pool", "_pending", "_premises", "_planned_from"
        return {name: value for name, value in vars(self).items() if name not in running}
