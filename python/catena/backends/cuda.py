"""GPUs, under Chainer's names. Their arrays are CuPy's.

`available`, `cupy`, `cupyx`, `ndarray`, `Device`, `Event` and `Stream` load CuPy when first used.
"""

from __future__ import annotations

import functools
import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

from catena import _core, backend
from catena.backend import GpuDevice, get_array_module
from catena.backends import _cupy
from catena.backends._cupy import DummyDeviceType

if TYPE_CHECKING:
    from catena.types import NdArray

__all__ = ["DummyDeviceType", "GpuDevice", "get_array_module"]

DummyDevice = DummyDeviceType()
# The library calls cuDNN by itself. This says that CuPy's own interface to it is not offered.
cudnn_enabled = False


class _Missing:
    """Stands for CuPy where that is not installed, and says so when it is used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(_cupy.load(), name)


_CUPY_NAMES = {
    "cupy": lambda cupy: cupy,
    "cupyx": lambda cupy: importlib.import_module("cupyx"),
    "ndarray": lambda cupy: cupy.ndarray,
    "Device": lambda cupy: cupy.cuda.Device,
    "Event": lambda cupy: cupy.cuda.Event,
    "Stream": lambda cupy: cupy.cuda.Stream,
}


def __getattr__(name: str) -> Any:
    value: Any
    if name == "available":
        value = _cupy.is_installed()
    elif name not in _CUPY_NAMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    elif _cupy.is_installed():
        value = _CUPY_NAMES[name](_cupy.load())
    else:
        value = _Missing() if name.startswith("cupy") else type(name, (), {})
    globals()[name] = value
    return value


def check_cuda_available() -> None:
    """Raises RuntimeError unless CuPy is installed."""
    _cupy.load()


def get_device_from_id(device_id: int | None) -> Any:
    """CuPy's device of this index, or `DummyDevice` for None or a negative one."""
    if device_id is None or device_id < 0:
        return DummyDevice
    return GpuDevice.from_device_id(device_id).device


def get_device_from_array(*arrays: Any) -> Any:
    """CuPy's device of the first array on a GPU, or `DummyDevice`."""
    device = backend.get_device_from_array(*arrays)
    return DummyDevice if device == backend.CPU else device.device


def get_device(*args: Any) -> Any:
    """CuPy's device for the first index, device or array that names a GPU, or `DummyDevice`."""
    for arg in args:
        if isinstance(arg, int | numpy.integer):
            return get_device_from_id(int(arg))
        if _cupy.is_gpu_device(arg):
            return arg
        if (device := get_device_from_array(arg)) != DummyDevice:
            return device
    return DummyDevice


def to_gpu(array: Any, device: Any = None, stream: Any = None) -> Any:
    """An array, None, or a list or tuple of them on a GPU, by default the current one."""
    return backend.gpu_or_current(device).send(array)


def to_cpu(array: Any, stream: Any = None) -> Any:
    """The same on the CPU."""
    return backend.CPU.send(array)


def copy(
    array: NdArray, out: NdArray = None, out_device: Any = None, stream: Any = None
) -> NdArray:
    """A copy of a GPU's array: in `out`, or on `out_device`, by default its own."""
    if out is None:
        device = backend.get_device(array.device if out_device is None else out_device)
        with device.create_context():
            out = device.xp.empty(array.shape, array.dtype)
    backend.copyto(out, array)
    return out


def memoize(for_each_device: bool = False) -> Callable[[Any], Any]:
    """A decorator that keeps a function's results. Without CuPy it changes nothing."""
    return _cupy.load().memoize(for_each_device) if _cupy.is_installed() else lambda f: f


def clear_memo() -> None:
    """Drops those results."""
    if _cupy.is_installed():
        _cupy.load().clear_memo()


@functools.cache
def elementwise(in_params: str, out_params: str, operation: str, name: str, **options: Any) -> Any:
    """A `cupy.ElementwiseKernel`, made once."""
    return _cupy.load().ElementwiseKernel(in_params, out_params, operation, name, **options)


@functools.cache
def reduce(*definition: Any, **options: Any) -> Any:
    """A `cupy.ReductionKernel`, made once."""
    return _cupy.load().ReductionKernel(*definition, **options)


@functools.cache
def raw(code: str, name: str, *args: Any, **options: Any) -> Any:
    """A `cupy.RawKernel`, made once."""
    return _cupy.load().RawKernel(code, name, *args, **options)


def fuse(*args: Any, **options: Any) -> Any:
    """`cupy.fuse`. Without CuPy it changes nothing."""
    if _cupy.is_installed():
        return _cupy.load().fuse(*args, **options)
    return args[0] if len(args) == 1 and callable(args[0]) else lambda f: f


_workspace_size = 8 << 20


def get_max_workspace_size() -> int:
    """What `set_max_workspace_size` was given."""
    return _workspace_size


def set_max_workspace_size(size: int) -> None:
    """Has no effect: the library sizes cuDNN's workspace by itself."""
    global _workspace_size
    _workspace_size = size


def should_use_cudnn(level: str, lowest_version: int = 0) -> bool:
    """False, so that a function of your own takes its path without CuPy's cuDNN."""
    if level not in ("==always", ">=auto"):
        raise ValueError(f"invalid cuDNN use level: {level} (must be '==always' or '>=auto')")
    return False


def should_use_cudnn_tensor_core(dtype: Any) -> bool:
    """Whether `config.use_cudnn_tensor_core` asks for them in this dtype. It has no effect."""
    from catena.configuration import config

    setting = config.use_cudnn_tensor_core
    return setting == "always" or (setting == "auto" and dtype == numpy.float16)


def synchronize(device: Any = None) -> None:
    """Waits for a GPU, and raises the IndexError of a bad index or label that it has met."""
    _core.synchronize(backend.gpu_or_current(device)._index)


def memory_statistics(device: Any = None) -> dict[str, int]:
    """The bytes that the library holds on a GPU. CuPy has a pool of its own."""
    return _core.memory_statistics(backend.gpu_or_current(device)._index)
