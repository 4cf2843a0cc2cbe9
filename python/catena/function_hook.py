"""Hooks that see each function call, forward and backward."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Self

import catena
from catena import _core, backend

if TYPE_CHECKING:
    from catena.types import NdArray

    Arrays = tuple[NdArray | None, ...]


class _ThreadHooks(threading.local):
    def __init__(self) -> None:
        self.by_name: OrderedDict[str, FunctionHook] = OrderedDict()


_hooks = _ThreadHooks()


def get_function_hooks() -> OrderedDict[str, FunctionHook]:
    """The hooks whose `with` blocks this thread is in, by name."""
    return _hooks.by_name


class FunctionHook:
    """The base of a hook: use it in a `with` block, or give it to a function's `add_hook`.

    The library's own functions keep only what their gradient needs, so in their backward pass
    `in_data` is empty.
    """

    name = "FunctionHook"

    def __enter__(self) -> Self:
        hooks = get_function_hooks()
        if self.name in hooks:
            raise KeyError(f"hook {self.name} already exists")
        hooks[self.name] = self
        _core.set_hooked(True)
        self.added(None)
        return self

    def __exit__(self, *error: object) -> None:
        hooks = get_function_hooks()
        hook = hooks.pop(self.name)
        _core.set_hooked(bool(hooks))
        hook.deleted(None)

    def added(self, function: Any) -> None:
        """Called once it is registered: with a function, or with None for the whole thread."""

    def deleted(self, function: Any) -> None:
        """Called once it is removed."""

    def forward_preprocess(self, function: Any, in_data: Arrays) -> None:
        """Called before a function computes."""

    def forward_postprocess(self, function: Any, in_data: Arrays) -> None:
        """Called after a function has computed."""

    def backward_preprocess(self, function: Any, in_data: Arrays, out_grad: Arrays) -> None:
        """Called before a function's turn in a backward pass."""

    def backward_postprocess(self, function: Any, in_data: Arrays, out_grad: Arrays) -> None:
        """Called after that turn."""


def _arrays_among(arguments: Any) -> Iterator[NdArray]:
    for argument in arguments:
        if isinstance(argument, catena.Variable):
            yield argument.array
        elif backend.is_array(argument):
            yield argument
        elif isinstance(argument, list | tuple):
            yield from _arrays_among(argument)


def _tell(event: str, function: object, *values: Arrays) -> None:
    # What a hook computes is not shown to the hooks.
    _core.set_hooked(False)
    try:
        for hook in list(get_function_hooks().values()):
            getattr(hook, event)(function, *values)
    finally:
        _core.set_hooked(bool(get_function_hooks()))


def call_hooked(name: str, compute: Callable[..., Any], arguments: list[Any]) -> Any:
    if _core.is_recording():
        return compute(*arguments)
    function = catena.function_node._LibraryCall(name, name)
    in_data = tuple(_arrays_among(arguments))
    _tell("forward_preprocess", function, in_data)
    result = compute(*arguments)
    _tell("forward_postprocess", function, in_data)
    return result


def show_backward(event: str, name: str, label: str, out_grad: Arrays) -> None:
    _tell(event, catena.function_node._LibraryCall(name or label, label), (), out_grad)
