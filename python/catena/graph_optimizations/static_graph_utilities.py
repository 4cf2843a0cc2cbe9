"""Chainer's path to `catena.static_code`."""

from catena._static_graph import static_code

__all__ = ["static_code"]
