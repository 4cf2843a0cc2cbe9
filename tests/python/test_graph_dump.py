"""Graphs as dot text."""

import html
import re
import shutil
import subprocess

import numpy
import pytest

import catena
from catena.computational_graph import build_computational_graph


class Named(catena.FunctionNode):
    label = "a|{b}<c>"

    def forward(self, inputs):
        return inputs


def variable(name=None):
    return catena.Variable(numpy.ones(2, "f"), name=name)


def test_nodes_and_edges():
    x = variable("x")
    y = catena.functions.tanh(x)
    z = y + y
    graph = build_computational_graph([z], variable_style=None, function_style=None)
    add, tanh = z.creator_node, y.creator_node
    assert graph.edges == [(add, z.node), (y.node, add), (tanh, y.node), (x.node, tanh)]
    assert f'{id(x.node)} [label="x: (2), float32",shape="oval"];' in graph.dump()
    bare = build_computational_graph([z], remove_variable=True).dump()
    assert re.findall(r"\d+ -> \d+", bare) == [f"{id(tanh)} -> {id(add)}"]


def test_a_deep_graph_needs_no_recursion():
    y = variable()
    for _ in range(1100):
        y = -y
    assert build_computational_graph(y).dump().count("->") == 2200


@pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz is not installed")
def test_graphviz_shows_names_as_they_are():
    name = '"];evil [label="\\N &lt; \\'
    x = variable(name)
    text = build_computational_graph(Named().apply((x,))).dump()
    svg = subprocess.run(["dot", "-Tsvg"], input=text, text=True, capture_output=True, check=True)
    shown = {html.unescape(each) for each in re.findall(r">([^<]*)</text>", svg.stdout)}
    assert shown == {f"{name}: (2), float32", "a|{b}<c>", "(2), float32"}


def test_a_style_cannot_end_its_string():
    text = build_computational_graph(variable(), variable_style={"tooltip": 'a"b\\'}).dump()
    assert r'tooltip="a\"b\\"]' in text
