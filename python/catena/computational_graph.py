"""The graph behind some variables, as text for Graphviz."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from catena.function_node import FunctionNode
from catena.variable import Variable, VariableNode

Node = VariableNode | FunctionNode
Edge = tuple[Node, Node]
# Attributes of dot nodes, None for plain ones, or "default".
Style = Mapping[str, Any] | str | None

_VARIABLE_STYLE = {"shape": "octagon", "fillcolor": "#E0E0E0", "style": "filled"}
_FUNCTION_STYLE = {"shape": "record", "fillcolor": "#6495ED", "style": "filled"}
_DIRECTIONS = ("TB", "BT", "LR", "RL")


def _as_label(text: str, shape: object) -> str:
    """A backslash is markup in any label, and in a record's so are brackets and bars."""
    markup = r"[\\{}|<>]" if shape in ("record", "Mrecord") else r"\\"
    return re.sub(markup, r"\\\g<0>", text).replace("&", "&amp;").replace("\n", r"\n")


def _quoted(value: object) -> str:
    """Escapes stay, but neither a quote nor a last backslash can end the string."""
    body = re.sub(r'\\.|["\\]', lambda found: found[0].rjust(2, "\\"), str(value), flags=re.DOTALL)
    return f'"{body}"'


class DotNode:
    """A variable's node or a function, with its attributes in the dot language."""

    def __init__(
        self, node: Node, attribute: Mapping[str, Any] | None = None, show_name: bool = True
    ) -> None:
        if not isinstance(node, Node):
            raise TypeError(f"a graph has VariableNodes and FunctionNodes, not {type(node)}")
        self.node, self.id_ = node, id(node)
        text, shape = node.label, "box"
        if isinstance(node, VariableNode):
            shape = "oval"
            if show_name and node.name is not None:
                text = f"{node.name}: {text}"
        style = {"shape": shape, **(attribute or {})}
        self.attribute = {"label": _as_label(str(text), style["shape"]), **style}

    @property
    def label(self) -> str:
        """Its statement in a dot file."""
        pairs = ",".join(
            f"{key if key.isidentifier() else _quoted(key)}={_quoted(value)}"
            for key, value in self.attribute.items()
        )
        return f"{self.id_} [{pairs}];"


def _chosen(style: Style, default: Mapping[str, Any]) -> Mapping[str, Any] | None:
    if not isinstance(style, str):
        return style
    if style != "default":
        raise ValueError(f"a style is a dictionary, None or 'default', not {style!r}")
    return dict(default)


def _without_variables(nodes: list[Node], edges: list[Edge]) -> tuple[list[Node], list[Edge]]:
    makers = {head: tail for tail, head in edges if isinstance(head, VariableNode)}
    bridges = dict.fromkeys((makers[tail], head) for tail, head in edges if tail in makers)
    return [node for node in nodes if isinstance(node, FunctionNode)], list(bridges)


class ComputationalGraph:
    """Nodes of variables and functions, and the edges between them as (tail, head)."""

    def __init__(
        self,
        nodes: Iterable[Node],
        edges: Iterable[Edge],
        variable_style: Style = "default",
        function_style: Style = "default",
        rankdir: str = "TB",
        remove_variable: bool = False,
        show_name: bool = True,
    ) -> None:
        if rankdir not in _DIRECTIONS:
            raise ValueError(f"rankdir must be TB, BT, LR or RL, not {rankdir!r}")
        self.nodes, self.edges = list(nodes), list(edges)
        self.variable_style = _chosen(variable_style, _VARIABLE_STYLE)
        self.function_style = _chosen(function_style, _FUNCTION_STYLE)
        self.rankdir, self.remove_variable, self.show_name = rankdir, remove_variable, show_name

    def dump(self, format: str = "dot") -> str:
        """The graph in the dot language, which is the only format."""
        if format != "dot":
            raise NotImplementedError(f"a graph can be dumped as 'dot', not as {format!r}")
        nodes, edges = self.nodes, self.edges
        if self.remove_variable:
            nodes, edges = _without_variables(nodes, edges)
        statements = [DotNode(node, self._style(node), self.show_name).label for node in nodes]
        statements += [f"{id(tail)} -> {id(head)};" for tail, head in edges]
        return f"digraph graphname{{rankdir={self.rankdir};{''.join(statements)}}}"

    def _style(self, node: Node) -> Mapping[str, Any] | None:
        return self.variable_style if isinstance(node, VariableNode) else self.function_style


def _roots(outputs: Any) -> list[Node]:
    given = outputs if isinstance(outputs, list | tuple) else [outputs]
    for output in given:
        if not isinstance(output, Variable | Node):
            raise TypeError(f"outputs must be variables or nodes of a graph, not {type(output)}")
    return [output.node if isinstance(output, Variable) else output for output in given]


def _is_unknown(node: Node) -> bool:
    return isinstance(node, VariableNode) and node.shape is None and not node.requires_grad


def build_computational_graph(
    outputs: Any,
    remove_split: bool = True,
    variable_style: Style = "default",
    function_style: Style = "default",
    rankdir: str = "TB",
    remove_variable: bool = False,
    show_name: bool = True,
) -> ComputationalGraph:
    """The graph of all that a variable, or a list of variables, was computed from.

    The library's functions keep little of their inputs: one that needs no gradient is left out, and
    one that is gone has no label. `remove_split` has no effect.
    """
    nodes = list(dict.fromkeys(_roots(outputs)))
    seen = set(nodes)
    edges: list[Edge] = []
    # The list grows while it is walked.
    for node in nodes:
        sources = [node.creator_node] if isinstance(node, VariableNode) else node.inputs or ()
        for source in dict.fromkeys(sources):
            if source is None or _is_unknown(source):
                continue
            edges.append((source, node))
            if source not in seen:
                seen.add(source)
                nodes.append(source)
    return ComputationalGraph(
        nodes, edges, variable_style, function_style, rankdir, remove_variable, show_name
    )
