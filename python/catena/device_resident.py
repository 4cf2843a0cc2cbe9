"""Objects that hold arrays and move them between devices together."""

from __future__ import annotations

import abc
import contextvars
import warnings
from typing import TYPE_CHECKING, Any, NoReturn, Self

from catena import backend
from catena.errors import UnavailableError

if TYPE_CHECKING:
    from catena.types import DeviceSpec, NdArray, Xp
    from catena.variable import Variable


class DeviceResidentsVisitor:
    """Is shown all that a `DeviceResident` holds."""

    def visit_device_resident(self, device_resident: DeviceResident) -> None:
        """Called for the object itself, and for each one inside it."""
        raise NotImplementedError

    def visit_array(self, arr: NdArray) -> NdArray:
        """Returns the array that is to take this one's place."""
        raise NotImplementedError

    def visit_variable(self, param: Variable) -> None:
        """Called for each variable, which it may change in place."""
        raise NotImplementedError


class DeviceResident(metaclass=abc.ABCMeta):  # noqa: B024
    """The base of links. A subclass with arrays of its own extends `device_resident_accept`."""

    _device: backend.Device = backend.CPU

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        advice = "Override device_resident_accept."
        for name in vars(cls).keys() & {"to_device", "to_chx", "from_chx"}:
            raise TypeError(f"{cls.__name__} cannot override {name}. {advice}")
        for name in vars(cls).keys() & {"to_cpu", "to_gpu", "to_intel64"}:
            _deprecate(f"Overriding {name}", advice)

    def device_resident_accept(self, visitor: DeviceResidentsVisitor) -> None:
        """Shows the visitor itself and what it holds."""
        visitor.visit_device_resident(self)

    @property
    def device(self) -> backend.Device:
        """Where its arrays are."""
        return self._device

    @property
    def xp(self) -> Xp:
        """`numpy` or `cupy`."""
        return self._device.xp

    @property
    def _device_id(self) -> int | None:
        # Older programs pass this to `cuda.get_device_from_id` and `cuda.to_gpu`.
        return None if self._device == backend.CPU else self._device._index

    def to_device(self, device: DeviceSpec) -> Self:
        """Moves all that it holds, and returns itself."""
        _Mover(backend.get_device(device)).move(self, calls_own_override=True)
        return self

    def to_cpu(self) -> Self:
        """The older spelling of `to_device` for the CPU."""
        _deprecate("to_cpu", "Use to_device('@numpy').")
        _Mover(backend.CPU).move(self, calls_own_override=False)
        return self

    def to_gpu(self, device: Any = None) -> Self:
        """The older spelling of `to_device` for a GPU, by default CuPy's current one."""
        _deprecate("to_gpu", "Use to_device('@cupy:0').")
        _Mover(backend.gpu_or_current(device)).move(self, calls_own_override=False)
        return self

    def to_intel64(self) -> NoReturn:
        """Raises, since Catena has no iDeep."""
        raise UnavailableError("iDeep")

    def to_chx(self) -> NoReturn:
        """Raises, since Catena has no ChainerX."""
        raise UnavailableError("ChainerX")

    def from_chx(self) -> Self:
        """Returns itself, since no array is of ChainerX."""
        return self


def _deprecate(what: str, advice: str) -> None:
    # The warning is this module's, so Python's default filters keep it out of a script's output.
    warnings.warn(f"{what} is deprecated. {advice}", DeprecationWarning, stacklevel=1)


# An override of `to_cpu` or `to_gpu` starts a move inside the move. These have had their turn.
_overrides_called: contextvars.ContextVar[set[tuple[int, backend.Device]]] = contextvars.ContextVar(
    "overrides_called"
)


class _Mover(DeviceResidentsVisitor):
    def __init__(self, device: backend.Device) -> None:
        self._device = device
        self._called = _overrides_called.get(set())

    def move(self, root: DeviceResident, calls_own_override: bool) -> None:
        if not calls_own_override:
            self._called.add((id(root), self._device))
        token = _overrides_called.set(self._called)
        try:
            root.device_resident_accept(self)
        finally:
            _overrides_called.reset(token)

    def visit_device_resident(self, device_resident: DeviceResident) -> None:
        is_cpu = self._device == backend.CPU
        method = "to_cpu" if is_cpu else "to_gpu"
        is_overridden = getattr(type(device_resident), method) is not vars(DeviceResident)[method]
        turn = id(device_resident), self._device
        if is_overridden and turn not in self._called:
            self._called.add(turn)
            getattr(device_resident, method)(*(() if is_cpu else (self._device._index,)))
        device_resident._device = self._device

    def visit_array(self, arr: NdArray) -> NdArray:
        return self._device.send(arr)

    def visit_variable(self, param: Variable) -> None:
        param.to_device(self._device)
