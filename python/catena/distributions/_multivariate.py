"""Continuous distributions of vectors."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops
from catena.distributions._base import LibraryDistribution, derived

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable


class Dirichlet(LibraryDistribution):
    """Over shares that sum to 1, with a density proportional to `prod(x^(alpha - 1))`."""

    _support = "[0, 1]"
    alpha: Variable

    def __init__(self, alpha: Operand) -> None:
        super().__init__(alpha=alpha)

    @derived
    def alpha0(self) -> Variable:
        """The sum of `alpha` over its last axis."""
        return ops.sum(self.alpha, -1, False)


class MultivariateNormal(LibraryDistribution):
    """The Gaussian over vectors, with covariance `L L^T` for the lower triangle `scale_tril`."""

    _support = "real"
    loc: Variable
    scale_tril: Variable

    def __init__(self, loc: Operand, *, scale_tril: Operand = None) -> None:
        super().__init__(loc=loc, scale_tril=scale_tril)

    @property
    def d(self) -> int:
        """The length of an outcome."""
        return self.scale_tril.shape[-1]
