"""Data sets side by side, as tuples."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy


def _common_length(datasets: Mapping[Any, Any]) -> int:
    lengths = {name: len(dataset) for name, dataset in datasets.items()}
    if not lengths:
        raise ValueError("no datasets are given")
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the datasets must have one length, but have {lengths}")
    return next(iter(lengths.values()))


class TupleDataset:
    """Example i is the tuple of example i of each data set. A slice gives a list of tuples."""

    def __init__(self, *datasets: Any) -> None:
        self._length = _common_length(dict(enumerate(datasets)))
        self._datasets = datasets

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        fields = [dataset[index] for dataset in self._datasets]
        return list(zip(*fields, strict=True)) if isinstance(index, slice) else tuple(fields)

    def _take(self, indices: list[int]) -> list[Any]:
        """Those examples. Over arrays, no Python code runs for each."""
        if all(type(dataset) is numpy.ndarray for dataset in self._datasets):
            return list(zip(*[map(x.__getitem__, indices) for x in self._datasets], strict=True))
        return [self[index] for index in indices]
