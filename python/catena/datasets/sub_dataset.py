"""Parts of a data set, and the usual ways to split one."""

from __future__ import annotations

import warnings
from typing import Any

import numpy

from catena.dataset.dataset_mixin import DatasetMixin, _from_start


class SubDataset(DatasetMixin):
    """The examples from `start` up to `finish`, of the data set as `order` permutes it."""

    def __init__(self, dataset: Any, start: int, finish: int, order: Any = None) -> None:
        size = len(dataset)
        if not 0 <= start <= finish <= size:
            raise ValueError(f"{start} to {finish} is not within a dataset of {size} examples")
        if order is not None and len(order) != size:
            raise ValueError(f"the order has {len(order)} indices, and the dataset {size} examples")
        self._dataset, self._start, self._finish, self._order = dataset, start, finish, order

    def __len__(self) -> int:
        return self._finish - self._start

    def get_example(self, i: int) -> Any:
        """The example at this index of the part."""
        index = self._start + _from_start(i, self._finish - self._start)
        return self._dataset[index if self._order is None else self._order[index]]


Pair = tuple[SubDataset, SubDataset]


def _shuffled(dataset: Any, seed: int | None) -> Any:
    return numpy.random.RandomState(seed).permutation(len(dataset))


def split_dataset(dataset: Any, split_at: int, order: Any = None) -> Pair:
    """The first `split_at` examples, and the rest."""
    if not isinstance(split_at, int | numpy.integer):
        raise TypeError(f"split_at must be an integer, not {type(split_at).__name__}")
    first = SubDataset(dataset, 0, split_at, order)
    return first, SubDataset(dataset, split_at, len(dataset), order)


def split_dataset_random(dataset: Any, first_size: int, seed: int | None = None) -> Pair:
    """So many examples at random, and the rest. Only `seed` makes the choice repeatable."""
    return split_dataset(dataset, first_size, _shuffled(dataset, seed))


def split_dataset_n(dataset: Any, n: int, order: Any = None) -> list[SubDataset]:
    """`n` parts of one size. Examples that are left over are in none."""
    if n < 1:
        raise ValueError(f"a dataset cannot be split into {n} parts")
    size = len(dataset) // n
    return [SubDataset(dataset, part * size, (part + 1) * size, order) for part in range(n)]


def split_dataset_n_random(dataset: Any, n: int, seed: int | None = None) -> list[SubDataset]:
    """`n` random parts of one size."""
    return split_dataset_n(dataset, n, _shuffled(dataset, seed))


def get_cross_validation_datasets(
    dataset: Any, n_folds: int | None = None, order: Any = None, *, n_fold: int | None = None
) -> list[Pair]:
    """A pair (training, test) for each fold. Each example is in one test part, the last first."""
    if n_fold is not None:
        warnings.warn("`n_fold` is now called `n_folds`", DeprecationWarning, stacklevel=2)
        n_folds = n_fold if n_folds is None else n_folds
    if n_folds is None or n_folds < 1:
        raise ValueError(f"n_folds must be at least 1, not {n_folds}")
    size = len(dataset)
    order = numpy.arange(size) if order is None else order
    pairs = []
    for fold in reversed(range(n_folds)):
        start, finish = size * fold // n_folds, size * (fold + 1) // n_folds
        test_last = numpy.roll(order, size - finish)
        pairs.append(split_dataset(dataset, size - (finish - start), test_last))
    return pairs


def get_cross_validation_datasets_random(
    dataset: Any, n_folds: int | None = None, seed: int | None = None, *, n_fold: int | None = None
) -> list[Pair]:
    """The same over the examples in a random order."""
    return get_cross_validation_datasets(dataset, n_folds, _shuffled(dataset, seed), n_fold=n_fold)
