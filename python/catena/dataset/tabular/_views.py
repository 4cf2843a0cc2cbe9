"""The tables that the methods of `TabularDataset` give."""

from __future__ import annotations

import bisect
import itertools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy

from catena.dataset.dataset_mixin import _from_start
from catena.dataset.tabular.delegate_dataset import DelegateDataset
from catena.dataset.tabular.tabular_dataset import Columns, Rows, TabularDataset


def pick(values: Sequence[Any], rows: Rows) -> Any:
    """Those rows of a list or a range."""
    if rows is None:
        return values
    return values[rows] if isinstance(rows, slice) else [values[row] for row in rows]


def _as_rows(rows: range | list[int]) -> Rows:
    if not isinstance(rows, range):
        return rows
    if not rows:
        return slice(0, 0, 1)
    return slice(rows.start, rows.stop if rows.stop >= 0 else None, rows.step)


def _call(function: Callable[..., Any], fields: Any) -> Any:
    if isinstance(fields, dict):
        return function(**fields)
    return function(*fields) if isinstance(fields, tuple) else function(fields)


def _group(places: Iterable[tuple[int, int]]) -> tuple[dict[int, list[int]], list[tuple[int, int]]]:
    """From pairs (table, index): what to ask of each table, and where each answer then is."""
    requests: dict[int, list[int]] = {}
    answers = []
    for table, index in places:
        request = requests.setdefault(table, [])
        answers.append((table, len(request)))
        request.append(index)
    return requests, answers


class _View(DelegateDataset):
    def convert(self, data: Any) -> Any:
        return self.dataset.convert(data)


class InMode(_View):
    def __init__(self, dataset: TabularDataset, mode: type) -> None:
        super().__init__(dataset)
        self._mode = mode

    @property
    def mode(self) -> type | None:
        return self._mode


class WithConverter(_View):
    def __init__(self, dataset: TabularDataset, converter: Callable[..., Any]) -> None:
        super().__init__(dataset)
        self._converter = converter

    def convert(self, data: Any) -> Any:
        return _call(self._converter, data)


class Slicer:
    def __init__(self, dataset: TabularDataset) -> None:
        self._dataset = dataset

    def __getitem__(self, choice: Any) -> TabularDataset:
        rows, keys = choice if isinstance(choice, tuple) else (choice, None)
        return _Part(self._dataset, rows, keys)


def _chosen_rows(rows: Any, size: int) -> range | list[int]:
    if isinstance(rows, slice):
        return range(size)[rows]
    if len(rows) == 0 or not all(isinstance(row, bool | numpy.bool_) for row in rows):
        return [_from_start(operator.index(row), size) for row in rows]
    if len(rows) != size:
        raise ValueError(f"a mask of {len(rows)} values does not fit a dataset of {size} examples")
    return list(itertools.compress(range(size), rows))


def _column_of(key: Any, keys: tuple[str, ...]) -> int:
    if isinstance(key, int | numpy.integer):
        if not -len(keys) <= key < len(keys):
            raise IndexError(f"there is no column {key} among {keys}")
        return int(key) % len(keys)
    if key not in keys:
        raise KeyError(f"there is no column {key!r} among {keys}")
    return keys.index(key)


class _Part(_View):
    def __init__(self, dataset: TabularDataset, rows: Any, keys: Any) -> None:
        super().__init__(dataset)
        self._rows = _chosen_rows(rows, len(dataset))
        self._is_single = keys is not None and not isinstance(keys, tuple | list)
        self._columns: Columns = None
        if keys is not None:
            chosen = [keys] if self._is_single else keys
            self._columns = tuple(_column_of(key, dataset.keys) for key in chosen)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def keys(self) -> tuple[str, ...]:
        return _pick_columns(self.dataset.keys, self._columns)

    @property
    def mode(self) -> type | None:
        if self._columns is None:
            return self.dataset.mode
        return None if self._is_single else self.dataset.mode or tuple

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        if self._columns is not None:
            key_indices = _pick_columns(self._columns, key_indices)
        return self.dataset.get_examples(_as_rows(pick(self._rows, indices)), key_indices)


def _pick_columns(values: Sequence[Any], columns: Columns) -> tuple[Any, ...]:
    return tuple(values if columns is None else [values[column] for column in columns])


