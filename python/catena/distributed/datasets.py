"""A part of a data set for each rank."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets import SubDataset
from catena.errors import ArgumentError

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase

__all__ = ["create_empty_dataset", "scatter_dataset", "scatter_index"]


def scatter_index(
    n_total_samples: int | None,
    comm: CommunicatorBase,
    root: int = 0,
    *,
    force_equal_length: bool = True,
) -> tuple[int, int]:
    """The start and the end of this rank's part of as many examples as the root says.

    With `force_equal_length` parts may overlap by one example, so that all epochs end together.
    """
    total = comm.bcast_obj(n_total_samples, root=root)
    if total is None or total < 0:
        raise ArgumentError(f"scatter_index: rank {root} has {total} examples")
    least, extra = divmod(total, comm.size)
    if force_equal_length:
        start = total * comm.rank // comm.size
        return start, start + least + (extra > 0)
    start = least * comm.rank + min(extra, comm.rank)
    return start, start + least + (comm.rank < extra)


def scatter_dataset(
    dataset: Any,
    comm: CommunicatorBase,
    root: int = 0,
    shuffle: bool = False,
    seed: int | None = None,
    max_buf_len: int | None = None,
    *,
    force_equal_length: bool = True,
) -> SubDataset:
    """This rank's part of the root's data set, which is pickled whole. The others' is not read.

    Only `seed` makes a shuffle repeatable, as a resumed run needs. `max_buf_len` has no effect.
    """
    order = None
    if shuffle and comm.rank == root and dataset is not None:
        order = numpy.random.RandomState(seed).permutation(len(dataset))
    dataset, order = comm.bcast_obj((dataset, order), root=root)
    if dataset is None:
        raise ArgumentError(f"scatter_dataset: the root, rank {root}, has no data set")
    part = scatter_index(len(dataset), comm, root, force_equal_length=force_equal_length)
    return SubDataset(dataset, *part, order)


def create_empty_dataset(dataset: Any) -> list[tuple[()]]:
    """As many examples without content, for a rank whose inputs come from other ranks."""
    return [()] * len(dataset)
