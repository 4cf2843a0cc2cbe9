"""Continuous distributions of one number."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

from catena._core import ops
from catena.distributions._base import LibraryDistribution, derived, one_of

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable


class Normal(LibraryDistribution):
    """The Gaussian with mean `loc` and standard deviation `scale`, or `exp(log_scale)`."""

    _support = "real"
    _usual_params = ("loc", "scale")
    loc: Variable

    def __init__(self, loc: Operand, scale: Operand = None, *, log_scale: Operand = None) -> None:
        super().__init__(loc=loc, **one_of("Normal", scale=scale, log_scale=log_scale))
        if scale is None:
            self._form += ".log_scale"

    @derived
    def scale(self) -> Variable:
        """The standard deviation."""
        return ops.exp(self.log_scale)

    @derived
    def log_scale(self) -> Variable:
        """The logarithm of the standard deviation."""
        return ops.log(self.scale)


class LogNormal(LibraryDistribution):
    """The distribution of `exp(x)`, where x is `Normal(mu, sigma)`."""

    _support = "positive"
    mu: Variable
    sigma: Variable

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        super().__init__(mu=mu, sigma=sigma)


class Cauchy(LibraryDistribution):
    """The density is `1 / (pi scale (1 + z^2))`, with `z = (x - loc) / scale`."""

    _support = "real"
    loc: Variable
    scale: Variable

    def __init__(self, loc: Operand, scale: Operand) -> None:
        super().__init__(loc=loc, scale=scale)

    @property
    def mean(self) -> Variable:
        """NaN, with a warning."""
        warnings.warn("the Cauchy distribution has no mean", RuntimeWarning, stacklevel=2)
        return super().mean

    @property
    def variance(self) -> Variable:
        """NaN, with a warning."""
        warnings.warn("the Cauchy distribution has no variance", RuntimeWarning, stacklevel=2)
        return super().variance


class Gumbel(LibraryDistribution):
    """The density is `exp(-z - exp(-z)) / scale`, with `z = (x - loc) / scale`."""

    _support = "real"
    loc: Variable
    scale: Variable

    def __init__(self, loc: Operand, scale: Operand) -> None:
        super().__init__(loc=loc, scale=scale)


class Laplace(LibraryDistribution):
    """The density is `exp(-|x - loc| / scale) / (2 scale)`."""

    _support = "real"
    loc: Variable
    scale: Variable

    def __init__(self, loc: Operand, scale: Operand) -> None:
        super().__init__(loc=loc, scale=scale)


class Uniform(LibraryDistribution):
    """Flat from `low` to `high`, both included, or from `loc` to `loc + scale`."""

    _support = "[low, high]"

    def __init__(
        self,
        *,
        low: Operand = None,
        high: Operand = None,
        loc: Operand = None,
        scale: Operand = None,
    ) -> None:
        if loc is None and scale is None:
            super().__init__(low=low, high=high)
        elif low is None and high is None:
            super().__init__(loc=loc, scale=scale)
            self._form += ".loc"
        else:
            raise ValueError("Uniform: give either low and high, or loc and scale")

    @derived
    def low(self) -> Variable:
        """The lower end."""
        return self.loc

    @derived
    def high(self) -> Variable:
        """The upper end."""
        return self.loc + self.scale

    @derived
    def loc(self) -> Variable:
        """The same as `low`."""
        return self.low

    @derived
    def scale(self) -> Variable:
        """The width."""
        return self.high - self.low


class Exponential(LibraryDistribution):
    """The density is `lam exp(-lam x)`, for x from 0."""

    _support = "positive"
    lam: Variable

    def __init__(self, lam: Operand) -> None:
        super().__init__(lam=lam)


class Pareto(LibraryDistribution):
    """The density is `alpha scale^alpha / x^(alpha + 1)`, for x from `scale`."""

    _support = "[scale, inf]"
    scale: Variable
    alpha: Variable

    def __init__(self, scale: Operand, alpha: Operand) -> None:
        super().__init__(scale=scale, alpha=alpha)


class Gamma(LibraryDistribution):
    """The density is proportional to `x^(k - 1) exp(-x / theta)`, for x from 0."""

    _support = "positive"
    k: Variable
    theta: Variable

    def __init__(self, k: Operand, theta: Operand) -> None:
        super().__init__(k=k, theta=theta)


class Chisquare(LibraryDistribution):
    """`Gamma(k / 2, 2)`, for k degrees of freedom."""

    _support = "positive"
    k: Variable

    def __init__(self, k: Operand) -> None:
        super().__init__(k=k)


class Beta(LibraryDistribution):
    """The density is proportional to `x^(a - 1) (1 - x)^(b - 1)`, for x from 0 to 1."""

    _support = "[0, 1]"
    a: Variable
    b: Variable

    def __init__(self, a: Operand, b: Operand) -> None:
        super().__init__(a=a, b=b)
