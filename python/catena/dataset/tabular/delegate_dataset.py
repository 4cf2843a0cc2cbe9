"""A table that stands for another."""

from __future__ import annotations

from typing import Any

from catena.dataset.tabular.tabular_dataset import Columns, Rows, TabularDataset


class DelegateDataset(TabularDataset):
    """Takes its rows from `dataset`. Derive from it to give a composed table a class."""

    def __init__(self, dataset: TabularDataset) -> None:
        self.dataset = dataset

    def __len__(self) -> int:
        return len(self.dataset)

    @property
    def keys(self) -> tuple[str, ...]:
        return self.dataset.keys

    @property
    def mode(self) -> type | None:
        return self.dataset.mode

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        return self.dataset.get_examples(indices, key_indices)
