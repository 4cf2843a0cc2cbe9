"""The iterator that fetches examples when they are asked for."""

from __future__ import annotations

from typing import Any

from catena.datasets.tuple_dataset import TupleDataset
from catena.iterators._epochs import EpochIterator


class SerialIterator(EpochIterator):
    """Gives lists of `batch_size` examples, by default shuffled anew in each epoch.

    With `repeat`, an epoch's last batch is filled from the next. Without, it may be short.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        repeat: bool = True,
        shuffle: bool | None = None,
        order_sampler: Any = None,
    ) -> None:
        super().__init__(dataset, batch_size, repeat, shuffle, order_sampler)

    def __next__(self) -> list[Any]:
        if self._is_over():
            raise StopIteration
        step = self._plan(self.current_position)
        self._move(step)
        dataset = self.dataset
        if type(dataset) is TupleDataset:
            return dataset._take(step.indices)
        return [dataset[index] for index in step.indices]

    next = __next__
