"""Data sets kept as a file of pickles, one for each example."""

from __future__ import annotations

import contextlib
import io
import multiprocessing.util
import os
import pickle
import shutil
import tempfile
import threading
from collections.abc import Iterator
from typing import Any, Self

from catena.dataset.dataset_mixin import DatasetMixin, _from_start
from catena.datasets._files import Path, SharedFile, naming


class PickleDatasetWriter:
    """Writes examples to a binary file, for `PickleDataset` to read."""

    def __init__(self, writer: Any, protocol: int = pickle.HIGHEST_PROTOCOL) -> None:
        self._writer = writer
        self._protocol = protocol

    def write(self, x: Any) -> None:
        """Adds an example. One that cannot be pickled leaves the file as it was."""
        self._writer.write(pickle.dumps(x, self._protocol))

    def flush(self) -> None:
        """Makes what was written so far readable."""
        if hasattr(self._writer, "flush"):
            self._writer.flush()

    def close(self) -> None:
        """Closes the file."""
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _ReplacingWriter(PickleDatasetWriter):
    """Writes beside an earlier file, and takes its place at the first `flush` or `close`."""

    _draft: str | None = None

    def __init__(self, path: Path, protocol: int) -> None:
        self._path, self._owner = os.path.realpath(path), os.getpid()
        descriptor, draft = tempfile.mkstemp(dir=os.path.dirname(self._path), prefix=".partial-")
        super().__init__(os.fdopen(descriptor, "wb"), protocol)
        shutil.copymode(self._path, draft)
        self._draft = draft

    def flush(self) -> None:
        super().flush()
        if self._draft is not None:
            os.fsync(self._writer.fileno())
            os.replace(self._draft, self._path)
            self._draft = None

    def _discard(self) -> None:
        draft, self._draft = self._draft, None
        if draft is not None:
            os.remove(draft)
        super().close()

    def close(self) -> None:
        try:
            if self._draft is not None:
                self.flush()
        finally:
            self._discard()

    def __exit__(self, *error: object) -> None:
        if error[0] is None:
            self.close()
        else:
            self._discard()

    def __del__(self) -> None:
        if self._draft is not None and self._owner == os.getpid():
            self.close()


class _SharedStream:
    """What `SharedFile` is for a stream that the user has opened."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._lock = stream, threading.RLock()
        multiprocessing.util.register_after_fork(self, _SharedStream._enter_child)

    def _enter_child(self) -> None:
        self._lock = threading.RLock()
        if hasattr(self._stream, "after_fork"):
            self._stream.after_fork()
        elif type(self._stream) is io.BufferedReader and not self._stream.closed:
            # Forked processes share the position of a plain file.
            with contextlib.suppress(OSError, TypeError, AttributeError):
                own = open(os.fspath(self._stream.name), "rb")  # noqa: SIM115
                self._inherited, self._stream = self._stream, own

    def __enter__(self) -> Any:
        self._lock.acquire()
        return self._stream

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def close(self) -> None:
        self._stream.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._stream,)


def _pickle_starts(file: Any) -> Iterator[int]:
    file.seek(0)
    while True:
        start = file.tell()
        if not file.read(1):
            return
        file.seek(start)
        with naming(f"the pickle at byte {start} of {getattr(file, 'name', 'the dataset')}"):
            pickle.load(file)
        yield start


class PickleDataset(DatasetMixin):
    """Reads examples from a seekable binary file. Pickles can run code, so trust the file.

    If the reader has a method `after_fork`, each forked worker calls it.
    """

    def __init__(self, reader: Any) -> None:
        if not isinstance(reader, SharedFile) and not reader.seekable():
            raise ValueError("the reader of a PickleDataset must be seekable")
        self._source = reader if isinstance(reader, SharedFile) else _SharedStream(reader)
        with self._source as file:
            self._starts = list(_pickle_starts(file))

    def __len__(self) -> int:
        return len(self._starts)

    def get_example(self, index: int) -> Any:
        """The example, read from the file."""
        with self._source as file:
            file.seek(self._starts[_from_start(index, len(self._starts))])
            return pickle.load(file)

    def close(self) -> None:
        """Closes the file."""
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def open_pickle_dataset(path: Path) -> PickleDataset:
    """The data set in this file. Threads and worker processes can share it."""
    return PickleDataset(SharedFile(open, path, "rb"))


def open_pickle_dataset_writer(
    path: Path, protocol: int = pickle.HIGHEST_PROTOCOL
) -> PickleDatasetWriter:
    """A writer to this path. An earlier file there stays until the first `flush` or `close`."""
    if os.path.isfile(path):
        return _ReplacingWriter(path, protocol)
    return PickleDatasetWriter(open(path, "wb"), protocol)
