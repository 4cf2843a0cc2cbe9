"""The base of hooks that treat a forward and a backward call alike."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena import backend
from catena.function_hook import FunctionHook

if TYPE_CHECKING:
    from catena.function_hook import Arrays


class SpanHook(FunctionHook):
    """Calls `_begin` and `_end` around each, with the device of its arrays."""

    def _begin(self, function: Any, direction: str, device: backend.Device) -> None:
        raise NotImplementedError

    def _end(self, function: Any, device: backend.Device) -> None:
        raise NotImplementedError

    def forward_preprocess(self, function: Any, in_data: Arrays) -> None:
        self._begin(function, "forward", backend.get_device_from_array(*in_data))

    def forward_postprocess(self, function: Any, in_data: Arrays) -> None:
        self._end(function, backend.get_device_from_array(*in_data))

    def backward_preprocess(self, function: Any, in_data: Arrays, out_grad: Arrays) -> None:
        self._begin(function, "backward", backend.get_device_from_array(*in_data, *out_grad))

    def backward_postprocess(self, function: Any, in_data: Arrays, out_grad: Arrays) -> None:
        self._end(function, backend.get_device_from_array(*in_data, *out_grad))
