"""Chainer's converter to Caffe."""

from typing import NoReturn

from catena.errors import UnavailableError


def export(
    model: object,
    args: object,
    directory: object = None,
    export_params: bool = True,
    graph_name: str = "Graph",
) -> NoReturn:
    """Raises, since Catena does not write Caffe's models."""
    raise UnavailableError("The Caffe converter")
