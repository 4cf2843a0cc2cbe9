"""Data parallelism with a process for each GPU, joined by NCCL."""

from __future__ import annotations

import atexit
import contextlib
import importlib
import random
import traceback
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import backend
from catena.backends import _cupy
from catena.dataset import convert
from catena.reporter import Reporter
from catena.training import _batches
from catena.training.updaters.standard_updater import StandardUpdater
from catena.variable import Parameter, as_variable

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.types import DeviceSpec, NdArray

_SECONDS_TO_END = 5


def _params_of(link: Any) -> list[Parameter]:
    return [param for _, param in sorted(link.namedparams(False), key=lambda pair: pair[0])]


def _flatten(link: Any, attr: str) -> NdArray:
    params = _params_of(link)
    device = backend.get_device_from_array(*params)
    xp, dtype = device.xp, numpy.result_type(numpy.float32, *{param.dtype for param in params})
    with device.create_context():
        arrays = [(getattr(param, attr), param.size) for param in params]
        return xp.concatenate(
            [xp.zeros(size, dtype) if x is None else x.ravel() for x, size in arrays]
        ).astype(dtype, copy=False)


def _pieces(link: Any, array: NdArray) -> list[tuple[Parameter, NdArray]]:
    size, _ = size_num_grads(link)
    if array.shape != (size,):
        raise ValueError(f"the link has {size} values, but the array has shape {array.shape}")
    pieces, start = [], 0
    with backend.scope_of((array,)):
        for param in _params_of(link):
            piece = array[start : start + param.size].reshape(param.shape)
            pieces.append((param, piece.astype(param.dtype)))
            start += param.size
    return pieces


def _on_gpu(link: Any) -> Any:
    if backend.get_device_from_array(*link.params()) == backend.CPU:
        raise RuntimeError("gathering works only for a link on a GPU")
    return link


def size_num_grads(link: Any) -> tuple[int, int]:
    """How many values a link's parameters have, and how many of them have any."""
    sizes = [param.size for param in _params_of(link) if param.size]
    return sum(sizes), len(sizes)


def gather_grads(link: Any) -> NdArray:
    """All gradients of a link on a GPU in one flat array, with zeros for those that are None."""
    return _flatten(_on_gpu(link), "grad")


def gather_params(link: Any) -> NdArray:
    """All parameters of a link on a GPU in one flat array."""
    return _flatten(_on_gpu(link), "array")


def scatter_grads(link: Any, array: NdArray) -> None:
    """The reverse of `gather_grads`."""
    for param, piece in _pieces(link, array):
        param.grad = piece


def scatter_params(link: Any, array: NdArray) -> None:
    """The reverse of `gather_params`."""
    for param, piece in _pieces(link, array):
        param.copydata(as_variable(piece))


class _Team:
    """One process's end of NCCL. Rank 0 is the main process."""

    def __init__(self, size: int, token: Any, rank: int) -> None:
        self._nccl = self.library()
        self._link = self._nccl.NcclCommunicator(size, token, rank)

    @staticmethod
    def library() -> Any:
        return importlib.import_module("cupy.cuda.nccl")

    @classmethod
    def new_token(cls) -> Any:
        return cls.library().get_unique_id()

    def _describe(self, array: NdArray) -> tuple[int, int, int]:
        kind = self._nccl.NCCL_FLOAT64 if array.itemsize == 8 else self._nccl.NCCL_FLOAT32
        return array.data.ptr, kind, backend.get_array_module(array).cuda.get_current_stream().ptr

    def sum_to_main(self, array: NdArray) -> None:
        address, kind, stream = self._describe(array)
        self._link.reduce(address, address, array.size, kind, self._nccl.NCCL_SUM, 0, stream)

    def copy_from_main(self, array: NdArray) -> None:
        address, kind, stream = self._describe(array)
        self._link.bcast(address, array.size, kind, 0, stream)


def _find_gradients(model: Any, iterator: Any, converter: Any, device: backend.Device) -> None:
    arrays = _batches.converted(converter, iterator.next(), device)
    model.cleargrads()
    _batches.call_on(model, arrays).backward()


def _work(
    pipe: Any, rank: int, seed: int, model: Any, iterator: Any, converter: Any, devices: list[Any]
) -> None:
    """Answers each order with None once it has gradients, or with the text of its failure."""
    import multiprocessing.connection
    import signal

    def next_order() -> Any:
        parent: Any = multiprocessing.parent_process()
        is_alive = pipe in multiprocessing.connection.wait([pipe, parent.sentinel])
        return pipe.recv() if is_alive else None

    # The main process hears Ctrl-C too, and ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    numpy.random.seed(seed)
    random.seed(seed)
    try:
        device, reporter = devices[rank], Reporter()
        team, token = None, pipe.recv()
        device.use()
        model.to_device(device)
        reporter.add_observers("main", model.namedlinks())
        while (new_values := next_order()) is not None:
            for path, param in model.namedparams():
                if path in new_values:
                    param.copydata(as_variable(new_values[path]))
            with reporter.scope({}):
                _find_gradients(model, iterator, converter, device)
            pipe.send(None)
            team = team or _Team(len(devices), token, rank)
            flat = _flatten(model, "grad")
            team.sum_to_main(flat)
            team.copy_from_main(flat)
            scatter_params(model, flat)
    except Exception:
        with contextlib.suppress(OSError):
            pipe.send(traceback.format_exc())
    finally:
        iterator.finalize()


