"""Hooks that see each call of a link."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from catena.link import Link
    from catena.serializer import Deserializer


class _ThreadHooks(threading.local):
    def __init__(self) -> None:
        self.by_name: dict[str, LinkHook] = {}


_hooks = _ThreadHooks()
# One item for each open `with` block of any thread, which is the quickest thing for a call to ask.
_open_blocks: list[None] = []


class LinkCall:
    """What a hook is told: `link`, `forward_name`, `args` and `kwargs`, and afterwards `out`."""

    out: Any

    def __init__(self, link: Link, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.link = link
        self.forward_name = "forward"
        self.args = args
        self.kwargs = kwargs
        # The link's attributes for which hooks have put others in place during this call.
        self._replaced: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"LinkCall(link={self.link!r}, args={self.args!r}, kwargs={self.kwargs!r})"


class LinkHook:
    """The base of a hook: use it in a `with` block, or give it to a link's `add_hook`.

    It sees links that define `forward`, and not those that override `__call__`.
    """

    name = "LinkHook"

    def __enter__(self) -> Self:
        if self.name in _hooks.by_name:
            raise KeyError(f"hook {self.name} already exists")
        self.added(None)
        _hooks.by_name[self.name] = self
        _open_blocks.append(None)
        return self

    def __exit__(self, *error: object) -> None:
        hook = _hooks.by_name.pop(self.name)
        _open_blocks.pop()
        hook.deleted(None)

    def added(self, link: Link | None) -> None:
        """Called as it is registered: with a link, or with None for the whole thread."""

    def deleted(self, link: Link | None) -> None:
        """Called once it is removed."""

    def forward_preprocess(self, args: LinkCall) -> None:
        """Called before a link's `forward`."""

    def forward_postprocess(self, args: LinkCall) -> None:
        """Called after it."""

    def _forward_failed(self, args: LinkCall) -> None:
        """Called in place of `forward_postprocess` when the call raises."""

    def _load_late_state(self, link: Link, deserializer: Deserializer) -> None:
        """Called once a link's own values are loaded, for state that had to wait for a shape."""


def _call_with_hooks(call: LinkCall, forward: Callable[..., Any], own: dict[str, LinkHook]) -> Any:
    started = []
    try:
        for hook in {**_hooks.by_name, **own}.values():
            hook.forward_preprocess(call)
            started.append(hook)
        call.out = forward(*call.args, **call.kwargs)
    except BaseException:
        for hook in reversed(started):
            hook._forward_failed(call)
        raise
    for hook in started:
        hook.forward_postprocess(call)
    return call.out
