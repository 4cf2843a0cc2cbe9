"""Files that are replaced whole or not at all."""

from __future__ import annotations

import contextlib
import io
import os
import stat
from collections.abc import Iterator
from typing import IO, Any

from catena.errors import FileError

FilePath = str | bytes | os.PathLike[Any]
File = FilePath | IO[bytes]


def is_path(file: object) -> bool:
    return isinstance(file, str | bytes | os.PathLike)


@contextlib.contextmanager
def writing(file: Any) -> Iterator[IO[bytes]]:
    """A file object as it is, or a new file that takes the path's place once it is complete."""
    if not is_path(file):
        yield file
        return
    mode = os.stat(file).st_mode if os.path.exists(file) else None
    if mode is not None and not stat.S_ISREG(mode):
        # A pipe or a device can be neither replaced nor sought in.
        image = io.BytesIO()
        yield image
        with open(file, "wb") as device:
            device.write(image.getbuffer())
        return
    target = os.path.realpath(os.fsdecode(file))
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".catena-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "x+b") as stream:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.remove(temporary)
        if isinstance(error, OSError) and error.errno and error.filename in (None, temporary):
            error.filename = os.fspath(file)
        raise
    _sync_folder(folder)


def _sync_folder(folder: str) -> None:
    # Some file systems refuse this, and the file is in place either way.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def reading(file: Any) -> Iterator[IO[bytes]]:
    """A file object as it is, or the file at a path."""
    with open(file, "rb") if is_path(file) else contextlib.nullcontext(file) as stream:
        yield stream


@contextlib.contextmanager
def parsing(what: str) -> Iterator[None]:
    """Makes a `FileError` of whatever a parser raises: a `KeyError` would mean a missing value."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise FileError(f"cannot read {what}: {error or type(error).__name__}") from error


def name_of(stream: object) -> str:
    return str(getattr(stream, "name", "the file"))
