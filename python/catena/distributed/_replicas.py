"""What makes the ranks' models equal, and their random streams differ."""

from __future__ import annotations

import pickle
import random
import zlib
from typing import TYPE_CHECKING, Any

import numpy

from catena import _load_journal, backend, initializers
from catena._core import ops
from catena._optimizing.gradients import distinct_params
from catena.variable import Parameter, as_array

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.link import Link
    from catena.types import NdArray


def trained_params(model: Link) -> list[Parameter]:
    """Those that can have a gradient."""
    params = distinct_params(model)
    return [p for p in params if p._has_array and p.requires_grad and p.dtype.kind not in "iub"]


def persistent_arrays(model: Link) -> dict[str, NdArray]:
    """By path."""
    values = {
        f"{path.removesuffix('/')}/{name}": as_array(getattr(link, name))
        for path, link in model.namedlinks()
        for name in sorted(link._persistent)
    }
    return {path: value for path, value in values.items() if backend.is_array(value)}


def _describe(path: str, array: NdArray | None) -> str:
    return f"{path} without a shape" if array is None else f"{path} of {array.dtype} {array.shape}"


def copy_first_rank(comm: CommunicatorBase, values: dict[str, Any]) -> None:
    """Takes parameters and arrays by path. One without a shape gets that of rank 0's."""
    shapes = {path: getattr(as_array(value), "shape", None) for path, value in values.items()}
    for path, shape in comm.bcast_obj(shapes).items():
        param = values.get(path)
        if shape is not None and isinstance(param, Parameter) and not param._has_array:
            param.initializer = _plain(param.initializer)
            param.initialize(shape)
    arrays = {path: as_array(value) for path, value in values.items()}
    ops.comm_require_same_model([_describe(*each) for each in arrays.items()])
    for array in arrays.values():
        if array is not None:
            first = comm.bcast(array)
            if comm.rank != 0:
                backend.copyto(array, first)


class _SharedInitializer:
    """Gives every rank what rank 0 draws, the first time that it is called."""

    def __init__(self, comm: CommunicatorBase, path: str, plain: Any) -> None:
        self.plain, self._comm, self._path, self._is_spent = plain, comm, path, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plain, name)

    def __call__(self, array: NdArray) -> None:
        self.plain(array)
        # A load brings its own values, and may be that of one rank alone.
        if not self._is_spent and _load_journal._current.get() is None:
            copy_first_rank(self._comm, {self._path: array})
        self._is_spent = True

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy of the model is no replica.
        return initializers._get_initializer, (self.plain,)


def _plain(initializer: Any) -> Any:
    return initializer.plain if isinstance(initializer, _SharedInitializer) else initializer


def _separate_random_streams(comm: CommunicatorBase) -> None:
    """Only streams that are equal change, so rank 0 and a resumed run keep theirs."""
    states = numpy.random.get_state(legacy=False), random.getstate()
    marks = comm.allgather_obj([zlib.crc32(pickle.dumps(state)) for state in states])
    of_numpy, of_python = zip(*marks, strict=True)
    if of_numpy.index(of_numpy[comm.rank]) < comm.rank:
        numpy.random.seed([*numpy.random.randint(2**31, size=4), comm.rank])
    if of_python.index(of_python[comm.rank]) < comm.rank:
        random.seed(f"{random.getrandbits(128)} {comm.rank}")


def make_replicas(comm: CommunicatorBase, model: Link, with_persistents: bool) -> None:
    """Gives every rank the values of rank 0, now or once they get a shape, and its own streams."""
    params = dict(model.namedparams())
    copy_first_rank(comm, params | (persistent_arrays(model) if with_persistents else {}))
    for path, param in params.items():
        param.initializer = _plain(param.initializer)
        if not param._has_array:
            plain = initializers._get_initializer(param.initializer)
            param.initializer = _SharedInitializer(comm, path, plain)
    _separate_random_streams(comm)
