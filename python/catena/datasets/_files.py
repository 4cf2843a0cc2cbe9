"""Files that data sets read from, in any thread or process."""

from __future__ import annotations

import codecs
import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TextIO

Path = str | os.PathLike[str]


def open_text(
    path: Path, encoding: str | None = None, errors: str | None = None, newline: str | None = None
) -> TextIO:
    """`open`, except that the default is UTF-8, whose byte order mark is not part of the text."""
    if encoding is None or codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    return open(path, encoding=encoding, errors=errors, newline=newline)


@contextlib.contextmanager
def naming(what: str) -> Iterator[None]:
    """Adds to any error what was being read, which decoders do not say."""
    try:
        yield
    except Exception as error:
        error.add_note(f"This happened while reading {what}")
        raise


class SharedFile:
    """`with` gives the open file to one thread at a time.

    Each process opens it anew, since forked ones would share one position. It pickles as its path.
    """

    _file: Any = None

    def __init__(self, opener: Callable[..., Any], path: Any, *options: Any) -> None:
        # The program may change its folder before a worker opens the file.
        path = os.path.abspath(path) if isinstance(path, str | os.PathLike) else path
        self._recipe = opener, path, *options
        self._locks: dict[int, threading.RLock] = {}
        self._file, self._owner = opener(path, *options), os.getpid()
        self._is_closed = False

    def __enter__(self) -> Any:
        process = os.getpid()
        lock = self._locks.setdefault(process, threading.RLock())
        with lock:
            if self._is_closed:
                raise ValueError(f"{self._recipe[1]} has been closed")
            if self._owner != process:
                opener, *arguments = self._recipe
                # Closing the inherited one could move the parent's position.
                self._inherited = self._file
                self._file, self._owner = opener(*arguments), process
            lock.acquire()
        return self._file

    def __exit__(self, *error: object) -> None:
        self._locks[os.getpid()].release()

    def close(self) -> None:
        """Later uses raise ValueError."""
        self._is_closed = True
        if self._file is not None:
            self._file.close()

    __del__ = close

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._recipe
