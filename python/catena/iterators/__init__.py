"""Iterators, which give a data set in batches."""

from typing import TYPE_CHECKING

from catena._lazy import lazy_members
from catena.iterators import order_samplers, serial_iterator
from catena.iterators.order_samplers import OrderSampler, ShuffleOrderSampler
from catena.iterators.serial_iterator import SerialIterator

if TYPE_CHECKING:
    from catena.iterators import dali_iterator, multiprocess_iterator, multithread_iterator
    from catena.iterators.dali_iterator import DaliIterator
    from catena.iterators.multiprocess_iterator import MultiprocessIterator
    from catena.iterators.multithread_iterator import MultithreadIterator

_LAZY = {
    "dali_iterator": "DaliIterator",
    "multiprocess_iterator": "MultiprocessIterator",
    "multithread_iterator": "MultithreadIterator",
}
__getattr__, __dir__ = lazy_members(__name__, submodules=_LAZY, members=_LAZY)
__all__ = [
    "DaliIterator", "MultiprocessIterator", "MultithreadIterator", "OrderSampler",
    "SerialIterator", "ShuffleOrderSampler",
]  # fmt: skip
