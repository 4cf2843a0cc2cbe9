"""Tables made of arrays, lists and functions."""

from __future__ import annotations

import uuid
from typing import Any

from catena.backend import is_array
from catena.dataset.tabular._views import pick
from catena.dataset.tabular.tabular_dataset import Columns, Rows, TabularDataset


class _Column(TabularDataset):
    def __init__(self, key: str | None, values: Any) -> None:
        self._key = f"_{uuid.uuid4().hex}" if key is None else key
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    @property
    def keys(self) -> tuple[str, ...]:
        return (self._key,)

    @property
    def mode(self) -> None:
        return None

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        values = self._values
        if indices is not None:
            values = values[indices] if is_array(values) else pick(values, indices)
        return (values,) * (1 if key_indices is None else len(key_indices))


def _table(key: Any, source: Any, size: int | None) -> TabularDataset:
    if not callable(source):
        return _Column(key, source)
    if key is None:
        raise ValueError("from_data: a function needs a key, as in (key, function)")
    if size is None:
        raise ValueError("from_data: give `size`, since no column is an array or a list")
    return _Column(None, range(size)).transform(key, source)


def _is_keyed(item: Any) -> bool:
    """Whether it is (key, source) or (keys, function), and not two columns."""
    if not (isinstance(item, tuple) and len(item) == 2):
        return False
    return isinstance(item[0], str) or (isinstance(item[0], tuple) and callable(item[1]))


def from_data(data: Any, *, size: int | None = None) -> TabularDataset:
    """A table from one column, or from a tuple or a dict of columns.

    A column is an array, a list, `(key, array or list)` or `(key or keys, function of the index)`.
    `size` is needed when all are functions.
    """
    if isinstance(data, dict):
        columns = list(data.items())
    elif isinstance(data, tuple) and not _is_keyed(data):
        columns = [item if _is_keyed(item) else (None, item) for item in data]
    else:
        key, source = data if _is_keyed(data) else (None, data)
        return _table(key, source, size)
    if not columns:
        raise ValueError("from_data: no columns are given")
    if size is None:
        size = next((len(source) for _, source in columns if not callable(source)), None)
    first, *others = (_table(key, source, size) for key, source in columns)
    table = first.join(*others)
    return table.asdict() if isinstance(data, dict) else table.astuple()