def _refuse_fork_of_cuda() -> None:
    import multiprocessing

    if multiprocessing.get_start_method() != "fork":
        return
    driver = _cupy.load().cuda.driver
    try:
        driver.ctxGetCurrent()
    except driver.CUDADriverError:
        return
    raise RuntimeError(
        "The CUDA context is in use already, and does not survive a fork. Touch no GPU before the "
        "first update of a MultiprocessParallelUpdater, or use the start method 'spawn'."
    )


def _fit_to_summed_gradients(optimizer: Any, count: int) -> None:
    """Gradients are `count` times as large as their mean, which `eps` or `lr` makes up for."""
    kinds = catena.optimizers
    if isinstance(optimizer, kinds.Adam | kinds.AdaGrad | kinds.RMSprop):
        name, value = "eps", optimizer.eps * count
    elif isinstance(optimizer, kinds.AdaDelta | kinds.RMSpropGraves):
        name, value = "eps", optimizer.eps * count**2
    elif hasattr(optimizer, "lr"):
        name, value = "lr", optimizer.lr / count
    else:
        return
    setattr(optimizer, name, value)
    warnings.warn(f"optimizer.{name} is changed to {value} for {count} devices.", stacklevel=3)


class MultiprocessParallelUpdater(StandardUpdater):
    """Runs the model on several GPUs, each in a process with its own iterator.

    `devices` is a list, or a dictionary with "main". Gradients are summed, and the optimizer's `lr`
    or `eps` is changed to suit. Only the first device reports, and only its iterator is saved.
    """

    def __init__(
        self,
        iterators: Sequence[Any],
        optimizer: Any,
        converter: Callable[..., Any] = convert.concat_examples,
        devices: Sequence[DeviceSpec] | Mapping[str, DeviceSpec] | None = None,
        auto_new_epoch: bool = True,
    ) -> None:
        if not self.available():
            raise catena.errors.DeviceError("MultiprocessParallelUpdater needs CuPy with NCCL")
        if isinstance(devices, Mapping):
            devices = [devices["main"], *(devices[name] for name in devices if name != "main")]
        if not devices or len(devices) != len(iterators):
            raise ValueError(f"{len(iterators)} iterators need as many devices, not {devices}")
        _refuse_fork_of_cuda()
        super().__init__(iterators[0], optimizer, converter, auto_new_epoch=auto_new_epoch)
        self._devices = [backend.get_device(device) for device in devices]
        self._other_iterators = iterators[1:]
        if len(devices) > 1:
            _fit_to_summed_gradients(optimizer, len(devices))
        self._workers: list[tuple[Any, Any]] | None = None
        self._team: _Team | None = None
        self._are_copies_stale = True

    @staticmethod
    def available() -> bool:
        """Whether CuPy is installed, with NCCL."""
        try:
            return _cupy.is_installed() and bool(_Team.library().available)
        except ImportError:
            return False

    def setup_workers(self) -> None:
        """Starts the other processes, and moves the model to its GPU. The first update calls it."""
        import multiprocessing

        if self._workers is not None:
            return
        model, self._workers = self.get_optimizer("main").target, []
        for rank, iterator in enumerate(self._other_iterators, 1):
            ours, theirs = multiprocessing.Pipe()
            seed = int(numpy.random.randint(2**31))
            args = theirs, rank, seed, model, iterator, self.converter, self._devices
            process = multiprocessing.Process(target=_work, args=args)
            process.start()
            theirs.close()
            self._workers.append((process, ours))
        if self._workers:
            atexit.register(self._end_workers)
            self._token = _Team.new_token()
            self._tell(self._token)
        model.to_device(self._devices[0])

    def update_core(self) -> None:
        """One step on all devices."""
        self.setup_workers()
        optimizer, device = self.get_optimizer("main"), self._devices[0]
        model = optimizer.target
        with device.create_context():
            if not self._are_copies_stale:
                self._tell({})
            _find_gradients(model, self.get_iterator("main"), self.converter, device)
            if self._are_copies_stale and self._workers:
                # Only now do all parameters have shapes.
                params = model.namedparams(False)
                self._tell({path: backend.CPU.send(param.array) for path, param in params})
                self._are_copies_stale = False
            if self._workers:
                self._update_together(optimizer)
            else:
                optimizer.update()
        self._pass_on_new_epoch()

    def _update_together(self, optimizer: Any) -> None:
        # NCCL would wait for ever for a process that has failed.
        for rank, (_, pipe) in enumerate(self._workers or (), 1):
            try:
                failure = pipe.recv()
            except (EOFError, OSError):
                failure = "It ended without a word."
            if failure is not None:
                raise RuntimeError(f"the process for {self._devices[rank]} failed:\n{failure}")
        team = self._team = self._team or _Team(len(self._devices), self._token, 0)
        grads = _flatten(optimizer.target, "grad")
        team.sum_to_main(grads)
        scatter_grads(optimizer.target, grads)
        optimizer.update()
        team.copy_from_main(_flatten(optimizer.target, "array"))

    def _tell(self, order: Any) -> None:
        for _, pipe in self._workers or ():
            # One that has ended has left its reason in the pipe.
            with contextlib.suppress(OSError):
                pipe.send(order)

    def _end_workers(self) -> None:
        atexit.unregister(self._end_workers)
        self._tell(None)
        for process, pipe in self._workers or ():
            process.join(_SECONDS_TO_END)
            process.kill()
            process.join()
            pipe.close()
        self._workers, self._team, self._are_copies_stale = None, None, True

    def finalize(self) -> None:
        """Ends the other processes, and finalizes the iterators."""
        self._end_workers()
        for iterator in self._other_iterators:
            iterator.finalize()
        super().finalize()

    def serialize(self, serializer: AbstractSerializer) -> None:
        """As `StandardUpdater` does. The other processes follow the model at the next step."""
        super().serialize(serializer)
        self._are_copies_stale = True
