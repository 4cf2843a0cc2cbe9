"""First values for parameters. With the same seed they are Chainer's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena import backend, configuration
from catena.initializers import constant, normal, orthogonal, sampling, uniform
from catena.initializers.constant import Constant, Identity, NaN, One, Zero
from catena.initializers.normal import GlorotNormal, HeNormal, LeCunNormal, Normal
from catena.initializers.orthogonal import Orthogonal
from catena.initializers.sampling import DownsamplingConvFilter, UpsamplingDeconvFilter
from catena.initializers.uniform import GlorotUniform, HeUniform, LeCunUniform, Uniform

if TYPE_CHECKING:
    from catena.types import DeviceSpec, DTypeSpec, InitializerSpec, NdArray, ShapeSpec, Xp


def generate_array(
    initializer: Any, shape: ShapeSpec, xp: Xp, dtype: DTypeSpec = None, device: DeviceSpec = None
) -> NdArray:
    """A new array of `xp` that the initializer has filled.

    Its dtype is `dtype`, the initializer's, or else `config.dtype`.
    """
    wanted = getattr(initializer, "dtype", None)
    result_dtype = configuration.get_dtype(wanted if dtype is None else dtype)
    if wanted is not None and configuration.get_dtype(wanted) != result_dtype:
        raise ValueError(f"dtype mismatch: {result_dtype} for an initializer of {wanted}")
    if device is None:
        device = backend.CPU if xp is numpy else backend.gpu_or_current()
    device = backend.get_device(device)
    if device.xp is not xp:
        raise ValueError(f"the arrays of {device} are not those of {xp.__name__}")
    with device.create_context():
        array = xp.empty(shape, result_dtype)
        initializer(array)
    return array


def _get_initializer(initializer: InitializerSpec) -> Any:
    """A callable as it is, a number or an array as a `Constant`, and None as `LeCunNormal`."""
    _check_is_initializer_like(initializer)
    if initializer is None:
        return LeCunNormal()
    return initializer if callable(initializer) else Constant(initializer)


def _check_is_initializer_like(initializer: object) -> None:
    if not (initializer is None or callable(initializer) or constant._is_fill_value(initializer)):
        raise TypeError(
            f"an initializer is a callable, a number or an array, not {type(initializer)}"
        )
