"""Links and functions in a row."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, SupportsIndex

from catena.link import ChainList, Link, _outline

Layer = Callable[..., Any]


class Sequential(ChainList):
    """Calls its layers in turn. A layer that returns a tuple gives the next several arguments.

    It is a list of all layers, while its children, and their numbers in paths, are only the links.
    """

    def __init__(self, *layers: Layer) -> None:
        super().__init__()
        self._layers: list[Layer] = []
        self._arrange(list(layers))

    def forward(self, *x: Any) -> Any:
        """What the last layer returns."""
        if not self._layers:
            raise RuntimeError("an empty Sequential cannot be called")
        result: Any = x
        for layer in self._layers:
            result = layer(*result) if isinstance(result, tuple) else layer(result)
        return result

    def _arrange(self, layers: list[Layer]) -> None:
        for layer in layers:
            if not callable(layer):
                raise ValueError(f"a layer must be callable, and {layer!r} is not")
        # Children that `add_link` has added are trained and saved, but not called.
        earlier = set(map(id, self._layers))
        uncalled = [child for child in self._children if id(child) not in earlier]
        self._adopt([layer for layer in layers if isinstance(layer, Link)] + uncalled)
        self._layers = layers

    def __len__(self) -> int:
        return len(self._layers)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._layers)

    def __getitem__(self, i: int | slice) -> Any:
        return self._layers[i]

    def __setitem__(self, i: Any, layer: Any) -> None:
        layers = self._layers.copy()
        layers[i] = layer
        self._arrange(layers)

    def __delitem__(self, i: int | slice) -> None:
        layers = self._layers.copy()
        del layers[i]
        self._arrange(layers)

    def __add__(self, other: Sequential) -> Sequential:
        return Sequential(*self, *_addend(other))

    def __iadd__(self, other: Iterable[Any]) -> Self:
        self.extend(_addend(other))
        return self

    def insert(self, i: int, layer: Layer) -> None:
        """Adds a layer before this index, which must be in range or just past the end."""
        if not -len(self) <= i <= len(self):
            raise IndexError(f"cannot insert at {i} among {len(self)} layers")
        self[i:i] = [layer]

    def append(self, layer: Layer) -> None:
        """Adds a layer at the end."""
        self.insert(len(self), layer)

    def extend(self, sequential: Iterable[Layer]) -> None:
        """Adds layers at the end."""
        self._arrange([*self._layers, *sequential])

    def index(self, layer: Layer, start: int | None = None, end: int | None = None) -> int:
        """The first position of a layer."""
        return self._layers.index(layer, start or 0, len(self) if end is None else end)

    def count_by_layer_type(self, type_name: str) -> int:
        """The number of links of the class, or of functions, of this name."""
        return sum(_type_name(layer) == type_name for layer in self)

    def remove_by_layer_type(self, type_name: str) -> None:
        """Removes all links of the class, or all functions, of this name."""
        self._arrange([layer for layer in self if _type_name(layer) != type_name])

    def flatten(self) -> Sequential:
        """A new one with the layers of each nested `Sequential` in its place."""
        groups = (layer.flatten() if isinstance(layer, Sequential) else [layer] for layer in self)
        return Sequential(*(layer for group in groups for layer in group))

    def _kept_by_copies(self) -> list[Any]:
        # A method of an object outside the tree goes on calling that very object.
        links = list(self.links())
        inside = set(map(id, links))
        layers = [layer for link in links if isinstance(link, Sequential) for layer in link]
        return [layer for layer in layers if id(getattr(layer, "__self__", layer)) not in inside]

    def _sharing_copy(self) -> Self:
        twin = super()._sharing_copy()
        copies = iter(twin._children)
        twin._layers = [next(copies) if isinstance(layer, Link) else layer for layer in self]
        return twin

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = type(self).__new__(type(self))
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if any(map(_is_lambda, self)):
            raise ValueError("a Sequential with a lambda cannot be pickled: use functools.partial")
        return super().__reduce_ex__(protocol)

    def __str__(self) -> str:
        return _outline(self, enumerate(map(_describe, self)))


def _addend(other: object) -> Sequential:
    if not isinstance(other, Sequential):
        raise ValueError(f"only a Sequential can be added to a Sequential, not {type(other)}")
    return other


def _is_lambda(layer: Layer) -> bool:
    return getattr(layer, "__name__", None) == "<lambda>"


def _type_name(layer: Layer) -> str:
    if isinstance(layer, functools.partial):
        return _type_name(layer.func)
    return getattr(layer, "__name__", type(layer).__name__)


def _describe(layer: Layer) -> str:
    if not _is_lambda(layer):
        return str(layer)
    import inspect

    try:
        return inspect.getsource(layer).strip().removesuffix(",")
    except OSError:
        return str(layer)
