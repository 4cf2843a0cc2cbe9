"""Decorators that say what a test needs.

Each skips the test where that is missing, and under pytest gives it the mark of its name.
"""

import os
import sys
import unittest
from collections.abc import Callable
from typing import Any

from catena.backends import cuda
from catena.errors import UnavailableError

Decorator = Callable[[Any], Any]


def _marked(test: Any, name: str, **details: Any) -> Any:
    pytest = sys.modules.get("pytest")
    return test if pytest is None else getattr(pytest.mark, name)(**details)(test)


def _skipped(test: Any, reason: str | None) -> Any:
    if reason is None:
        return test
    # pytest heeds unittest's skip of a class only in a TestCase.
    return _marked(unittest.skip(reason)(test), "skip", reason=reason)


def _lack_of_gpus(count: int) -> str | None:
    if 0 <= int(os.environ.get("CHAINER_TEST_GPU_LIMIT", -1)) < count:
        return f"needs {count} GPU(s), more than CHAINER_TEST_GPU_LIMIT"
    if not cuda.available:
        return "needs CuPy"
    try:
        present = cuda.cupy.cuda.runtime.getDeviceCount()
    except cuda.cupy.cuda.runtime.CUDARuntimeError:
        present = 0
    return f"needs {count} GPU(s), and there are {present}" if present < count else None


def multi_gpu(gpu_num: int) -> Decorator:
    """It needs this many GPUs. `CHAINER_TEST_GPU_LIMIT` can say that fewer may be used."""

    def decorate(test: Any) -> Any:
        if gpu_num > 1:
            test = _marked(test, "multi_gpu", gpu_num=gpu_num)
        return _skipped(_marked(test, "gpu"), _lack_of_gpus(gpu_num))

    return decorate


def gpu(f: Any) -> Any:
    """It needs a GPU."""
    return multi_gpu(1)(f)


def cudnn(f: Any = None) -> Any:
    """It needs a GPU and uses cuDNN."""
    return cudnn if f is None else _skipped(_marked(f, "cudnn"), _lack_of_gpus(1))


def slow(f: Any = None) -> Any:
    """It takes long."""
    return slow if f is None else _marked(f, "slow")


def ideep(f: Any = None) -> Any:
    """It needs iDeep, so it is skipped."""
    return ideep if f is None else _skipped(_marked(f, "ideep"), str(UnavailableError("iDeep")))


def chainerx(f: Any = None) -> Any:
    """It needs ChainerX, so it is skipped."""
    if f is None:
        return chainerx
    return _skipped(_marked(f, "chainerx"), str(UnavailableError("ChainerX")))
