"""Spectral normalisation (Miyato et al., 2018)."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import _core, _load_journal, backend
from catena._core import ops
from catena.configuration import config, using_config
from catena.errors import RecordingError
from catena.link_hooks._weight_hook import WeightHook
from catena.variable import Parameter, Variable

if TYPE_CHECKING:
    from catena.link import Link
    from catena.serializer import Deserializer
    from catena.types import NdArray


class SpectralNormalization(WeightHook):
    """Divides a link's weight by an estimate of its largest singular value, times `factor`.

    Each call in training mode improves the link's persistent vector "W_u", where the estimate
    starts. `use_gamma` adds a parameter "gamma", a gain that starts as that singular value.
    """

    name = "SpectralNormalization"
    # The weight's axis of outputs.
    axis = 0
    # The singular vectors of the latest call, which a recomputation uses again.
    _vectors: tuple[Variable, Variable] | None = None

    def __init__(
        self,
        n_power_iteration: int = 1,
        eps: float = 1e-6,
        use_gamma: bool = False,
        factor: float | None = None,
        weight_name: str = "W",
        name: str | None = None,
    ) -> None:
        if n_power_iteration < 1:
            raise ValueError(f"n_power_iteration must be at least 1, not {n_power_iteration}")
        super().__init__(eps, weight_name, name)
        self.n_power_iteration = n_power_iteration
        self.use_gamma = use_gamma
        self.factor = factor
        self.vector_name = f"{weight_name}_u"

    @property
    def v(self) -> NdArray | None:
        """The right singular vector of the latest call."""
        return None if self._vectors is None else self._vectors[1].array

    def added(self, link: Any) -> None:
        super().added(link)
        transposed = catena.links.Deconvolution2D, catena.links.DeconvolutionND
        self.axis = int(isinstance(link, transposed))
        if getattr(link, self.weight_name)._has_array:
            self._add_state(link)

    def deleted(self, link: Any) -> None:
        if self._has_state(link):
            delattr(link, self.vector_name)
            if self.use_gamma:
                del link.gamma

    def reshape_W(self, W: Variable) -> Variable:
        """The weight as a matrix with a row for each output."""
        if W.size == 0:
            raise ValueError(f"{self.name}: the weight {W.shape} is empty")
        turned = ops.swapaxes(W, 0, self.axis) if self.axis else W
        return turned.reshape(len(turned), -1)

    def normalize_weight(self, link: Any) -> Variable:
        """The weight that a call of the link uses. A weight of zeros stays zeros."""
        weight = getattr(link, self.weight_name)
        wide = _widened(weight)
        matrix = self.reshape_W(wide)
        with using_config("product_dtype", None):
            if config.in_recomputing and self._vectors is not None:
                u, v = (ops.copy(vector, None) for vector in self._vectors)
            elif config.in_recomputing and _core.is_recording():
                raise RecordingError(f"{self.name}: under `forget`, call the link once beforehand")
            else:
                u, v = self._iterate(ops.detach(matrix), getattr(link, self.vector_name))
                self._remember(u, v)
            sigma = u @ (matrix @ v)
        result = wide / (sigma + _one_if_zero(sigma))
        if self.factor is not None:
            result = result * self.factor
        if self.use_gamma:
            result = result * ops.cast(link.gamma, wide.dtype)
        return ops.cast(result, weight.dtype)

    def _transformed(self, link: Link) -> Variable:
        if not self._has_state(link):
            _core.run_once(lambda: self._add_state(link))
        return self.normalize_weight(link)

    def _iterate(self, matrix: Variable, kept: NdArray) -> tuple[Variable, Variable]:
        u = start = ops.cast(kept, matrix.dtype)
        for _ in range(self.n_power_iteration):
            v = ops.normalize(u @ matrix, self.eps, 0)
            u = ops.normalize(matrix @ v, self.eps, 0)
        if config.train:
            # A vector of zeros would never recover.
            ops.assign(kept, u + start * _one_if_zero(u @ u))
        return u, v

    def _remember(self, u: Variable, v: Variable) -> None:
        # A step of `static_graph` may write to arrays that exist, but leave no new ones behind.
        if not _core.is_recording():
            self._vectors = ops.copy(u, None), ops.copy(v, None)
        elif self._vectors is not None and _layout(self._vectors[1]) == _layout(v):
            for place, vector in zip(self._vectors, (u, v), strict=True):
                ops.assign(place, vector)
        else:
            self._vectors = None

    def _has_state(self, link: Link) -> bool:
        return self.vector_name in vars(link)

    def _add_state(self, link: Any) -> None:
        weight = getattr(link, self.weight_name)
        matrix = self.reshape_W(ops.detach(weight))
        for name in (self.vector_name, *(["gamma"] if self.use_gamma else [])):
            link._require_free(name, "value of spectral normalisation")
        u = numpy.random.normal(size=len(matrix)).astype(weight.dtype)
        link.add_persistent(self.vector_name, weight.device.send(u))
        if self.use_gamma:
            largest = numpy.linalg.norm(backend.CPU.send(_widened(matrix).array), 2)
            with link.init_scope():
                link.gamma = Parameter(catena.initializers.Constant(largest, weight.dtype), ())

    def _load_late_state(self, link: Any, deserializer: Deserializer) -> None:
        if self._has_state(link) or not getattr(link, self.weight_name)._has_array:
            return
        self._add_state(link)
        _load_journal.on_failure(lambda: self.deleted(link))
        # The file may be of a link without this hook.
        with contextlib.suppress(KeyError):
            deserializer(self.vector_name, getattr(link, self.vector_name))
            if self.use_gamma:
                _load_journal.serialize_variable(deserializer, "gamma", link.gamma)


def _layout(x: Variable) -> tuple[Any, ...]:
    return x.shape, x.dtype, x._device_index


def _widened(x: Variable) -> Variable:
    return ops.cast(x, numpy.float32) if x.dtype.itemsize < 4 else x


def _one_if_zero(x: Variable) -> Variable:
    return 1 - abs(ops.sign(ops.detach(x)))
