"""The parts of an iterator's snapshot that Chainer's lack, and that a load can do without."""

from __future__ import annotations

from typing import Any

import numpy

from catena import _load_journal

_TWISTER_WORDS = 624


def optional(serializer: Any, key: str, value: Any, missing: Any) -> Any:
    """`serializer(key, value)`, or `missing` if the snapshot has no such key."""
    try:
        return serializer(key, value)
    except KeyError:
        return missing


def _serialize_part(serializer: Any, key: str, part: Any) -> Any:
    """Integers go as int64, which every format has."""
    if isinstance(part, dict):
        return {name: _serialize_part(serializer, f"{key}_{name}", part[name]) for name in part}
    if isinstance(part, numpy.ndarray):
        return serializer(key, part.astype(numpy.int64)).astype(part.dtype)
    if isinstance(part, int):
        words = serializer(key, numpy.frombuffer(part.to_bytes(16, "little"), "<i8").copy())
        return int.from_bytes(words.tobytes(), "little")
    return serializer(key, part) if isinstance(part, float) else part


def _is_same(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return all(_is_same(a[name], b[name]) for name in a)
    return bool(numpy.all(a == b))


def serialize_stream(serializer: Any, key: str, stream: Any) -> None:
    """Saves or loads the state of a `Generator`, a `RandomState` or `numpy.random`."""
    is_generator = isinstance(stream, numpy.random.Generator)
    if not (is_generator or stream is numpy.random or isinstance(stream, numpy.random.RandomState)):
        return
    before = stream.bit_generator.state if is_generator else stream.get_state(legacy=False)
    try:
        after = _serialize_part(serializer, key, before)
    except KeyError:
        return
    # A save must not undo what another thread has drawn meanwhile.
    if _is_same(before, after):
        return
    # NumPy would read past its table.
    if after["state"].get("pos", 0) > _TWISTER_WORDS:
        raise ValueError("the random state in the snapshot is damaged")
    _load_journal.on_failure(lambda: _set_state(stream, before))
    _set_state(stream, after)


def _set_state(stream: Any, state: dict[str, Any]) -> None:
    if isinstance(stream, numpy.random.Generator):
        stream.bit_generator.state = state
    else:
        stream.set_state(state)
