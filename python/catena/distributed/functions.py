"""The communicator's calls with gradients, for a model that is spread over the ranks.

The gradients are those of the sum of all ranks' losses. Each rank must go backward from a variable
that depends on all that these gave it: see `pseudo_connect`. Only `allreduce` and `weigh` have
higher orders, and work inside `static_graph`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena._core import ops
from catena.errors import ArgumentError, DistributedError

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "allgather", "allreduce", "alltoall", "bcast", "gather", "pseudo_connect", "recv", "scatter",
    "send", "weigh",
]  # fmt: skip


def send(
    x: Operand | Sequence[Operand], communicator: CommunicatorBase, rank: int, tag: int = 0
) -> Variable:
    """Sends one variable or several, without waiting.

    Returns a delegate: a 0 whose backward pass receives their gradients.
    """
    xs = x if isinstance(x, list | tuple) else [x]
    if not xs:
        raise ArgumentError("send: there is nothing to send")
    ops.comm_send(numpy.array(len(xs), numpy.int64), rank, tag)
    first, *others = [ops.comm_send(each, rank, tag) for each in xs]
    return ops.comm_join(first, others) if others else first


def recv(
    communicator: CommunicatorBase,
    rank: int,
    delegate_variable: Variable | None = None,
    tag: int = 0,
    force_tuple: bool = False,
) -> Any:
    """What `send` was given: a variable, or a tuple of several. It is connected to the delegate."""
    count = ops.comm_recv(rank, tag)
    if count.ndim != 0:
        raise DistributedError(f"recv: rank {rank} has called send_obj, which needs recv_obj")
    xs = _tied([ops.comm_recv(rank, tag) for _ in range(count.item())])
    xs = pseudo_connect(delegate_variable, *xs)
    return xs if force_tuple or len(xs) > 1 else xs[0]


def pseudo_connect(
    delegate_variable: Variable | None, *actual_variables: Operand
) -> tuple[Variable, ...]:
    """The same values, whose backward pass also goes through the delegate."""
    delegates = [] if delegate_variable is None else [delegate_variable]
    return tuple(ops.comm_join(x, delegates) for x in actual_variables)


def _tied(xs: Sequence[Variable]) -> tuple[Variable, ...]:
    """The backward pass of any goes through all, so that no sender waits in vain."""
    return pseudo_connect(ops.comm_join(xs[0], xs[1:]), *xs) if len(xs) > 1 else tuple(xs)


def allreduce(comm: CommunicatorBase, x: Operand) -> Variable:
    """The sum over the ranks."""
    return ops.comm_allreduce(x)


def bcast(comm: CommunicatorBase, x: Operand | None, root: int = 0) -> Variable:
    """The root's variable. The others' is not read."""
    return ops.comm_broadcast(x if comm.rank == root else None, root)


def allgather(comm: CommunicatorBase, x: Operand) -> tuple[Variable, ...]:
    """The variable of each rank. Their shapes may differ."""
    return tuple(ops.comm_allgather(x))


def gather(comm: CommunicatorBase, x: Operand, root: int = 0) -> Any:
    """The same on the root. Any other rank gets a delegate, as from `send`."""
    xs = ops.comm_gather(x, root)
    return tuple(xs) if comm.rank == root else xs[0]


def scatter(comm: CommunicatorBase, xs: Sequence[Operand] | None, root: int = 0) -> Variable:
    """This rank's item of the root's list. The others' is not read."""
    return ops.comm_scatter(xs if comm.rank == root else (), root)


def alltoall(comm: CommunicatorBase, xs: Sequence[Operand]) -> tuple[Variable, ...]:
    """This rank's item of each rank's list."""
    if len(xs) != comm.size:
        raise ArgumentError(f"alltoall: got {len(xs)} arrays for {comm.size} ranks")
    return _tied([scatter(comm, xs, root) for root in range(comm.size)])


def weigh(comm: CommunicatorBase, loss: Operand, examples: int) -> Variable:
    """Scales a loss that is a mean over this rank's `examples`, for batches of unequal sizes.

    The mean of all ranks' losses is then that over all their examples.
    """
    return ops.comm_weigh(loss, examples)
