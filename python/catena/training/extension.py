"""The base of what a trainer calls between updates."""

from __future__ import annotations

from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any

from catena.utils import argument

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer

# For those that add to the observation, change it, and only read it. The highest runs first.
PRIORITY_WRITER = 300
PRIORITY_EDITOR = 200
PRIORITY_READER = 100

REMOVED_KEYWORDS = {"invoke_before_training": "invoke_before_training is gone: use initializer="}


class Extension:
    """Is called with the trainer after each update at which its `trigger` fires."""

    trigger: Any = 1, "iteration"
    priority = PRIORITY_READER
    name: str | None = None

    @property
    def default_name(self) -> str:
        """Its name in a trainer, unless it is given another."""
        return type(self).__name__

    def __call__(self, trainer: Trainer) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(trainer)")

    def initialize(self, trainer: Trainer) -> None:
        """Is called once before the first update, also in a resumed run."""

    def finalize(self) -> None:
        """Is called when training ends, in whatever way."""

    def on_error(self, trainer: Trainer, exc: Exception, tb: TracebackType | None) -> None:
        """Is called before `finalize` if training ends with an exception."""

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads its state."""


def make_extension(
    trigger: Any = None,
    default_name: str | None = None,
    priority: int | None = None,
    finalizer: Callable[[], Any] | None = None,
    initializer: Callable[..., Any] | None = None,
    on_error: Callable[..., Any] | None = None,
    **kwargs: Any,
) -> Callable[[Any], Any]:
    """A decorator that gives a function of a trainer the attributes of an `Extension`."""
    argument.parse_kwargs(kwargs, **REMOVED_KEYWORDS)

    def decorate(function: Any) -> Any:
        function.trigger = Extension.trigger if trigger is None else trigger
        function.priority = Extension.priority if priority is None else priority
        function.default_name = default_name or function.__name__
        function.initialize, function.finalize, function.on_error = initializer, finalizer, on_error
        return function

    return decorate
