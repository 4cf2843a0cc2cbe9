"""The iterator that fetches examples on other threads."""

from __future__ import annotations

from typing import Any

from catena.iterators._epochs import at_least_one
from catena.iterators._prefetching import FetchPool, PrefetchingIterator


class MultithreadIterator(PrefetchingIterator):
    """Gives the batches of `SerialIterator`, while `n_threads` threads fetch the next one.

    It helps where the data set waits for files, or runs code that releases the GIL.
    """

    _order_keys = "_order", "order"

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        repeat: bool = True,
        shuffle: bool | None = None,
        n_threads: int = 1,
        order_sampler: Any = None,
    ) -> None:
        self.n_threads = at_least_one("n_threads", n_threads)
        super().__init__(dataset, batch_size, repeat, shuffle, order_sampler)

    def _start_pool(self) -> FetchPool:
        # The threads must not keep the iterator alive, since its deletion is what ends them.
        dataset = self.dataset
        return FetchPool([lambda indices, _: [dataset[i] for i in indices]] * self.n_threads)
