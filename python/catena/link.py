"""Links, and the two kinds of trees of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from typing import Any, Self

from catena._link import Link

__all__ = ["Chain", "ChainList", "Link"]


def _outline(parent: Link, parts: Iterable[tuple[object, object]]) -> str:
    body = "".join(f"\n({name}): {part}," for name, part in parts).replace("\n", "\n  ")
    return f"{type(parent).__name__}({body}\n)" if body else f"{type(parent).__name__}()"


def _require_link(link: object) -> None:
    if not isinstance(link, Link):
        raise TypeError(f"a child must be a Link, not {type(link)}")


class Chain(Link):
    """A link with children by name: those assigned inside `init_scope`, and keyword arguments."""

    def __init__(self, **links: Link) -> None:
        super().__init__()
        self._children: set[str] = set()
        for name, link in links.items():
            self.add_link(name, link)

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __str__(self) -> str:
        return _outline(self, self._named_children())

    def add_link(self, name: str, link: Link) -> None:
        """Adds a child."""
        self._require_free(name, "link")
        _require_link(link)
        with self.init_scope():
            setattr(self, name, link)

    def _register(self, name: str, value: object) -> None:
        super()._register(name, value)
        if isinstance(value, Link):
            if hasattr(self, name):
                raise AttributeError(f"the link cannot be named {name}: that attribute exists")
            value.name = name
            self._children.add(name)

    def _unregister(self, name: str) -> None:
        super()._unregister(name)
        self._children.discard(name)

    def _child_links(self) -> Sequence[Link]:
        return [*map(self.__dict__.__getitem__, sorted(self._children))]

    def _child_keys(self) -> Iterable[Any]:
        return sorted(self._children)

    def _sharing_copy(self) -> Self:
        twin = super()._sharing_copy()
        twin._children = set(self._children)
        for name, child in self._named_children():
            twin.__dict__[name] = child.copy("share")
            twin.__dict__[name].name = name
        return twin


class ChainList(Link, MutableSequence[Any]):
    """A link whose children are a list. Each is named after its index."""

    def __init__(self, *links: Link) -> None:
        super().__init__()
        self._children: list[Link] = []
        for link in links:
            self.add_link(link)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._children)

    def __getitem__(self, index: int | slice) -> Any:
        return self._children[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        children = self._children.copy()
        children[index] = value
        self._adopt(children)

    def __delitem__(self, index: int | slice) -> None:
        children = self._children.copy()
        del children[index]
        self._adopt(children)

    def __str__(self) -> str:
        return _outline(self, self._named_children())

    def insert(self, index: int, link: Link) -> None:
        """Adds a child before this index."""
        self._adopt([*self._children[:index], link, *self._children[index:]])

    def add_link(self, link: Link) -> None:
        """Adds a child at the end."""
        _require_link(link)
        link.name = str(len(self._children))
        self._children.append(link)

    def _adopt(self, children: list[Link]) -> None:
        for child in children:
            _require_link(child)
        for index, child in enumerate(children):
            child.name = str(index)
        self._children = children

    def _register(self, name: str, value: object) -> None:
        if isinstance(value, Link):
            raise TypeError(f"cannot register the link {name} by name in a ChainList: use add_link")
        super()._register(name, value)

    def _child_links(self) -> Sequence[Link]:
        return self._children

    def _child_keys(self) -> Iterable[Any]:
        return range(len(self._children))

    def _sharing_copy(self) -> Self:
        twin = super()._sharing_copy()
        twin._adopt([child.copy("share") for child in self._children])
        return twin
