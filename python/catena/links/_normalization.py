"""Normalisations."""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy

from catena import _core, _load_journal, initializers
from catena import functions as F
from catena._core import ops
from catena.configuration import config, get_dtype
from catena.errors import AxisError, RecordingError, ShapeError
from catena.link import Link
from catena.links._weights import new_weight, refuse_keywords, require_axes, resolve
from catena.serializer import Deserializer

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.types import DTypeSpec, InitializerSpec, NdArray, Operand, Shape, ShapeSpec
    from catena.variable import Variable


def _as_tuple(numbers: Any) -> Shape:
    items = numbers if isinstance(numbers, tuple | list) else (numbers,)
    return tuple(map(operator.index, items))


class _RunningStatistics(Link):
    """Averages its batches' statistics: with `decay`, or in finetuning all `N` of them equally."""

    def __init__(self, decay: float, eps: float) -> None:
        super().__init__()
        self.decay, self.eps, self.N = decay, eps, 0
        self.register_persistent("N")

    def start_finetuning(self) -> None:
        """Makes the calls with `finetune=True` start a new average."""
        self.N = 0

    def _normalize_batch(self, x: Operand, decay: float) -> Variable:
        raise NotImplementedError

    def _train(self, x: Operand, finetune: bool) -> Variable:
        if not finetune or x.size == 0 or config.in_recomputing:
            return self._normalize_batch(x, self.decay)
        if _core.is_recording():
            name = type(self).__name__
            raise RecordingError(f"{name}: a replay would not count its batch for finetune=True")
        y = self._normalize_batch(x, 1 - 1 / (self.N + 1))
        self.N += 1
        return y


class BatchNormalization(_RunningStatistics):
    """Normalises by the batch's statistics in training, and else by `avg_mean` and `avg_var`.

    Give the shape `size` of the statistics, or the axes `axis` that they are taken over, or both.
    `decay` weighs the old average.
    """

    gamma: Any = None
    beta: Any = None

    def __init__(
        self,
        size: ShapeSpec | None = None,
        decay: float = 0.9,
        eps: float = 2e-5,
        dtype: DTypeSpec = None,
        use_gamma: bool = True,
        use_beta: bool = True,
        initial_gamma: InitializerSpec = None,
        initial_beta: InitializerSpec = None,
        axis: ShapeSpec | None = None,
        initial_avg_mean: InitializerSpec = None,
        initial_avg_var: InitializerSpec = None,
    ) -> None:
        super().__init__(decay, eps)
        if size is None and axis is None:
            raise RuntimeError("BatchNormalization needs `size` or `axis`")
        self.axis = None if axis is None else _as_tuple(axis)
        self._dtype = dtype = get_dtype(dtype, map_mixed16=numpy.float32)
        self.avg_mean: NdArray = None
        self.avg_var: NdArray = None
        self._first_averages = {
            "avg_mean": resolve(initial_avg_mean, 0, dtype),
            "avg_var": resolve(initial_avg_var, 1, dtype),
        }
        for name in self._first_averages:
            self.register_persistent(name)
        with self.init_scope():
            if use_gamma:
                self.gamma = new_weight(resolve(initial_gamma, 1, dtype))
            if use_beta:
                self.beta = new_weight(resolve(initial_beta, 0, dtype))
        if size is not None:
            self._initialize_params(_as_tuple(size))

    def _initialize_params(self, shape: Shape) -> None:
        device = self.device
        for name, initializer in self._first_averages.items():
            values = initializers.generate_array(initializer, shape, device.xp, device=device)
            setattr(self, name, values)
        for param in self.gamma, self.beta:
            if param is not None and not param._has_array:
                param.initialize(shape)

    def _fit(self, x: Operand) -> None:
        axes = self.axis or ()
        if not all(-x.ndim <= axis < x.ndim for axis in axes):
            raise AxisError(f"BatchNormalization: x of shape {x.shape} lacks an axis of {axes}")
        reduced = {axis % x.ndim for axis in axes}
        self._initialize_params(tuple(n for axis, n in enumerate(x.shape) if axis not in reduced))

    @property
    def printable_specs(self) -> Iterator[tuple[str, Any]]:
        """What `str` shows of it."""
        shape: Any = getattr(self.avg_mean, "shape", None)
        yield "size", shape[0] if shape and len(shape) == 1 else shape
        yield from (("decay", self.decay), ("eps", self.eps), ("dtype", self._dtype))
        yield from (("use_gamma", self.gamma is not None), ("use_beta", self.beta is not None))

    def _scale_and_shift(self) -> tuple[Variable, Variable]:
        gamma, beta = self.gamma, self.beta
        if gamma is None:
            gamma = self._constant(1)
        return gamma, self._constant(0) if beta is None else beta

    def _constant(self, value: float) -> Variable:
        return ops.full(self.avg_mean.shape, value, self.avg_mean.dtype, self.device._index)

    def _normalize_batch(self, x: Operand, decay: float) -> Variable:
        return F.batch_normalization(
            x,
            *self._scale_and_shift(),
            eps=self.eps,
            running_mean=self.avg_mean,
            running_var=self.avg_var,
            decay=decay,
            axis=self.axis,
        )

    def forward(self, x: Operand, *, finetune: bool = False, **removed: Any) -> Variable:
        """With `finetune`, a batch in training mode counts as much as each of the `N` before."""
        if removed:
            refuse_keywords(self, removed)
        if self.avg_mean is None:
            self._fit(x)
        if config.train:
            return self._train(x, finetune)
        return F.fixed_batch_normalization(
            x, *self._scale_and_shift(), self.avg_mean, self.avg_var, self.eps, self.axis
        )


