"""Worker processes that fetch examples, each driven by one thread of the parent."""

from __future__ import annotations

import contextlib
import multiprocessing
import multiprocessing.util
import os
import pickle
import random
import signal
import socket
import struct
import threading
import traceback
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

import numpy

from catena.iterators._prefetching import FetchPool

_LENGTH = struct.Struct("Q")
_ONE_SECOND = struct.pack("ll", 1, 0)


def _send(channel: socket.socket, message: Any) -> None:
    channel.sendall(_LENGTH.pack(len(message)))
    channel.sendall(message)


def _receive(channel: socket.socket, is_alive: Callable[[], bool] = lambda: True) -> Any:
    def read(size: int) -> memoryview:
        whole = rest = numpy.empty(size, numpy.uint8).data
        while rest:
            try:
                # One call for all of it: after each, the thread has to wait for the GIL.
                count = channel.recv_into(rest, 0, socket.MSG_WAITALL)
            except BlockingIOError:
                if is_alive():
                    continue
                count = 0
            if count == 0:
                raise EOFError
            rest = rest[count:]
        return whole

    return read(*_LENGTH.unpack(read(_LENGTH.size)))


def _pickled_error(error: BaseException, doing: str) -> bytes:
    story = f"A worker of MultiprocessIterator failed to {doing}:\n"
    story += "".join(traceback.format_exception(error)).rstrip()
    try:
        error = pickle.loads(pickle.dumps(error))
        error.add_note(story)
    except Exception:
        error = RuntimeError(story)
    return pickle.dumps(error)


def _answer(dataset: Any, seed: int, indices: list[int], before: int) -> Any:
    examples = []
    for count, index in enumerate(indices, before):
        # Forked workers would all draw the same numbers, and a resumed run would draw others.
        numpy.random.seed([seed, *divmod(count, 2**32)])
        random.seed((count << 32 | seed) << 32 | 1)
        try:
            examples.append(dataset[index])
        except Exception as error:
            return _pickled_error(error, f"fetch example {index}")
    try:
        return ForkingPickler.dumps(examples, pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return _pickled_error(error, "pickle its examples")


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(channel: socket.socket, dataset: Any, seed: int) -> None:
    """A worker's whole life. With None for the data set, that is the first message."""
    # Ctrl-C reaches the whole process group, and it is the parent's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    channel.setblocking(True)
    with contextlib.suppress(EOFError, ConnectionError):
        if dataset is None:
            dataset = pickle.loads(_receive(channel))
        while True:
            _send(channel, _answer(dataset, seed, *pickle.loads(_receive(channel))))


class _Worker:
    """The parent's side of a process, which is replaced when it has died or done its tasks."""

    def __init__(self, dataset: Any, seed: int, most_tasks: int | None, lock: Any) -> None:
        self._dataset, self._seed, self._most_tasks, self._lock = dataset, seed, most_tasks, lock
        self._running: tuple[Any, socket.socket] | None = None
        self._is_closed = False
        self._tasks = 0

    def start(self) -> tuple[Any, socket.socket]:
        """The process and the channel to it."""
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the iterator was stopped while it fetched this batch")
            if self._running is not None:
                return self._running
            # `Process.start` hangs if a spawned child dies before it has read large arguments.
            # Only what must be inherited, such as a shared array, goes that way.
            pickled = None
            if multiprocessing.get_start_method() != "fork":
                with contextlib.suppress(RuntimeError):
                    pickled = ForkingPickler.dumps(self._dataset, pickle.HIGHEST_PROTOCOL)
            ours, theirs = socket.socketpair()
            with theirs, contextlib.ExitStack() as on_failure:
                on_failure.enter_context(ours)
                ours.setblocking(True)
                # A death closes the channel only if no other child has inherited its far end.
                ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _ONE_SECOND)
                arguments = theirs, None if pickled else self._dataset, self._seed
                process = multiprocessing.Process(target=_work, args=arguments, daemon=True)
                process.start()
                on_failure.pop_all()
            self._running, self._tasks = (process, ours), 0
            if pickled:
                with contextlib.suppress(ConnectionError):
                    _send(ours, pickled)
            return process, ours

    def fetch(self, indices: list[int], before: int) -> list[Any]:
        process, channel = self.start()
        try:
            _send(channel, pickle.dumps((indices, before)))
            message = _receive(channel, process.is_alive)
        except (EOFError, OSError):
            process.join(1)
            self._stop()
            raise RuntimeError(_obituary(process.exitcode, indices)) from None
        self._tasks += 1
        if self._tasks == self._most_tasks:
            self._stop()
        answer = pickle.loads(message)
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def _stop(self) -> None:
        with self._lock:
            running, self._running = self._running, None
            if running is not None:
                process, channel = running
                process.kill()
                process.join()
                channel.close()

    def close(self) -> None:
        self._is_closed = True
        self._stop()


def _obituary(code: int | None, indices: list[int]) -> str:
    how = f"exited with code {code}"
    if code is not None and code < 0:
        how = f"was ended by signal {-code} ({signal.strsignal(-code)})"
    hint = " The system may be out of memory." if code == -signal.SIGKILL else ""
    examples = ", ".join(map(str, indices[:8])) + ", ..." * (len(indices) > 8)
    return f"A worker of MultiprocessIterator {how} before it gave examples [{examples}].{hint}"


def _close_all(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.close()


class ProcessPool(FetchPool):
    """Processes made by `multiprocessing`'s start method. None outlives the pool or its parent."""

    def __init__(self, dataset: Any, seed: int, size: int, most_tasks: int | None) -> None:
        lock = threading.RLock()
        workers = [_Worker(dataset, seed, most_tasks, lock) for _ in range(size)]
        # It also runs at exit, and does nothing in a forked child.
        self._end_workers = multiprocessing.util.Finalize(
            None, _close_all, (workers,), exitpriority=10
        )
        try:
            for worker in workers:
                worker.start()
        except BaseException:
            self._end_workers()
            raise
        super().__init__(worker.fetch for worker in workers)

    def close(self) -> None:
        """Ends the processes at once, whatever they are doing."""
        super().close()
        self._end_workers()
