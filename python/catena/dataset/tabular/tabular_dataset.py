"""The base of data sets of rows and named columns."""

from __future__ import annotations

import builtins
import importlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

from catena.dataset.convert import _stack
from catena.dataset.dataset_mixin import DatasetMixin

# A choice of rows or of columns. None stands for all.
Rows = list[int] | builtins.slice | None
Columns = tuple[int, ...] | None


def _views() -> Any:
    """They derive from the class below, so they cannot be imported before it."""
    return importlib.import_module("catena.dataset.tabular._views")


class TabularDataset(DatasetMixin):
    """A table. A subclass defines `__len__`, `keys`, `mode` and `get_examples`.

    Its methods give views, which fetch only the rows and columns that are asked of them.
    """

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of the columns."""
        raise NotImplementedError(f"{type(self).__name__} must define keys")

    @property
    def mode(self) -> type | None:
        """What an example is: a `tuple`, a `dict`, or with None the value of the only column."""
        raise NotImplementedError(f"{type(self).__name__} must define mode")

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        """Those columns of those rows, each a list or an array. None stands for all."""
        raise NotImplementedError(f"{type(self).__name__} must define get_examples")

    def _in_mode(self, fields: Sequence[Any]) -> Any:
        mode = self.mode
        if mode is dict:
            return dict(zip(self.keys, fields, strict=True))
        return fields[0] if mode is None else tuple(fields)

    def get_example(self, i: int) -> Any:
        """One row."""
        return self._in_mode([column[0] for column in self.get_examples([i], None)])

    def __iter__(self) -> Iterator[Any]:
        return (self.get_example(i) for i in range(len(self)))

    def fetch(self) -> Any:
        """All the columns, in the form that `mode` gives."""
        return self._in_mode(self.get_examples(None, None))

    def convert(self, data: Any) -> Any:
        """What `fetch` gave, with each column as an array."""

        def as_array(column: Any) -> Any:
            if hasattr(column, "ndim"):
                return column
            return _stack(column, None, None) if len(column) else numpy.empty(0)

        if isinstance(data, dict):
            return {key: as_array(column) for key, column in data.items()}
        return tuple(map(as_array, data)) if isinstance(data, tuple) else as_array(data)

    @property
    def slice(self) -> Any:
        """`slice[rows]` and `slice[rows, keys]` give a part of the table.

        Rows are a slice, indices or a mask. Keys are a name or an index, or a tuple of them.
        """
        return _views().Slicer(self)

    def astuple(self) -> TabularDataset:
        """A view whose examples are tuples."""
        return _views().InMode(self, tuple)

    def asdict(self) -> TabularDataset:
        """A view whose examples are dicts."""
        return _views().InMode(self, dict)

    def concat(self, *datasets: TabularDataset) -> TabularDataset:
        """Its rows and then those of the others, which must have the same keys."""
        return _views().Stacked(self, *datasets)

    def join(self, *datasets: TabularDataset) -> TabularDataset:
        """Its columns and then those of the others, which must have the same length."""
        return _views().Joined(self, *datasets)

    def transform(self, keys: Any, transform: Callable[..., Any]) -> TabularDataset:
        """A table with these keys, whose rows the function makes from the fields of each row."""
        return _views().RowsMapped(self, keys, transform)

    def transform_batch(self, keys: Any, transform_batch: Callable[..., Any]) -> TabularDataset:
        """The same with a function that takes and gives whole columns."""
        return _views().ColumnsMapped(self, keys, transform_batch)

    def with_converter(self, converter: Callable[..., Any]) -> TabularDataset:
        """A view whose `convert` calls this function with the columns as its arguments."""
        return _views().WithConverter(self, converter)