class Stacked(_View):
    def __init__(self, *datasets: TabularDataset) -> None:
        super().__init__(datasets[0])
        for other in datasets:
            if other.keys != self.keys:
                raise ValueError(f"concat needs the same keys, not {self.keys} and {other.keys}")
        self._tables = datasets

    def __len__(self) -> int:
        return sum(map(len, self._tables))

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        if indices is None:
            parts = [table.get_examples(None, key_indices) for table in self._tables]
        elif isinstance(indices, slice):
            parts = [table.get_examples(rows, key_indices) for table, rows in self._split(indices)]
        else:
            return self._gather(indices, key_indices)
        if len(parts) == 1:
            return parts[0]
        columns = range(len(_pick_columns(self.keys, key_indices)))
        return tuple([value for part in parts for value in part[column]] for column in columns)

    def _starts(self) -> list[int]:
        return [0, *itertools.accumulate(map(len, self._tables))]

    def _split(self, indices: slice) -> list[tuple[TabularDataset, Rows]]:
        """The tables that a slice passes through, in its order, each with its share."""
        rows = range(len(self))[indices]
        shares = []
        for table, start in zip(self._tables, self._starts(), strict=False):
            first, stop, last = rows.start - start, rows.stop - start, len(table) - 1
            if rows.step > 0:
                share = range(max(first, first % rows.step), min(stop, last + 1), rows.step)
            else:
                share = range(
                    min(first, last + (first - last) % rows.step), max(stop, -1), rows.step
                )
            if share:
                shares.append((table, _as_rows(share)))
        return shares if rows.step > 0 else shares[::-1]

    def _gather(self, indices: list[int], key_indices: Columns) -> tuple[Any, ...]:
        starts = self._starts()
        rows = [_from_start(index, starts[-1]) for index in indices]
        tables = [bisect.bisect_right(starts, row) - 1 for row in rows]
        requests, answers = _group(
            (t, row - starts[t]) for t, row in zip(tables, rows, strict=True)
        )
        parts = {t: self._tables[t].get_examples(requests[t], key_indices) for t in requests}
        if len(parts) == 1:
            return parts[tables[0]]
        columns = range(len(_pick_columns(self.keys, key_indices)))
        return tuple([parts[t][column][at] for t, at in answers] for column in columns)


class Joined(_View):
    def __init__(self, *datasets: TabularDataset) -> None:
        super().__init__(datasets[0])
        self._tables = datasets
        lengths = [len(table) for table in datasets]
        if len(set(lengths)) > 1:
            raise ValueError(f"join needs datasets of one length, not {lengths}")
        if len(set(self.keys)) < len(self.keys):
            raise ValueError(f"join needs keys that differ, not {self.keys}")

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for table in self._tables for key in table.keys)

    @property
    def mode(self) -> type | None:
        return next(filter(None, (table.mode for table in self._tables)), tuple)

    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        tables = self._tables
        if key_indices is None:
            return tuple(column for table in tables for column in table.get_examples(indices, None))
        places = [
            (t, column) for t, table in enumerate(tables) for column in range(len(table.keys))
        ]
        requests, answers = _group(_pick_columns(places, key_indices))
        parts = {t: tables[t].get_examples(indices, tuple(requests[t])) for t in requests}
        return tuple(parts[t][at] for t, at in answers)


class _Mapped(_View):
    def __init__(self, dataset: TabularDataset, keys: Any, function: Callable[..., Any]) -> None:
        super().__init__(dataset)
        self._keys = tuple(keys) if isinstance(keys, tuple | list) else (keys,)
        self._function = function
        # The function's first result shows it.
        self._mode: type | None = None
        self._knows_mode = False

    @property
    def keys(self) -> tuple[str, ...]:
        return self._keys

    @property
    def mode(self) -> type | None:
        if not self._knows_mode:
            if len(self) == 0:
                return tuple if len(self._keys) != 1 else None
            self.get_examples([0], None)
        return self._mode

    def _apply(self, fields: Sequence[Any], columns: Columns) -> tuple[Any, ...]:
        if self.dataset.mode is dict:
            result = self._function(**dict(zip(self.dataset.keys, fields, strict=True)))
        else:
            result = self._function(*fields)
        mode = tuple if isinstance(result, tuple) else dict if isinstance(result, dict) else None
        if self._knows_mode and mode is not self._mode:
            raise ValueError(
                "a transform must always give a tuple, always a dict, or always neither"
            )
        self._mode, self._knows_mode = mode, True
        if mode is dict:
            return tuple(result[key] for key in _pick_columns(self._keys, columns))
        values = result if mode is tuple else (result,)
        if len(values) < len(self._keys):
            raise ValueError(f"the transform gave {len(values)} values for the keys {self._keys}")
        return _pick_columns(values[: len(self._keys)], columns)


class RowsMapped(_Mapped):
    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        inputs = zip(*self.dataset.get_examples(indices, None), strict=True)
        rows = [self._apply(fields, key_indices) for fields in inputs]
        columns = range(len(_pick_columns(self._keys, key_indices)))
        return tuple([row[column] for row in rows] for column in columns)


class ColumnsMapped(_Mapped):
    def get_examples(self, indices: Rows, key_indices: Columns) -> tuple[Any, ...]:
        columns = self._apply(self.dataset.get_examples(indices, None), key_indices)
        size = len(pick(range(len(self)), indices))
        for column in columns:
            if len(column) != size:
                raise ValueError(f"the transform gave {len(column)} rows for {size}")
        return columns
