"""Ways to write a snapshot: at once, or in the background while training goes on.

A writer in the background has its own copy of the arrays. If it fails, its next call or
`finalize` raises.
"""

from __future__ import annotations

import atexit
import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy

import catena
from catena.training.extensions._files import Folder, replacing

# It takes a path, the target, and the writer's keywords. The default is `save_npz`.
SaveFunction = Callable[..., Any]


def _save_npz(path: str, target: Any, **kwds: Any) -> None:
    catena.serializers.save_npz(path, target, **kwds)


def _frozen(target: Any) -> Any:
    if not isinstance(target, dict):
        return target
    return {key: x.copy() if isinstance(x, numpy.ndarray) else x for key, x in target.items()}


class Writer:
    """Is called with a file's name, its folder and the target, which is arrays by key."""

    def __call__(self, filename: str, outdir: Folder, target: Any) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def finalize(self) -> None:
        """Waits until all is written."""

    def save(
        self, filename: str, outdir: Folder, target: Any, savefun: SaveFunction, **kwds: Any
    ) -> None:
        """Has `savefun` write a new file, which replaces an earlier one only once it is whole."""
        with replacing(outdir, filename) as path:
            savefun(path, target, **kwds)


class SimpleWriter(Writer):
    """Writes at once, with `savefun(path, target, **kwds)`."""

    def __init__(self, savefun: SaveFunction = _save_npz, **kwds: Any) -> None:
        self._savefun, self._kwds = savefun, kwds

    def __call__(self, filename: str, outdir: Folder, target: Any) -> None:
        self.save(filename, outdir, target, self._savefun, **self._kwds)


class _Thread(threading.Thread):
    """Its `join` raises what its work raised."""

    _failure: Exception | None = None

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:
            self._failure = error

    def join(self, timeout: float | None = None) -> None:
        super().join(timeout)
        if self._failure is not None:
            raise self._failure


def _process(work: Callable[..., Any], *args: Any) -> Any:
    import multiprocessing

    return multiprocessing.Process(target=_run_to_the_end, args=(work, *args))


def _run_to_the_end(work: Callable[..., Any], *args: Any) -> None:
    import signal

    # Ctrl-C reaches every process of the terminal, and the trainer then waits for this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    work(*args)


def _join(worker: Any) -> None:
    worker.join()
    code = getattr(worker, "exitcode", None)
    if isinstance(code, int) and code != 0:
        raise RuntimeError(f"the process that writes snapshots failed with exit code {code}")


class StandardWriter(Writer):
    """Starts a worker for each snapshot, once the one before has ended."""

    def __init__(self, savefun: SaveFunction = _save_npz, **kwds: Any) -> None:
        self._savefun, self._kwds = savefun, kwds
        self._worker: Any = None

    def __call__(self, filename: str, outdir: Folder, target: Any) -> None:
        self._wait()
        worker = self.create_worker(filename, outdir, _frozen(target), **self._kwds)
        worker.start()
        self._worker = worker

    def create_worker(self, filename: str, outdir: Folder, target: Any, **kwds: Any) -> Any:
        """Something with `start` and `join` that writes this snapshot."""
        raise NotImplementedError(f"{type(self).__name__} must define create_worker")

    def _job(self, filename: str, outdir: Folder, target: Any, **kwds: Any) -> Callable[[], None]:
        return functools.partial(self.save, filename, outdir, target, self._savefun, **kwds)

    def _wait(self) -> None:
        worker, self._worker = self._worker, None
        if worker is not None:
            _join(worker)

    def finalize(self) -> None:
        """Waits for the last worker."""
        self._wait()


class ThreadWriter(StandardWriter):
    """Writes each snapshot in a new thread."""

    def create_worker(self, filename: str, outdir: Folder, target: Any, **kwds: Any) -> Any:
        """A thread that writes this snapshot."""
        return _Thread(target=self._job(filename, outdir, target, **kwds))


class ProcessWriter(StandardWriter):
    """Writes each snapshot in a new process."""

    def create_worker(self, filename: str, outdir: Folder, target: Any, **kwds: Any) -> Any:
        """A process that writes this snapshot."""
        return _process(self._job(filename, outdir, target, **kwds))


class QueueWriter(Writer):
    """Puts snapshots in a queue for one consumer, which calls `task(filename, outdir, target)`."""

    def __init__(
        self, savefun: SaveFunction = _save_npz, task: Callable[..., Any] | None = None
    ) -> None:
        self._task = self.create_task(savefun) if task is None else task
        self._queue: Any = None
        self._consumer: Any = None

    def __call__(self, filename: str, outdir: Folder, target: Any) -> None:
        if self._consumer is not None and not self._consumer.is_alive():
            self.finalize()
        if self._consumer is None:
            self._queue = self.create_queue()
            consumer = self.create_consumer(self._queue)
            consumer.start()
            self._consumer = consumer
            atexit.register(self.finalize)
        self._queue.put((self._task, filename, outdir, _frozen(target)))

    def create_task(self, savefun: SaveFunction) -> Callable[..., Any]:
        """What writes one snapshot."""
        return SimpleWriter(savefun)

    def create_queue(self) -> Any:
        """A queue with `put`, `get`, `task_done` and `join`."""
        raise NotImplementedError(f"{type(self).__name__} must define create_queue")

    def create_consumer(self, q: Any) -> Any:
        """A thread or process, not yet started, that runs `consume(q)`."""
        raise NotImplementedError(f"{type(self).__name__} must define create_consumer")

    def consume(self, q: Any) -> None:
        """Writes the snapshots in the queue until it gives None."""
        while (job := q.get()) is not None:
            job[0](job[1], job[2], job[3])
            q.task_done()
        q.task_done()

    def finalize(self) -> None:
        """Waits until the queue is empty, and ends the consumer."""
        consumer, self._consumer = self._consumer, None
        if consumer is None:
            return
        atexit.unregister(self.finalize)
        self._queue.put(None)
        try:
            # In this order, since the queue would wait for ever for a consumer that has failed.
            _join(consumer)
            self._queue.join()
        finally:
            # What a failed consumer left in a pipe must not keep this process from ending.
            if hasattr(self._queue, "cancel_join_thread"):
                self._queue.cancel_join_thread()


class ThreadQueueWriter(QueueWriter):
    """Writes all snapshots in one thread."""

    def create_queue(self) -> Any:
        """A queue between threads."""
        import queue

        return queue.Queue()

    def create_consumer(self, q: Any) -> Any:
        """The thread."""
        return _Thread(target=self.consume, args=(q,), daemon=True)


class ProcessQueueWriter(QueueWriter):
    """Writes all snapshots in one process. `savefun` and `task` must be picklable."""

    def __init__(
        self, savefun: SaveFunction = _save_npz, task: Callable[..., Any] | None = None
    ) -> None:
        import pickle

        super().__init__(savefun, task)
        # The queue would only print this error, and drop the snapshot.
        pickle.dumps(self._task)

    def create_queue(self) -> Any:
        """A queue between processes."""
        import multiprocessing

        return multiprocessing.JoinableQueue()

    def create_consumer(self, q: Any) -> Any:
        """The process."""
        return _process(self.consume, q)
