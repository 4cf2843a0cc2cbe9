"""Writing a file so that a failure leaves the earlier one."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

Folder = str | os.PathLike[str]


@contextlib.contextmanager
def replacing(folder: Folder, name: str) -> Iterator[str]:
    """Gives a path with the same last part to write to. That file then becomes `folder/name`."""
    import tempfile

    home, base = os.path.split(os.path.join(folder, name))
    home = home or "."
    os.makedirs(home, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tmp", dir=home) as scratch:
        draft = os.path.join(scratch, base)
        yield draft
        with open(draft, "rb") as file:
            os.fsync(file.fileno())
        os.replace(draft, os.path.join(home, base))


def write_text(folder: Folder, name: str, text: str) -> None:
    with replacing(folder, name) as path, open(path, "w", encoding="utf-8") as file:
        file.write(text)
