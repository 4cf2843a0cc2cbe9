"""Chainer's links that run another framework's model."""

from catena.errors import UnavailableError
from catena.link import Chain, Link


class TheanoFunction(Link):
    """Raises, since Catena has no Theano."""

    def __init__(self, inputs: object, outputs: object) -> None:
        raise UnavailableError("Theano")


class CaffeFunction(Chain):
    """Raises, since Catena does not read Caffe's models."""

    def __init__(self, model_path: object) -> None:
        raise UnavailableError("The Caffe converter")
