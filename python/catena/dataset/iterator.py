"""The base of iterators over batches."""

from __future__ import annotations

from typing import Any, Self


class Iterator:
    """Gives batches. A subclass defines `__next__`.

    For a trainer it also has `epoch`, `epoch_detail`, `previous_epoch_detail` and `is_new_epoch`.
    """

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __next__")

    def next(self) -> Any:
        """The next batch."""
        return self.__next__()

    def finalize(self) -> None:
        """Frees what it holds. The end of a `with` block and deletion call it too."""

    def serialize(self, serializer: Any) -> None:
        """Saves or loads how far it has come."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.finalize()

    def __del__(self) -> None:
        self.finalize()
