"""Links that span the ranks."""

from __future__ import annotations

import collections
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from catena._core import ops
from catena.distributed import functions
from catena.errors import ArgumentError
from catena.functions._normalization import _call_moving
from catena.link import ChainList, Link
from catena.links import BatchNormalization

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.types import DTypeSpec, InitializerSpec, Operand, ShapeSpec
    from catena.variable import Variable

__all__ = ["MultiNodeBatchNormalization", "MultiNodeChainList", "create_mnbn_model"]

_Model = TypeVar("_Model", bound=Link)
_Ranks = int | Sequence[int] | None


class MultiNodeBatchNormalization(BatchNormalization):
    """`BatchNormalization` with the statistics of all ranks' batches, whose sizes may differ.

    In training mode it is collective, and so is its backward pass. Its files are the same.
    `communication_backend` has no effect.
    """

    def __init__(
        self,
        size: ShapeSpec,
        comm: CommunicatorBase,
        decay: float = 0.9,
        eps: float = 2e-5,
        dtype: DTypeSpec = None,
        use_gamma: bool = True,
        use_beta: bool = True,
        initial_gamma: InitializerSpec = None,
        initial_beta: InitializerSpec = None,
        communication_backend: str = "auto",
    ) -> None:
        super().__init__(size, decay, eps, dtype, use_gamma, use_beta, initial_gamma, initial_beta)
        self.comm = comm

    def _normalize_batch(self, x: Operand, decay: float) -> Variable:
        before, running = (x, *self._scale_and_shift(), self.eps), (self.avg_mean, self.avg_var)
        return _call_moving(ops.comm_batch_normalization, before, running, decay, self.axis)


def create_mnbn_model(
    link: _Model, comm: CommunicatorBase, communication_backend: str = "auto"
) -> _Model:
    """A copy in which each `BatchNormalization` is a `MultiNodeBatchNormalization`."""
    model = link.copy("copy")
    for path, each in model.namedlinks():
        if type(each) is BatchNormalization:
            each.__class__ = MultiNodeBatchNormalization
            vars(each)["comm"] = comm
        elif isinstance(each, BatchNormalization) and not hasattr(each, "comm"):
            message = f"{path} is a {type(each).__name__}, which keeps its own rank's statistics"
            warnings.warn(message, stacklevel=2)
    return model


def _listed(ranks: _Ranks) -> list[int] | None:
    return None if ranks is None else list(ranks) if isinstance(ranks, Sequence) else [ranks]


class MultiNodeChainList(ChainList):
    """This rank's parts of a model that is spread over the ranks. It calls them in turn."""

    def __init__(self, comm: CommunicatorBase) -> None:
        super().__init__()
        self._comm = comm
        self._routes: list[tuple[list[int] | None, list[int] | None]] = []

    def add_link(self, link: Link, rank_in: _Ranks = None, rank_out: _Ranks = None) -> None:
        """Adds a part that takes an argument from each `rank_in`, and sends to each `rank_out`.

        None stands for the arguments, and the result, of the whole.
        """
        if rank_out is None and any(targets is None for _, targets in self._routes):
            raise ArgumentError("MultiNodeChainList: only one link can have no rank_out")
        super().add_link(link)
        self._routes.append((_listed(rank_in), _listed(rank_out)))

    def forward(self, *inputs: Any) -> Any:
        """The result, or else a delegate. Its backward pass goes through all parts."""
        comm, result = self._comm, None
        kept: collections.deque[Any] = collections.deque()
        # All that a rank waits for in its backward pass, whether or not the result depends on it.
        ends: list[Variable] = []

        def take(rank: int) -> Any:
            if rank != comm.rank:
                xs = functions.recv(comm, rank, force_tuple=True)
                ends.append(xs[0])
                return xs if len(xs) > 1 else xs[0]
            if not kept:
                raise ArgumentError(f"MultiNodeChainList: no earlier link has rank_out={rank}")
            return kept.popleft()

        for link, (sources, targets) in zip(self, self._routes, strict=True):
            y = link(*(inputs if sources is None else map(take, sources)))
            if targets is None:
                result = y
            for rank in targets or ():
                if rank == comm.rank:
                    kept.append(y)
                else:
                    ends.append(functions.send(y, comm, rank))
        if kept:
            raise ArgumentError(f"MultiNodeChainList: no later link has rank_in={comm.rank}")
        if not ends:
            return result
        if isinstance(result, list | tuple):
            return tuple(ops.comm_join(y, ends) for y in result)
        return ops.comm_join(ends[-1] if result is None else result, ends)
