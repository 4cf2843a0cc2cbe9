"""The base of data sets that make one example at a time."""

from __future__ import annotations

from typing import Any

import numpy


class DatasetMixin:
    """Gives `[]` to a class that defines `__len__` and `get_example`."""

    def __getitem__(self, index: Any) -> Any:
        """One example, or a list of them for a slice, a list or an array of indices."""
        if isinstance(index, slice):
            index = range(*index.indices(len(self)))
        elif not isinstance(index, (list, numpy.ndarray)):
            return self.get_example(index)
        return [self.get_example(i) for i in index]

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def get_example(self, i: int) -> Any:
        """The example at this index. It raises IndexError past the end."""
        raise NotImplementedError(f"{type(self).__name__} must define get_example")


def _from_start(index: int, size: int) -> int:
    """An index that may count from the end, checked and counted from the start."""
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of range for a dataset of {size} examples")
    return index + size if index < 0 else index
