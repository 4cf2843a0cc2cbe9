"""Devices, and the array module that belongs to each."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NoReturn

import numpy

from catena import _core
from catena.backends import _cupy
from catena.backends._cupy import is_gpu_array
from catena.errors import UnavailableError

if TYPE_CHECKING:
    from catena.types import DeviceSpec, NdArray

_NO_SCOPE = contextlib.nullcontext()


def is_array(value: object) -> bool:
    """Whether it is an array of NumPy or CuPy."""
    return isinstance(value, numpy.ndarray) or is_gpu_array(value)


class Device:
    """Where arrays are. `get_device` makes one."""

    # The library's name for it: the index of a GPU, or -1.
    _index: int
    device: Any

    @property
    def xp(self) -> Any:
        """Its array module."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        """What `get_device` takes for it."""
        raise NotImplementedError

    @property
    def supported_array_types(self) -> tuple[type, ...]:
        """The classes of its arrays."""
        return (self.xp.ndarray,)

    def is_array_supported(self, array: NdArray) -> bool:
        """Whether the array is on it."""
        return is_array(array) and get_device_from_array(array) == self

    def send_array(self, array: NdArray) -> NdArray:
        """The array if it is here, else a copy."""
        raise NotImplementedError

    def send(self, arrays: Any) -> Any:
        """The same for an array, None, or a list or tuple of them."""
        if not isinstance(arrays, list | tuple):
            return None if arrays is None else self.send_array(arrays)
        # One array that is there twice stays one.
        sent = {id(array): array for array in arrays}
        sent = {key: self.send(array) for key, array in sent.items()}
        return (list if isinstance(arrays, list) else tuple)(sent[id(array)] for array in arrays)

    def create_context(self) -> AbstractContextManager[Any]:
        """A scope in which `xp` makes its arrays here."""
        return _NO_SCOPE

    def use(self) -> None:
        """Makes `xp` make its arrays here from now on."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError("a device is no context manager: write `with using_device(device)`")

    def __exit__(self, *error: object) -> None:
        pass

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._index == other._index

    def __hash__(self) -> int:
        return self._index

    def __str__(self) -> str:
        return self.name


class CpuDevice(Device):
    """The CPU, with NumPy's arrays."""

    _index = -1

    @property
    def xp(self) -> Any:
        return numpy

    @property
    def name(self) -> str:
        return "@numpy"

    @staticmethod
    def from_array(array: NdArray) -> CpuDevice | None:
        """The CPU, if the array is NumPy's."""
        return CPU if isinstance(array, numpy.ndarray) else None

    def send_array(self, array: NdArray) -> NdArray:
        if isinstance(array, numpy.ndarray):
            return array
        if is_gpu_array(array):
            return _cupy.to_host(array)
        if isinstance(array, numpy.generic | int | float):
            return numpy.asarray(array)
        raise TypeError(f"only an array can go to the CPU, not a {type(array).__name__}")

    def __repr__(self) -> str:
        return "<CpuDevice (numpy)>"


class GpuDevice(Device):
    """A GPU, with CuPy's arrays. It takes a `cupy.cuda.Device`."""

    def __init__(self, device: Any) -> None:
        self._index = device.id

    @staticmethod
    def from_device_id(device_id: int) -> GpuDevice:
        """The GPU of this index."""
        cupy = _cupy.load()
        if not isinstance(device_id, int | numpy.integer) or device_id < 0:
            raise ValueError(f"Invalid CUDA device ID: {device_id}")
        return GpuDevice(cupy.cuda.Device(int(device_id)))

    @staticmethod
    def from_array(array: NdArray) -> GpuDevice | None:
        """Its GPU, if the array is CuPy's."""
        return GpuDevice(array.device) if is_gpu_array(array) else None

    @property
    def device(self) -> Any:
        """CuPy's object for it."""
        return _cupy.load().cuda.Device(self._index)

    @property
    def xp(self) -> Any:
        return _cupy.join_stream(self._index)

    @property
    def name(self) -> str:
        return f"@cupy:{self._index}"

    def send_array(self, array: NdArray) -> NdArray:
        if not (is_array(array) or isinstance(array, numpy.generic | int | float)):
            raise TypeError(f"only an array can go to a GPU, not a {type(array).__name__}")
        if is_gpu_array(array) and array.device.id != self._index:
            return _core.ops.transfer(array, self._index).array
        with self.create_context():
            return self.xp.asarray(array)

    def create_context(self) -> AbstractContextManager[Any]:
        return self.xp.cuda.Device(self._index)

    def use(self) -> None:
        self.xp.cuda.Device(self._index).use()

    def __repr__(self) -> str:
        return f"<GpuDevice (cupy):{self._index}>"


