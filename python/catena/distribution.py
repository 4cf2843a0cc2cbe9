"""The base of probability distributions, and divergences between them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from catena import backend
from catena._core import ops
from catena.errors import MissingMethodError, ShapeError

if TYPE_CHECKING:
    from catena.types import Operand, Shape, ShapeSpec, Xp
    from catena.variable import Variable

Divergence = Callable[[Any, Any], "Variable"]
_divergences: dict[tuple[type, type], Divergence] = {}


class Distribution:
    """A batch of probability distributions. A subclass overrides what it has.

    A point x ends with the event shape, and its other axes broadcast against the batch shape. What
    a distribution lacks raises NotImplementedError.
    """

    def _lack(self, member: str) -> NoReturn:
        raise MissingMethodError(f"{type(self).__name__}.{member}: this distribution lacks it")

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch, in which each distribution has parameters of its own."""
        self._lack("batch_shape")

    @property
    def event_shape(self) -> Shape:
        """The shape of one outcome."""
        self._lack("event_shape")

    @property
    def support(self) -> str:
        """The possible outcomes in words, such as "real" or "[0, 1]"."""
        self._lack("support")

    @property
    def params(self) -> dict[str, Variable]:
        """The parameters by name."""
        self._lack("params")

    @property
    def xp(self) -> Xp:
        """The array module of the parameters."""
        return backend.get_array_module(*self.params.values())

    def log_prob(self, x: Operand) -> Variable:
        """The logarithm of the density, or of the probability where outcomes are discrete."""
        self._lack("log_prob")

    def prob(self, x: Operand) -> Variable:
        """The density or the probability. By default `exp(log_prob(x))`."""
        return ops.exp(self.log_prob(x))

    def perplexity(self, x: Operand) -> Variable:
        """`exp(-log_prob(x))`."""
        return ops.exp(-self.log_prob(x))

    def cdf(self, x: Operand) -> Variable:
        """The probability of an outcome of at most x."""
        self._lack("cdf")

    def log_cdf(self, x: Operand) -> Variable:
        """The logarithm of `cdf`."""
        return ops.log(self.cdf(x))

    def survival_function(self, x: Operand) -> Variable:
        """The probability of an outcome above x. By default `1 - cdf(x)`."""
        return 1 - self.cdf(x)

    def log_survival_function(self, x: Operand) -> Variable:
        """The logarithm of `survival_function`."""
        return ops.log(self.survival_function(x))

    def icdf(self, x: Operand) -> Variable:
        """The inverse of `cdf`, for x from 0 to 1."""
        self._lack("icdf")

    @property
    def entropy(self) -> Variable:
        """The entropy in nats, of the batch shape."""
        self._lack("entropy")

    @property
    def mean(self) -> Variable:
        """The mean outcome."""
        self._lack("mean")

    @property
    def mode(self) -> Variable:
        """The most likely outcome."""
        self._lack("mode")

    @property
    def variance(self) -> Variable:
        """The variance of each element of the outcome."""
        self._lack("variance")

    @property
    def stddev(self) -> Variable:
        """The square root of `variance`."""
        return ops.sqrt(self.variance)

    @property
    def covariance(self) -> Variable:
        """(batch..., n, n) for events of n elements, and the variance for events without axes."""
        self._lack("covariance")

    def sample(self, sample_shape: ShapeSpec = ()) -> Variable:
        """Draws outcomes, of shape (sample_shape..., batch..., event...)."""
        given: Any = sample_shape if hasattr(sample_shape, "__iter__") else (sample_shape,)
        lengths = tuple(map(operator.index, given))
        if any(length < 0 for length in lengths):
            raise ShapeError(f"{type(self).__name__}.sample: {lengths} has a negative length")
        samples = self.sample_n(math.prod(lengths))
        shape = (*lengths, *self.batch_shape, *self.event_shape)
        return samples if samples.shape == shape else samples.reshape(shape)

    def sample_n(self, n: int) -> Variable:
        """`sample(n)`, as the method to override."""
        self._lack("sample_n")


class _MissingDivergenceError(MissingMethodError, KeyError):
    __str__ = MissingMethodError.__str__


def register_kl(Dist1: type, Dist2: type) -> Callable[[Divergence], Divergence]:
    """A decorator that makes a function `kl_divergence` for exactly this pair of classes."""

    def register(formula: Divergence) -> Divergence:
        _divergences[Dist1, Dist2] = formula
        return formula

    return register


def kl_divergence(dist1: Distribution, dist2: Distribution) -> Variable:
    """The mean under `dist1` of `dist1.log_prob - dist2.log_prob`. Batch shapes broadcast.

    Each built-in distribution has it with another of its class, and `register_kl` adds pairs.
    """
    formula = _divergences.get((type(dist1), type(dist2)))
    if formula is None:
        pair = f"{type(dist1).__name__} and {type(dist2).__name__}"
        raise _MissingDivergenceError(f"kl_divergence: none for {pair}; add it with register_kl")
    return formula(dist1, dist2)


def cross_entropy(dist1: Distribution, dist2: Distribution) -> Variable:
    """`dist1.entropy + kl_divergence(dist1, dist2)`."""
    return kl_divergence(dist1, dist2) + dist1.entropy
