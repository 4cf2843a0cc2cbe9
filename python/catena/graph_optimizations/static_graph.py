"""Chainer's path to `catena.static_graph`."""

from catena._static_graph import static_graph

__all__ = ["static_graph"]
