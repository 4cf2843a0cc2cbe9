"""The base of hooks that show a link another weight than its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from catena.configuration import no_backprop_mode, using_config
from catena.link_hook import LinkCall, LinkHook
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.link import Link


class WeightHook(LinkHook):
    """Puts `_transformed` in the place of the attribute `weight_name` during each call."""

    def __init__(self, eps: float, weight_name: str, name: str | None) -> None:
        self.eps = eps
        self.weight_name = weight_name
        if name is not None:
            self.name = name

    def __enter__(self) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} is for one link: use its add_hook")

    def added(self, link: Any) -> None:
        if not isinstance(getattr(link, self.weight_name, None), Variable):
            raise ValueError(f"{type(link).__name__} has no weight {self.weight_name!r}")

    def forward_preprocess(self, args: LinkCall) -> None:
        link = args.link
        weight = getattr(link, self.weight_name)
        if not weight._has_array:
            # Only the link knows which shape its input calls for.
            with no_backprop_mode(), using_config("train", False):
                link.forward(*args.args, **args.kwargs)
        setattr(link, self.weight_name, self._transformed(link))
        # With several hooks on one weight, the first finds the parameter.
        args._replaced.setdefault(self.weight_name, weight)

    def forward_postprocess(self, args: LinkCall) -> None:
        setattr(args.link, self.weight_name, args._replaced[self.weight_name])

    _forward_failed = forward_postprocess

    def _transformed(self, link: Link) -> Variable:
        raise NotImplementedError
