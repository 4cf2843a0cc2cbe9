"""The lines of text files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any, TextIO

from catena.dataset.dataset_mixin import DatasetMixin, _from_start
from catena.datasets._files import Path, SharedFile, naming, open_text

Option = str | Sequence[str | None] | None


def _for_each_file(name: str, option: Option, count: int) -> Sequence[str | None]:
    if option is None or isinstance(option, str):
        return [option] * count
    if len(option) != count:
        raise ValueError(f"`{name}` has {len(option)} values for {count} files")
    return option


def _line_starts(file: TextIO) -> list[int]:
    starts = [0]
    with naming(f"{file.name} as {file.encoding}. Give `encoding` if it has another."):
        while file.readline():
            starts.append(file.tell())
    return starts[:-1]


class TextDataset(DatasetMixin):
    """Example i is line i with its newline, or for several files a tuple of their lines i.

    Only the places of the lines are kept in memory. `encoding`, `errors` and `newline` are those
    of `open`, for all files or for each, and the default is UTF-8. `filter_func` gets a line of
    each file, and says whether to keep them.
    """

    def __init__(
        self,
        paths: Path | Sequence[Path],
        encoding: Option = None,
        errors: Option = None,
        newline: Option = None,
        filter_func: Callable[..., bool] | None = None,
    ) -> None:
        paths = [paths] if isinstance(paths, str | os.PathLike) else paths
        if not paths:
            raise ValueError("`paths` names no file")
        options = dict(encoding=encoding, errors=errors, newline=newline)
        columns = [_for_each_file(name, option, len(paths)) for name, option in options.items()]
        self._files = [SharedFile(open_text, *row) for row in zip(paths, *columns, strict=True)]
        self._starts = []
        for shared in self._files:
            with shared as file:
                self._starts.append(_line_starts(file))
        counts = [len(starts) for starts in self._starts]
        if len(set(counts)) > 1:
            named = ", ".join(f"{path} has {n}" for path, n in zip(paths, counts, strict=True))
            raise ValueError(f"the files must have the same number of lines, but {named}")
        if filter_func is not None:
            kept = [i for i in range(counts[0]) if filter_func(*self._lines_at(i))]
            self._starts = [[starts[i] for i in kept] for starts in self._starts]

    def __len__(self) -> int:
        return len(self._starts[0])

    def _lines_at(self, index: int) -> tuple[str, ...]:
        lines = []
        for shared, starts in zip(self._files, self._starts, strict=True):
            with shared as file:
                file.seek(starts[index])
                lines.append(file.readline())
        return tuple(lines)

    def get_example(self, idx: int) -> Any:
        """The line, or the tuple of lines."""
        lines = self._lines_at(_from_start(idx, len(self)))
        return lines if len(lines) > 1 else lines[0]

    def close(self) -> None:
        """Closes the files."""
        with contextlib.ExitStack() as closing:
            for shared in self._files:
                closing.callback(shared.close)
