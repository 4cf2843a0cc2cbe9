"""The graph as objects, made only when someone looks at it."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import catena
from catena import _core

if TYPE_CHECKING:
    from catena.function_node import FunctionNode
    from catena.types import NdArray
    from catena.variable import Variable

# By the address of the cell, which the node keeps alive.
_nodes: weakref.WeakValueDictionary[int, VariableNode] = weakref.WeakValueDictionary()


def label_of(shape: tuple[int, ...] | None, dtype: object) -> str:
    if shape is None:
        return ""
    return f"({', '.join(map(str, shape))}), {dtype}" if shape else str(dtype)


class VariableNode:
    """A variable's place in the graph. It outlives the variable, but does not keep its array.

    The library's functions keep no shapes, so `shape` and `dtype` are None for one of their
    inputs that is gone, or that needs no gradient.
    """

    name: str | None = None
    shape: tuple[int, ...] | None = None
    dtype: Any = None
    requires_grad = False
    _data: NdArray | None = None

    def __init__(self, place: _core.Place | None = None) -> None:
        self._place = place
        self._variable: weakref.ref[Variable] | None = None
        self.requires_grad = place is not None

    def _learn(self, variable: Variable) -> VariableNode:
        self._variable = weakref.ref(variable)
        self.name, self.requires_grad = variable.name, variable.requires_grad
        if variable._has_array:
            self.shape, self.dtype = variable.shape, variable.dtype
        return self

    def get_variable_or_none(self) -> Variable | None:
        """Its variable, unless that is gone."""
        known = self._variable() if self._variable else None
        return self._place.variable() if known is None and self._place else known

    def get_variable(self) -> Variable:
        """Its variable, or one with the retained array if that is gone."""
        variable = self.get_variable_or_none()
        if variable is not None:
            return variable
        return catena.Variable(self._data, name=self.name, requires_grad=self.requires_grad)

    @property
    def data(self) -> NdArray | None:
        """The array, if it was retained."""
        return self._data

    @property
    def grad_var(self) -> Variable | None:
        """Its variable's gradient."""
        variable = self.get_variable_or_none()
        return None if variable is None else variable.grad_var

    @property
    def grad(self) -> NdArray | None:
        """The array of that."""
        grad = self.grad_var
        return None if grad is None else grad.array

    @property
    def label(self) -> str:
        """Its shape and dtype, as a graph shows them."""
        return label_of(self.shape, self.dtype)

    @property
    def creator_node(self) -> FunctionNode | None:
        """The function call that made the variable. Only None can be assigned."""
        if self._place is None:
            variable = self.get_variable_or_none()
            return None if variable is None else variable._constant_creator
        creator = self._place.creator()
        if creator is None:
            return None
        return creator.function() or catena.function_node._library_node(creator, self)

    @creator_node.setter
    def creator_node(self, creator: None) -> None:
        if creator is not None:
            raise TypeError("only applying a function makes it the creator of a variable")
        self.unchain()

    @property
    def creator(self) -> Any:
        """The same, or the old-style `Function` behind it."""
        node = self.creator_node
        return node.function if isinstance(node, catena.FunctionAdapter) else node

    @property
    def rank(self) -> int:
        """The number of functions on the longest path that leads here."""
        creator = self.creator_node
        return 0 if creator is None else creator.rank + 1

    def unchain(self) -> None:
        """Forgets the creator."""
        if self._place is not None:
            self._place.unchain()
        elif (variable := self.get_variable_or_none()) is not None:
            variable._constant_creator = None


def node_at(place: _core.Place | None) -> VariableNode:
    if place is None:
        return VariableNode()
    node = _nodes.setdefault(place.address, VariableNode(place))
    variable = node.get_variable_or_none()
    return node if variable is None else node._learn(variable)


def node_of(variable: Variable) -> VariableNode:
    place = _core.place_of(variable)
    if place is None:
        return variable.__dict__.setdefault("_constant_node", VariableNode())._learn(variable)
    return _nodes.setdefault(place.address, VariableNode(place))._learn(variable)


def rank_of(creator: _core.Creator) -> int:
    """Without recursion, since a graph may be very deep."""
    ranks: dict[int, int] = {}
    waiting = [creator]
    while waiting:
        node = waiting[-1]
        sources = [found for place in node.inputs() if place and (found := place.creator())]
        if unranked := [source for source in sources if source.address not in ranks]:
            waiting += unranked
        else:
            ranks[waiting.pop().address] = max((ranks[s.address] + 1 for s in sources), default=0)
    return ranks[creator.address]


def variables_before(outputs: Iterable[Variable]) -> Iterator[Variable]:
    """These, and the variables with a gradient that they depend on and that are still alive."""
    waiting = [_core.place_of(output) for output in outputs]
    seen: set[int] = set()
    while waiting:
        place = waiting.pop()
        if place is None or place.address in seen:
            continue
        seen.add(place.address)
        if (variable := place.variable()) is not None:
            yield variable
        if (creator := place.creator()) is not None:
            waiting += creator.inputs()


def mark_loss_scale(outputs: Iterable[Variable], scale: float) -> None:
    for variable in variables_before(outputs):
        variable._loss_scale = scale