class Intel64Device(Device):
    """Raises, since Catena has no iDeep."""

    def __init__(self) -> None:
        raise UnavailableError("iDeep")


class ChainerxDevice(Device):
    """Raises, since Catena has no ChainerX."""

    def __init__(self, device: object = None) -> None:
        raise UnavailableError("ChainerX")


CPU: CpuDevice = CpuDevice()


def device_at(index: int) -> Device:
    """The GPU of this index, or the CPU for a negative one. It does not load CuPy."""
    if index < 0:
        return CPU
    device = GpuDevice.__new__(GpuDevice)
    device._index = index
    return device


def get_device(device_spec: DeviceSpec) -> Device:
    """A device from a name or a number.

    The CPU is "@numpy", "cpu" or -1, and a GPU is "@cupy:0", "cuda:0", "cuda", 0 or a
    `cupy.cuda.Device`.
    """
    spec = device_spec
    if isinstance(spec, Device):
        return spec
    if isinstance(spec, str):
        if spec in ("@numpy", "cpu"):
            return CPU
        if spec == "@intel64":
            raise UnavailableError("iDeep")
        if re.fullmatch(r"native(:\d+)?", spec):
            raise UnavailableError("ChainerX")
        match = re.fullmatch(r"(-?\d+)|(?:@cupy|cuda):(\d+)|cuda", spec)
        if match is None:
            raise ValueError(f"Invalid device specifier: {spec}")
        spec = int(match[1] or match[2] or 0)
    if isinstance(spec, int | numpy.integer):
        return CPU if spec < 0 else GpuDevice.from_device_id(int(spec))
    if _cupy.is_gpu_device(spec):
        return GpuDevice(spec)
    if isinstance(spec, _cupy.DummyDeviceType):
        return CPU
    raise TypeError(f"Invalid device specifier: {spec!r} of type {type(spec)}")


def gpu_or_current(device_spec: DeviceSpec = None) -> Device:
    """The GPU that `to_gpu` means: this one, or by default CuPy's current one."""
    current = GpuDevice(_cupy.load().cuda.Device())
    device = current if device_spec is None else get_device(device_spec)
    return current if device == CPU else device


def using_device(device_spec: DeviceSpec) -> AbstractContextManager[Any]:
    """A scope in which the device's `xp` makes its arrays there."""
    return get_device(device_spec).create_context()


def get_device_from_array(*arrays: Any) -> Device:
    """The device of the first array or variable that is on a GPU, or else the CPU."""
    for array in arrays:
        if isinstance(array, numpy.ndarray):
            continue
        if is_gpu_array(array):
            return device_at(array.device.id)
        if isinstance(array, _core.VariableBase) and array._device_index not in (None, -1):
            return device_at(array._device_index)
    return CPU


def scope_of(arrays: Iterable[Any]) -> AbstractContextManager[Any]:
    """`using_device` of `get_device_from_array`."""
    return get_device_from_array(*arrays).create_context()


def get_array_module(*args: Any) -> Any:
    """`cupy` if any of the arrays or variables is on a GPU, else `numpy`."""
    return get_device_from_array(*args).xp


def get_cpu_array_types() -> tuple[type, ...]:
    """The classes of arrays on the CPU."""
    return (numpy.ndarray,)


def get_array_types() -> tuple[type, ...]:
    """The classes of arrays: NumPy's, and CuPy's if that is installed."""
    return (numpy.ndarray, _cupy.load().ndarray) if _cupy.is_installed() else (numpy.ndarray,)


def is_arrays_compatible(arrays: Iterable[NdArray | None]) -> bool:
    """Whether all that are not None are NumPy's, or all CuPy's."""
    given = [array for array in arrays if array is not None]
    return all(isinstance(x, numpy.ndarray) for x in given) or all(map(is_gpu_array, given))


def copyto(dst: NdArray, src: NdArray) -> None:
    """Copies the values of an array on any device into another."""
    for role, array in (("to", dst), ("from", src)):
        if not is_array(array):
            raise TypeError(f"cannot copy {role} a {type(array).__name__}, which is no array")
    device = get_device_from_array(dst)
    with device.create_context():
        device.xp.copyto(dst, device.send(src))


def to_chx(array: object) -> NoReturn:
    """Raises, since Catena has no ChainerX."""
    raise UnavailableError("ChainerX")


def from_chx(array: Any) -> Any:
    """Its argument, since no array is of ChainerX."""
    return array
