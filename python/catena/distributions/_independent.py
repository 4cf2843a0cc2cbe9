"""The distribution that joins the members of a batch into one event."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

from catena._core import ops
from catena.distribution import Distribution, kl_divergence, register_kl
from catena.errors import MissingMethodError, ShapeError

if TYPE_CHECKING:
    from catena.types import Operand, Shape
    from catena.variable import Variable


def _joint(method: str, combine: Callable[..., Variable]) -> Any:
    def evaluate(self: Independent, x: Operand) -> Variable:
        # Where the event has an axis of length 1, a longer x would broadcast and add terms.
        shape, event = getattr(x, "shape", ()), self.event_shape
        if any(
            own not in (1, wanted) for own, wanted in zip(shape[::-1], event[::-1], strict=False)
        ):
            raise ShapeError(f"Independent.{method}: x of {shape} does not fit events of {event}")
        return self._combined(getattr(self.distribution, method)(x), combine)

    evaluate.__name__ = evaluate.__qualname__ = method
    evaluate.__doc__ = f"`{method}` of all parts of the event together."
    return evaluate


def _unchanged(name: str) -> Any:
    return property(operator.attrgetter(f"distribution.{name}"), doc=f"The parts' `{name}`.")


class Independent(Distribution):
    """Another distribution, whose last batch axes count as axes of one event.

    By default these are all but the first. `log_prob`, the entropy and the KL divergence are summed
    over them.
    """

    def __init__(
        self, distribution: Distribution, reinterpreted_batch_ndims: int | None = None
    ) -> None:
        batch, count = distribution.batch_shape, reinterpreted_batch_ndims
        count = max(len(batch) - 1, 0) if count is None else operator.index(count)
        if not 0 <= count <= len(batch):
            raise ValueError(f"Independent: cannot take {count} axes from the batch shape {batch}")
        self.distribution = distribution
        self.reinterpreted_batch_ndims = count

    @property
    def batch_shape(self) -> Shape:
        """The batch axes that stay so."""
        batch = self.distribution.batch_shape
        return batch[: len(batch) - self.reinterpreted_batch_ndims]

    @property
    def event_shape(self) -> Shape:
        """The other batch axes, and then the event shape of a part."""
        batch = self.distribution.batch_shape
        return batch[len(batch) - self.reinterpreted_batch_ndims :] + self.distribution.event_shape

    def _combined(self, parts: Variable, combine: Callable[..., Variable] = ops.sum) -> Variable:
        count = self.reinterpreted_batch_ndims
        return combine(parts, tuple(range(-count, 0)), False) if count else parts

    log_prob = _joint("log_prob", ops.sum)
    prob = _joint("prob", ops.prod)
    cdf = _joint("cdf", ops.prod)
    log_cdf = _joint("log_cdf", ops.sum)
    survival_function = _joint("survival_function", ops.prod)
    log_survival_function = _joint("log_survival_function", ops.sum)
    support = _unchanged("support")
    params = _unchanged("params")
    xp = _unchanged("xp")
    mean = _unchanged("mean")
    mode = _unchanged("mode")
    variance = _unchanged("variance")
    stddev = _unchanged("stddev")

    @property
    def entropy(self) -> Variable:
        """The sum of the parts' entropies."""
        return self._combined(self.distribution.entropy)

    @property
    def covariance(self) -> Variable:
        """Block-diagonal, over the flattened event."""
        blocks, count = self.distribution.covariance, self.reinterpreted_batch_ndims
        if count == 0:
            return blocks
        batch = self.batch_shape
        parts, size = math.prod(self.event_shape[:count]), math.prod(self.distribution.event_shape)
        is_diagonal = blocks.device.send(numpy.eye(parts, dtype=bool).reshape(parts, 1, parts, 1))
        spread = ops.where(is_diagonal, blocks.reshape(math.prod(batch), parts, size, 1, size), 0)
        return spread.reshape((*batch, parts * size, parts * size))

    def sample_n(self, n: int) -> Variable:
        """Draws n outcomes."""
        return self.distribution.sample_n(n)


@register_kl(Independent, Independent)
def _summed_divergence(p: Independent, q: Independent) -> Variable:
    if p.event_shape != q.event_shape:
        shapes = f"{p.event_shape} and {q.event_shape}"
        raise ShapeError(f"kl_divergence: the event shapes {shapes} differ")
    if p.distribution.event_shape != q.distribution.event_shape:
        raise MissingMethodError("kl_divergence: the parts have different event shapes")
    return p._combined(kl_divergence(p.distribution, q.distribution))
