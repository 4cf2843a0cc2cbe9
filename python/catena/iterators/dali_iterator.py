"""The place of Chainer's iterator over an NVIDIA DALI pipeline."""

from catena.dataset.iterator import Iterator
from catena.errors import UnavailableError


class DaliIterator(Iterator):
    """Raises, since Catena has no DALI."""

    def __init__(self, pipeline: object, repeat: bool = True) -> None:
        raise UnavailableError("DALI")
