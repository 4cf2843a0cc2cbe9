"""The record of a load under way, from which one that fails is taken back."""

from __future__ import annotations

import collections
import contextlib
import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from catena import backend
from catena._core import ops
from catena.serializer import Deserializer

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.types import NdArray
    from catena.variable import Variable

# In place of the earlier value, where the file lacked the key. An object may go on without it.
_MISSING = object()


class _Journal:
    def __init__(self) -> None:
        # The key and the earlier value of each request, in order.
        self.requests: list[tuple[str, Any]] = []
        self.undo_steps: list[Callable[[], object]] = []
        # By id. The undo steps keep them alive.
        self.written_arrays: set[int] = set()
        self.written_variables: list[Variable] = []


_current: contextvars.ContextVar[_Journal | None] = contextvars.ContextVar("journal", default=None)


class _Rewinder(Deserializer):
    """Answers the same requests with their earlier values, which resets counters."""

    def __init__(self, requests: list[tuple[str, Any]]) -> None:
        self._requests = collections.deque(requests)

    def __getitem__(self, key: str) -> Self:
        return self

    def __call__(self, key: str, value: Any) -> Any:
        if not self._requests or self._requests[0][0] != key:
            raise EOFError("the load came no further")
        earlier = self._requests.popleft()[1]
        if earlier is _MISSING:
            raise KeyError(key)
        return earlier


def load_whole(deserializer: Deserializer, obj: Any) -> None:
    """Loads the object, or raises and leaves it as it was."""
    journal, outer = _Journal(), _current.get()
    token = _current.set(journal)
    try:
        obj.serialize(deserializer)
    except BaseException:
        with contextlib.suppress(Exception):
            obj.serialize(_Rewinder(journal.requests))
        for step in reversed(journal.undo_steps):
            step()
        raise
    finally:
        _current.reset(token)
    if outer is not None:
        outer.undo_steps += journal.undo_steps
    for variable in journal.written_variables:
        _tell_graph(variable)


def answer(key: str, value: Any, lookup: Callable[[str, Any], Any]) -> Any:
    """`lookup(key, value)`, on the record."""
    journal = _current.get() or _Journal()
    try:
        loaded = lookup(key, value)
    except KeyError:
        journal.requests.append((key, _MISSING))
        raise
    journal.requests.append((key, value))
    return loaded


def on_failure(step: Callable[[], object]) -> None:
    if journal := _current.get():
        journal.undo_steps.append(step)


def overwrite(array: NdArray, values: NdArray) -> None:
    if journal := _current.get():
        earlier = backend.CPU.send(array).copy()
        backend.copyto(array, values)
        journal.undo_steps.append(lambda: backend.copyto(array, earlier))
        journal.written_arrays.add(id(array))
    else:
        backend.copyto(array, values)


def serialize_variable(serializer: AbstractSerializer, key: str, variable: Variable) -> None:
    """Saves or loads its array. A parameter without one takes the shape of what is loaded."""
    array = variable.array
    loaded = serializer(key, array)
    if loaded is None:
        return
    if array is None:
        _give_first_values(variable, loaded, key)
    elif isinstance(serializer, Deserializer):
        if (journal := _current.get()) is None:
            _tell_graph(variable)
        elif id(array) in journal.written_arrays:
            journal.written_variables.append(variable)


def _tell_graph(variable: Variable) -> None:
    # A graph that has saved the values does not see a write through NumPy or CuPy.
    if variable._device_index is not None:
        ops.assign(variable, ops.copy(ops.detach(variable), None))


def _give_first_values(variable: Variable, values: NdArray, key: str) -> None:
    from catena.serializers._values import converted

    twins = [ref() for ref in getattr(variable, "_twins", None) or ()]
    for each in (variable, *twins):
        if each is not None and not each._has_array:
            on_failure(_emptier(each))
    variable._take_shape(values.shape)
    backend.copyto(variable.array, converted(backend.CPU.send(values), variable.dtype, key))


def _emptier(variable: Variable) -> Callable[[], None]:
    attributes = dict(vars(variable))

    def empty() -> None:
        variable.array = variable._grad_var = None
        vars(variable).update(attributes)

    return empty
