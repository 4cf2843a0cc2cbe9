"""What all iterators over a data set share: the walk through the epochs, and its snapshot."""

from __future__ import annotations

import contextlib
import operator
from typing import Any, NamedTuple

import numpy

from catena import _load_journal
from catena.dataset.iterator import Iterator
from catena.iterators._saved_state import optional, serialize_stream
from catena.iterators.order_samplers import ShuffleOrderSampler


class Step(NamedTuple):
    """The examples of a batch, the position after it, and how many epochs end in it."""

    indices: list[int]
    position: int
    epochs: int


class EpochIterator(Iterator):
    """Knows which examples come next. A subclass fetches them."""

    # The first is written, and either is read.
    _order_keys = "order", "_order"

    def __init__(
        self, dataset: Any, batch_size: int, repeat: bool, shuffle: bool | None, order_sampler: Any
    ) -> None:
        if order_sampler is not None and shuffle is not None:
            raise ValueError("`shuffle` must be None when an `order_sampler` is given")
        if order_sampler is None and (shuffle is None or shuffle):
            order_sampler = ShuffleOrderSampler()
        self.dataset = dataset
        self.batch_size = at_least_one("batch_size", batch_size)
        self.repeat = repeat
        self.shuffle = shuffle
        self.order_sampler = order_sampler
        self.reset()

    def reset(self) -> None:
        """Goes back to the start of epoch 0, with a new order."""
        self.current_position = 0
        self.epoch = 0
        self.is_new_epoch = False
        self.previous_epoch_detail: float | None = None
        # This epoch's order, then those that prefetching has drawn early. Empty without a sampler.
        self._orders: tuple[Any, ...] = ()
        if self.order_sampler is not None:
            self._orders = (numpy.array(self.order_sampler(numpy.arange(len(self.dataset)), 0)),)

    @property
    def epoch_detail(self) -> float:
        """The epochs so far, with the part of this one."""
        return self.epoch + self.current_position / (self._epoch_size() or 1)

    def _epoch_size(self) -> int:
        return len(self._orders[0] if self._orders else self.dataset)

    def _is_over(self, ahead: int = 0) -> bool:
        return not self.repeat and (self.epoch + ahead > 0 or self._epoch_size() == 0)

    def _span(self, ahead: int, start: int, stop: int) -> list[int]:
        return self._orders[ahead][start:stop].tolist() if self._orders else [*range(start, stop)]

    def _draw_order(self, position: int) -> None:
        last = self._orders[-1]
        order = numpy.array(self.order_sampler(last.copy(), position))
        if len(order) != len(last):
            raise ValueError(f"the order sampler gave {len(last)} indices, and then {len(order)}")
        self._orders += (order,)

    def _plan(self, position: int, ahead: int = 0) -> Step:
        """The batch that starts at this position, so many epochs after the present one."""
        size, stop = self._epoch_size(), position + self.batch_size
        if stop < size:
            return Step(self._span(ahead, position, stop), stop, 0)
        if size == 0:
            raise ValueError("an iterator that repeats needs a dataset that is not empty")
        epochs, rest = divmod(stop, size) if self.repeat else (1, 0)
        indices = []
        for epoch in range(ahead, ahead + epochs):
            indices += self._span(epoch, position, size)
            if len(self._orders) == epoch + 1:
                self._draw_order(position)
            position = 0
        return Step(indices + self._span(ahead + epochs, 0, rest), rest, epochs)

    def _move(self, step: Step) -> None:
        self.previous_epoch_detail = self.epoch_detail
        self.current_position = step.position
        self.is_new_epoch = step.epochs > 0
        if step.epochs:
            self.epoch += step.epochs
            self._orders = self._orders[step.epochs :]

    def serialize(self, serializer: Any) -> None:
        """Saves or loads the position, the order and the sampler's state.

        Samplers and transforms draw from `numpy.random`, so a load sets its state too.
        """
        earlier = dict(vars(self))
        _load_journal.on_failure(lambda: vars(self).update(earlier))
        position = int(serializer("current_position", self.current_position))
        epoch = int(serializer("epoch", self.epoch))
        is_new_epoch = bool(serializer("is_new_epoch", self.is_new_epoch))
        orders = self._serialize_orders(serializer) if self._orders else ()
        size = self._epoch_size() or 1
        if not 0 <= position < size:
            raise ValueError(f"the snapshot is at example {position} of an epoch that has {size}")
        # -1 stands for None. The oldest snapshots lack the key.
        previous = -1.0 if self.previous_epoch_detail is None else self.previous_epoch_detail
        given = epoch + position / size
        estimate = max(given - self.batch_size / size, 0.0) if given else -1.0
        previous = float(optional(serializer, "previous_epoch_detail", previous, estimate))
        if hasattr(self.order_sampler, "serialize"):
            with contextlib.suppress(KeyError):
                self.order_sampler.serialize(serializer["order_sampler"])
        serialize_stream(serializer, "numpy_random", numpy.random)

        self.current_position, self.epoch, self.is_new_epoch = position, epoch, is_new_epoch
        self.previous_epoch_detail = None if previous < 0 else previous
        # Batches that were fetched ahead stay good while the orders are the same objects.
        if not numpy.array_equal(orders, self._orders):
            self._orders = orders

    def _serialize_orders(self, serializer: Any) -> tuple[Any, ...]:
        order, *early = self._orders
        key, other_key = self._order_keys
        try:
            order = serializer(key, order.copy())
        except KeyError as error:
            order = optional(serializer, other_key, order.copy(), None)
            if order is None:
                raise error
        count = int(optional(serializer, "early_orders", len(early), 0))
        if count != len(early):
            early = [order] * count
        return order, *(serializer(f"early_order_{i}", early[i].copy()) for i in range(count))


def at_least_one(name: str, value: int) -> int:
    """The value, if it is an integer above 0."""
    if operator.index(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return int(value)
