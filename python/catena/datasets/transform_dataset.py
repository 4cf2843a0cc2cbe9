"""A data set seen through a function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from catena.dataset.dataset_mixin import DatasetMixin


class TransformDataset(DatasetMixin):
    """Example i is `transform(dataset[i])`, computed each time that it is asked for."""

    def __init__(self, dataset: Any, transform: Callable[[Any], Any]) -> None:
        self._dataset = dataset
        self._transform = transform

    def __len__(self) -> int:
        return len(self._dataset)

    def get_example(self, i: int) -> Any:
        """The transformed example."""
        return self._transform(self._dataset[i])