class BatchRenormalization(BatchNormalization):
    """Corrects a batch's statistics towards the averages, by at most `rmax` and `dmax`."""

    def __init__(
        self,
        size: ShapeSpec,
        rmax: float = 1,
        dmax: float = 0,
        decay: float = 0.9,
        eps: float = 2e-5,
        dtype: DTypeSpec = None,
        use_gamma: bool = True,
        use_beta: bool = True,
        initial_gamma: InitializerSpec = None,
        initial_beta: InitializerSpec = None,
        initial_avg_mean: InitializerSpec = None,
        initial_avg_var: InitializerSpec = None,
    ) -> None:
        parameters = use_gamma, use_beta, initial_gamma, initial_beta
        averages = initial_avg_mean, initial_avg_var
        super().__init__(size, decay, eps, dtype, *parameters, None, *averages)
        self.rmax, self.dmax = rmax, dmax

    def _normalize_batch(self, x: Operand, decay: float) -> Variable:
        limits = self.rmax, self.dmax, self.eps
        return F.batch_renormalization(
            x, *self._scale_and_shift(), *limits, self.avg_mean, self.avg_var, decay, True
        )

    def forward(self, x: Operand, finetune: bool = False) -> Variable:  # type: ignore[override]
        """As for `BatchNormalization`."""
        return super().forward(x, finetune=finetune)


