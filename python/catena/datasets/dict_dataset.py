"""Data sets side by side, as dicts."""

from __future__ import annotations

from typing import Any

from catena.datasets.tuple_dataset import _common_length


class DictDataset:
    """Example i maps each keyword to example i of its data set. A slice gives a list of dicts."""

    def __init__(self, **datasets: Any) -> None:
        self._length = _common_length(datasets)
        self._datasets = datasets

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        fields = {key: dataset[index] for key, dataset in self._datasets.items()}
        if not isinstance(index, slice):
            return fields
        return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
