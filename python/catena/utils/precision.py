"""Computing in float32 for inputs of float16."""

import functools
from collections.abc import Callable
from typing import Any

import numpy


def _recast(arrays: tuple[Any, ...], old: type, new: type) -> tuple[Any, ...]:
    return tuple(x.astype(new) if x is not None and x.dtype == old else x for x in arrays)


def _fp16_mixed_precision_helper(forward: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a `forward`. It gets float32 for float16, and its results are then cast back."""

    @functools.wraps(forward)
    def widened(self: object, inputs: tuple[Any, ...]) -> Any:
        if not any(x is not None and x.dtype == numpy.float16 for x in inputs):
            return forward(self, inputs)
        outputs = forward(self, _recast(inputs, numpy.float16, numpy.float32))
        return _recast(outputs, numpy.float32, numpy.float16)

    return widened
