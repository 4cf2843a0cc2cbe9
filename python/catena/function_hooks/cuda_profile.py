"""Function calls as ranges in NVIDIA's profilers."""

from __future__ import annotations

from typing import Any

from catena import backend
from catena.backends import _cupy
from catena.function_hooks._span_hook import SpanHook


class CUDAProfileHook(SpanHook):
    """Marks each call with an NVTX range, such as "exp.forward". It needs CuPy."""

    name = "CUDAProfileHook"

    def __init__(self) -> None:
        if not hasattr(getattr(_cupy.load().cuda, "nvtx", None), "RangePush"):
            raise RuntimeError("CUDAProfileHook needs a CuPy with NVTX")

    def _begin(self, function: Any, direction: str, device: backend.Device) -> None:
        _cupy.load().cuda.nvtx.RangePush(f"{function.label}.{direction}")

    def _end(self, function: Any, device: backend.Device) -> None:
        _cupy.load().cuda.nvtx.RangePop()
