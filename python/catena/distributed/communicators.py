"""The processes of a job, and how arrays and objects travel between them."""

from __future__ import annotations

import functools
import operator
import os
import pickle
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy

from catena import _core
from catena._core import ops
from catena.configuration import no_backprop_mode
from catena.distributed import _replicas, functions, global_except_hook
from catena.errors import ArgumentError, DistributedError, UnavailableError

if TYPE_CHECKING:
    from catena.link import Link
    from catena.types import DTypeSpec, NdArray
    from catena.variable import Variable

__all__ = ["CommunicatorBase", "create_communicator"]

_NAMES = (
    "naive pure_nccl flat non_cuda_aware hierarchical two_dimensional single_node dummy".split()
)
_BUCKET_BYTES = 4 << 20


def _packed(obj: Any) -> NdArray:
    return numpy.frombuffer(bytearray(pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)), numpy.uint8)


def _unpacked(message: Variable) -> Any:
    return pickle.loads(message.array.data)


def _arrays(xs: Sequence[Variable]) -> tuple[NdArray, ...]:
    # This rank's own item is still the caller's memory.
    return tuple(
        x.array.copy() if at == ops.comm_rank(False) else x.array for at, x in enumerate(xs)
    )


class CommunicatorBase:
    """All processes that `mpirun` has started, or else this one. `create_communicator` makes it.

    All calls but those that send and receive are collective: each rank makes the same ones in the
    same order, or they raise `DistributedError`. Results are new arrays. Objects are pickled.
    `rank` is from 0 to `size - 1`, `intra_*` count this machine's ranks, and `inter_*` machines.
    """

    def __init__(self) -> None:
        self.rank: int = ops.comm_rank(False)
        self.size: int = ops.comm_size()
        hosts = self.allgather_obj(os.uname().nodename)
        machines = list(dict.fromkeys(hosts))
        self.intra_rank: int = ops.comm_rank(True)
        self.intra_size = hosts.count(hosts[self.rank])
        self.inter_rank, self.inter_size = machines.index(hosts[self.rank]), len(machines)
        self._configs: dict[str, Any] = {"allreduce_grad_dtype": None, "batched_copy": True}
        self._means: weakref.WeakKeyDictionary[Link, _core.GradientMean]
        self._means = weakref.WeakKeyDictionary()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_means": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _means=weakref.WeakKeyDictionary())

    def set_config(self, name: str, value: Any = True) -> None:
        """Sets "allreduce_grad_dtype", or "batched_copy", which has no effect."""
        if name not in self._configs:
            raise ArgumentError(f"set_config: {name!r} is not one of: {', '.join(self._configs)}")
        if name == "allreduce_grad_dtype":
            _core.GradientMean(value, _BUCKET_BYTES)  # It refuses what is no float type.
            self._means.clear()
        self._configs[name] = value

    def get_config(self, name: str | None = None) -> Any:
        """One setting, or all by name."""
        return dict(self._configs) if name is None else self._configs[name]

    def split(self, color: int, key: int) -> NoReturn:
        """Raises, since a communicator always has all ranks."""
        raise UnavailableError("A communicator of only some ranks (split)")

    def barrier(self) -> None:
        """Returns once all ranks have called it."""
        ops.comm_barrier()

    def finalize(self) -> None:
        """Does nothing, since MPI ends with the process."""

    # Arrays.

    def allreduce(self, x: NdArray) -> NdArray:
        """The sum over the ranks, with the same bits on each."""
        return ops.comm_reduce(x, "sum").array

    @no_backprop_mode()
    def bcast(self, x: NdArray | None, root: int = 0) -> NdArray:
        """The root's array. The others' is not read."""
        return functions.bcast(self, x, root).array

    @no_backprop_mode()
    def gather(self, x: NdArray, root: int = 0) -> tuple[NdArray, ...] | None:
        """On the root the array of each rank, whose shapes may differ, and elsewhere None."""
        xs = functions.gather(self, x, root)
        return _arrays(xs) if self.rank == root else None

    @no_backprop_mode()
    def allgather(self, x: NdArray) -> tuple[NdArray, ...]:
        """The same on every rank."""
        return _arrays(functions.allgather(self, x))

    @no_backprop_mode()
    def scatter(self, xs: Sequence[NdArray] | NdArray | None, root: int = 0) -> NdArray:
        """This rank's item of the root's list, or its row of the root's array."""
        own = functions.scatter(self, xs, root).array
        return own.copy() if self.rank == root else own

    @no_backprop_mode()
    def alltoall(self, xs: Sequence[NdArray]) -> tuple[NdArray, ...]:
        """This rank's item of each rank's list."""
        return _arrays(functions.alltoall(self, xs))

    @no_backprop_mode()
    def send(self, data: NdArray | Sequence[NdArray], dest: int, tag: int = 0) -> None:
        """Sends a copy of an array or of several, without waiting. A tag is from 0 to 10,000."""
        functions.send(data, self, dest, tag)

    @no_backprop_mode()
    def recv(self, source: int, tag: int = 0) -> Any:
        """Waits for the oldest array, or tuple of several, with this tag from another rank."""
        xs = functions.recv(self, source, tag=tag)
        return tuple(x.array for x in xs) if isinstance(xs, tuple) else xs.array

    # Objects.

    def allreduce_obj(self, obj: Any) -> Any:
        """The ranks' objects joined by `+`, in their order."""
        return functools.reduce(operator.add, self.allgather_obj(obj))

    def bcast_obj(self, obj: Any, max_buf_len: int | None = None, root: int = 0) -> Any:
        """The root's object, of any size. `max_buf_len` has no effect."""
        message = ops.comm_broadcast(_packed(obj) if self.rank == root else None, root)
        return obj if self.rank == root else _unpacked(message)

    def gather_obj(self, obj: Any, root: int = 0) -> list[Any] | None:
        """On the root the object of each rank, and elsewhere None."""
        messages = ops.comm_gather(_packed(obj), root)
        return list(map(_unpacked, messages)) if self.rank == root else None

    def allgather_obj(self, obj: Any) -> list[Any]:
        """The same on every rank."""
        return list(map(_unpacked, ops.comm_allgather(_packed(obj))))

    def send_obj(self, obj: Any, dest: int, tag: int = 0) -> None:
        """`send` for an object."""
        ops.comm_send(_packed(obj), dest, tag)

    def recv_obj(self, source: int, tag: int = 0) -> Any:
        """`recv` for an object."""
        message = ops.comm_recv(source, tag)
        if message.ndim == 0:
            raise DistributedError(f"recv_obj: rank {source} has called send, which needs recv")
        return _unpacked(message)

    # Models.

    def bcast_data(self, model: Link) -> None:
        """Gives every rank the parameters of rank 0. Models that differ are refused."""
        _replicas.copy_first_rank(self, dict(model.namedparams()))

    def multi_node_mean_grad(self, model: Link, zero_fill: bool = False) -> None:
        """Replaces the gradients by their means over the ranks. None always counts as zeros."""
        params = _replicas.trained_params(model)
        scale = next((each._loss_scale for each in params if each._loss_scale is not None), None)
        self._mean_for(model).average(params)
        for param in params:
            param._loss_scale = scale

    broadcast_data = bcast_data
    allreduce_grad = multi_node_mean_grad

    def _mean_for(self, model: Link) -> _core.GradientMean:
        if model not in self._means:
            dtype = self._configs["allreduce_grad_dtype"]
            self._means[model] = _core.GradientMean(dtype, _BUCKET_BYTES)
        return self._means[model]


def create_communicator(
    communicator_name: str = "pure_nccl",
    mpi_comm: None = None,
    *,
    allreduce_grad_dtype: DTypeSpec = None,
    batched_copy: bool = True,
) -> CommunicatorBase:
    """Starts MPI, and so is collective. Wider gradients travel as `allreduce_grad_dtype`.

    It takes each of ChainerMN's names. With all but "naive", arrays on GPU `intra_rank` go through
    NCCL if each rank has a GPU of its own. All others go through MPI.
    """
    if communicator_name not in _NAMES:
        names = ", ".join(_NAMES)
        raise ArgumentError(f"create_communicator: {communicator_name!r} is not one of: {names}")
    if mpi_comm is not None:
        raise UnavailableError("A communicator of mpi4py (mpi_comm)")
    global_except_hook.add_hook()
    comm = CommunicatorBase()
    comm.set_config("allreduce_grad_dtype", allreduce_grad_dtype)
    comm.set_config("batched_copy", batched_copy)
    if communicator_name != "naive" and all(comm.allgather_obj(_core.cuda_device_count())):
        ops.comm_use_gpus()
    return comm
