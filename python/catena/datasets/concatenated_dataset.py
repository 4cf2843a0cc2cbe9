"""Data sets one after another."""

from __future__ import annotations

from typing import Any

from catena.dataset.dataset_mixin import DatasetMixin


class ConcatenatedDataset(DatasetMixin):
    """The examples of the first data set, then those of the second, and so on."""

    def __init__(self, *datasets: Any) -> None:
        self._datasets = datasets

    def __len__(self) -> int:
        return sum(map(len, self._datasets))

    def get_example(self, i: int) -> Any:
        """The example at this index. A negative one counts from the end."""
        rest = i + len(self) if i < 0 else i
        for dataset in self._datasets:
            size = len(dataset)
            if 0 <= rest < size:
                return dataset[rest]
            rest -= size
        raise IndexError(f"index {i} is out of range for a dataset of {len(self)} examples")