class DecorrelatedBatchNormalization(_RunningStatistics):
    """Whitens each of `groups` groups of channels. It has no parameters.

    Outside training it uses `avg_mean` and `avg_projection`.
    """

    def __init__(
        self,
        size: int,
        groups: int = 16,
        decay: float = 0.9,
        eps: float = 2e-5,
        dtype: DTypeSpec = numpy.float32,
    ) -> None:
        super().__init__(decay, eps)
        self.groups = groups
        width, dtype = _group_size(self, size, groups), get_dtype(dtype)
        self.avg_mean = numpy.zeros((groups, width), dtype)
        self.avg_projection = numpy.tile(numpy.eye(width, dtype=dtype), (groups, 1, 1))
        self.register_persistent("avg_mean")
        self.register_persistent("avg_projection")

    def _normalize_batch(self, x: Operand, decay: float) -> Variable:
        return F.decorrelated_batch_normalization(
            x,
            groups=self.groups,
            eps=self.eps,
            running_mean=self.avg_mean,
            running_projection=self.avg_projection,
            decay=decay,
        )

    def forward(self, x: Operand, *, finetune: bool = False) -> Variable:
        """As for `BatchNormalization`."""
        if config.train:
            return self._train(x, finetune)
        return F.fixed_decorrelated_batch_normalization(
            x, self.avg_mean, self.avg_projection, self.groups
        )

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Also loads the files of Chainer 6, in which all groups share their averages."""
        is_loading = isinstance(serializer, Deserializer)
        if not is_loading or numpy.ndim(serializer("avg_mean", None)) != 1:
            super().serialize(serializer)
            return
        if self.groups != 1:
            warnings.warn(
                "The file has one average for all groups. Each gets a copy.", stacklevel=2
            )
        for name in "avg_mean", "avg_projection":
            whole = getattr(self, name)
            _load_journal.overwrite(whole, serializer(name, whole[0].copy()))
        _load_journal.on_failure(functools.partial(setattr, self, "N", self.N))
        self.N = serializer("N", self.N)


def _group_size(link: Link, channels: int, groups: int) -> int:
    if operator.index(groups) < 1 or channels % groups:
        name = type(link).__name__
        raise ShapeError(f"{name}: {channels} channels do not divide into {groups} groups")
    return channels // groups


class GroupNormalization(Link):
    """Normalises each example within each of `groups` groups of its `size` channels.

    If `size` is None, it is that of the first input.
    """

    def __init__(
        self,
        groups: int,
        size: int | None = None,
        eps: float = 1e-5,
        initial_gamma: InitializerSpec = None,
        initial_beta: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.groups, self.eps = groups, eps
        dtype = get_dtype(None, map_mixed16=numpy.float32)
        with self.init_scope():
            self.gamma = new_weight(resolve(initial_gamma, 1, dtype), size)
            self.beta = new_weight(resolve(initial_beta, 0, dtype), size)

    def _initialize_params(self, size: int) -> None:
        _group_size(self, size, self.groups)
        self.gamma.initialize((size,))
        self.beta.initialize((size,))

    def forward(self, x: Operand) -> Variable:
        """x is (batch, size, ...)."""
        if not self.gamma._has_array:
            require_axes(self, x, 2)
            self._initialize_params(x.shape[1])
        return F.group_normalization(x, self.groups, self.gamma, self.beta, self.eps)


class LayerNormalization(Link):
    """Normalises the last axis. If `size` is None, it is that of the first input."""

    def __init__(
        self,
        size: int | None = None,
        eps: float = 1e-6,
        initial_gamma: InitializerSpec = None,
        initial_beta: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.eps = eps
        with self.init_scope():
            self.gamma = new_weight(resolve(initial_gamma, 1), size)
            self.beta = new_weight(resolve(initial_beta, 0), size)

    def _initialize_params(self, size: int) -> None:
        self.gamma.initialize((size,))
        self.beta.initialize((size,))

    def forward(self, x: Operand) -> Variable:
        """x is (..., size)."""
        if not self.gamma._has_array:
            require_axes(self, x, 1)
            self._initialize_params(x.shape[-1])
        return F.layer_normalization(x, self.gamma, self.beta, self.eps)


class RMSNormalization(Link):
    """Divides the last axis by its root mean square, and scales it by `gamma`.

    If `size` is None, it is that of the first input.
    """

    def __init__(
        self, size: int | None = None, eps: float = 1e-6, initial_gamma: InitializerSpec = None
    ) -> None:
        super().__init__()
        self.eps = eps
        with self.init_scope():
            self.gamma = new_weight(resolve(initial_gamma, 1), size)

    def forward(self, x: Operand) -> Variable:
        """x is (..., size)."""
        if not self.gamma._has_array:
            require_axes(self, x, 1)
            self.gamma.initialize(x.shape[-1:])
        return F.rms_normalization(x, self.gamma, self.eps)
