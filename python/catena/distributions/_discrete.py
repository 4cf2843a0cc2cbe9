"""Discrete distributions. Their samples have no gradients."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops
from catena.distributions._base import LibraryDistribution, derived, one_of

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable


class Bernoulli(LibraryDistribution):
    """1 with probability `p`, or `sigmoid(logit)`, else 0.

    An x between the two is a soft target, or with `binary_check` outside the support.
    """

    _support = "{0, 1}"
    _usual_params = ("logit",)

    def __init__(
        self, p: Operand = None, logit: Operand = None, binary_check: bool = False
    ) -> None:
        super().__init__(**one_of("Bernoulli", p=p, logit=logit))
        self.binary_check = binary_check
        if p is None:
            self._form += ".logit"

    def _operands(self) -> tuple[str, Variable, Variable | None]:
        form, first, second = super()._operands()
        return f"{form}.binary" if self.binary_check else form, first, second

    @derived
    def p(self) -> Variable:
        """The probability of 1."""
        return ops.sigmoid(self.logit)

    @derived
    def logit(self) -> Variable:
        """`log(p / (1 - p))`."""
        return ops.log(self.p) - ops.log1p(-self.p)

    def sample_n(self, n: int) -> Variable:
        """Draws n outcomes, as int64."""
        return ops.cast(super().sample_n(n), "int64")


class Geometric(LibraryDistribution):
    """The number of trials, from 1, until one succeeds with probability `p`."""

    _support = "positive integer"
    p: Variable

    def __init__(self, p: Operand) -> None:
        super().__init__(p=p)


class Poisson(LibraryDistribution):
    """The number of events, from 0, where `lam` are expected."""

    _support = "non negative integer"
    lam: Variable

    def __init__(self, lam: Operand) -> None:
        super().__init__(lam=lam)


class _OverClasses(LibraryDistribution):
    _usual_params = ("p",)
    logit: Variable

    def __init__(self, p: Operand = None, *, logit: Operand = None) -> None:
        super().__init__(**one_of(type(self).__name__, p=p, logit=logit))
        if p is None:
            self._form += ".logit"

    @derived
    def p(self) -> Variable:
        """The probabilities, (batch..., classes)."""
        return ops.softmax(self.logit, -1)

    @derived
    def log_p(self) -> Variable:
        """The logarithms of the probabilities."""
        return ops.log_softmax(self.logit, -1) if "logit" in self._given else ops.log(self.p)


class Categorical(_OverClasses):
    """The number of one class, from 0. The last axis of `p`, or of `logit`, has the classes."""

    _support = "{0, ..., n - 1}"

    def sample_n(self, n: int) -> Variable:
        """Draws n classes, as int64. One is -1 where the probabilities are not valid."""
        return ops.cast(super().sample_n(n), "int64")


class OneHotCategorical(_OverClasses):
    """One class, as a vector with a single 1. The last axis of `p`, or of `logit`, has them."""

    _support = "one-hot"
