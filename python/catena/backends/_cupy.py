"""CuPy, loaded only when it is needed, and made to work on the library's stream.

On one stream neither has to wait for the other, and each may reuse freed memory at once.
"""

from __future__ import annotations

import functools
import importlib
import sys
import weakref
from typing import Any, Self

from catena import _core
from catena.errors import DeviceError

DLPACK_CUDA = 2
_LIBRARY_DTYPES = frozenset("?bBhilqefd")
# The library's memory under each array that it has given to CuPy, by the array's id.
_exported: dict[int, tuple[Any, weakref.ref[Any]]] = {}


class DummyDeviceType:
    """Stands for the CPU where a `cupy.cuda.Device` is expected."""

    id = -1

    def __int__(self) -> int:
        return -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def use(self) -> None:
        """Does nothing."""

    def synchronize(self) -> None:
        """Does nothing."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DummyDeviceType)

    def __hash__(self) -> int:
        return -1


@functools.cache
def _import() -> Any:
    """The module, or why there is none."""
    try:
        cupy = importlib.import_module("cupy")
    except ImportError as error:
        return str(error)
    return cupy if hasattr(cupy, "ndarray") else "the module cupy is empty"


def is_installed() -> bool:
    return not isinstance(_import(), str)


def load() -> Any:
    if not is_installed():
        raise DeviceError(f"the GPU needs CuPy, which cannot be imported ({_import()})")
    return _import()


def is_gpu_array(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("cupy"), "ndarray", ()))


def is_gpu_device(value: object) -> bool:
    return "cupy" in sys.modules and is_installed() and isinstance(value, load().cuda.Device)


class _LibraryStream:
    def __init__(self, index: int) -> None:
        self._handle = _core.cuda_stream(index)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self._handle


@functools.cache
def _stream(index: int) -> Any:
    cuda = load().cuda
    with cuda.Device(index):
        # CuPy 14 has replaced the one way by the other.
        if hasattr(cuda.Stream, "from_external"):
            return cuda.Stream.from_external(_LibraryStream(index))
        return cuda.ExternalStream(_core.cuda_stream(index), index)


def join_stream(index: int) -> Any:
    """Moves CuPy from the default stream to the library's, on this thread, and returns CuPy.

    The two take turns anyway, but at a cost. A stream of the user's own is the user's to order.
    """
    cupy = load()
    if cupy.cuda.get_current_stream(index).ptr == 0:
        with cupy.cuda.Device(index):
            _stream(index).use()
    return cupy


class _Export:
    def __init__(self, memory: object, index: int) -> None:
        self._memory, self._index = memory, index

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, self._index

    def __dlpack__(self, **options: object) -> Any:
        return _core.dlpack_capsule(self._memory)


def export_gpu_array(memory: object, index: int) -> Any:
    cupy = join_stream(index)
    with cupy.cuda.Device(index):
        array = cupy.from_dlpack(_Export(memory, index))
    key = id(array)
    _exported[key] = memory, weakref.ref(array, lambda _, drop=_exported.pop: drop(key))  # type: ignore[misc]
    return array


def describe_gpu_array(value: Any) -> Any:
    """Our own memory, the layout of any other, False for a foreign dtype, or None."""
    if not is_gpu_array(value):
        return None
    index = value.device.id
    join_stream(index)
    if known := _exported.get(id(value)):
        return known[0]
    if value.dtype.char not in _LIBRARY_DTYPES or value.ndim > 8:
        return False
    strides = [stride // value.itemsize for stride in value.strides]
    return value.data.ptr, value.shape, value.dtype, strides, index


def to_host(array: Any) -> Any:
    index = array.device.id
    join_stream(index)
    # This is where a bad index or label comes to light.
    _core.synchronize(index)
    with array.device:
        return array.get()
