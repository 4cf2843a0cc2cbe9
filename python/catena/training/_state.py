"""What the parts of a trainer share when they save and load themselves."""

from __future__ import annotations

import functools
import random
import warnings
from typing import TYPE_CHECKING, Any

import numpy

from catena import _load_journal
from catena.reporter import DictSummary, Observation, _undo_if_load_fails

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer


def serialize_part(serializer: AbstractSerializer, key: str, part: Any) -> None:
    """Triggers and extensions may be plain functions, which have no state."""
    if hasattr(part, "serialize"):
        _undo_if_load_fails(part)
        part.serialize(serializer[key])


def has_additions(serializer: AbstractSerializer) -> bool:
    """Marks a part that saves more than Chainer's does, or tells whether a file has the mark."""
    try:
        serializer("_additions", True)
    except KeyError:
        return False
    return True


def warn_of_missing(what: str) -> None:
    warnings.warn(f"The snapshot lacks {what}, which is inferred instead.", stacklevel=3)


def serialize_json(serializer: AbstractSerializer, key: str, value: Any) -> Any:
    """Returns the value itself unless the file holds another."""
    import json

    text = json.dumps(value, default=_as_plain)
    stored = str(serializer(key, text))
    return value if stored == text else json.loads(stored)


def _as_plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
    return value.tolist()


def as_json_document(value: Any) -> str:
    import json

    return json.dumps(value, indent=4, default=_as_plain)


def serialize_float(serializer: AbstractSerializer, key: str, value: Any) -> float | None:
    stored = serializer(key, None if value is None else float(value))
    stored = numpy.asarray(stored).item()
    return None if stored is None else float(stored)


def float_means(summary: DictSummary) -> dict[str, float]:
    """This waits for the GPU."""
    return {key: float(mean) for key, mean in summary.compute_mean().items()}


def scalars_of(observation: Observation) -> dict[str, float]:
    summary = DictSummary()
    summary.add({key: value for key, value in observation.items() if not isinstance(value, tuple)})
    return float_means(summary)


def undo_draws_if_load_fails() -> None:
    """From the start of the load, since a parameter that gets its shape from it draws too."""
    state = numpy.random.get_state(legacy=False)
    _load_journal.on_failure(functools.partial(numpy.random.set_state, state))
    _load_journal.on_failure(functools.partial(random.setstate, random.getstate()))


def serialize_random_streams(serializer: AbstractSerializer) -> None:
    """Shuffling, dropout and users' augmentation draw from these two."""
    from catena.iterators._saved_state import serialize_stream

    state = random.getstate()
    serialize_stream(serializer, "_numpy_random", numpy.random)
    stored = serialize_json(serializer, "_python_random", state)
    if stored is not state:
        version, words, spare_normal = stored
        random.setstate((version, tuple(words), spare_normal))
