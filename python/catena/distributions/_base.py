"""Distributions whose formulas are the C++ library's."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Number
from typing import TYPE_CHECKING, Any, ClassVar

from catena._core import ops
from catena.distribution import Distribution, register_kl
from catena.variable import Variable, as_variable

if TYPE_CHECKING:
    from catena.types import Operand, Shape


class derived:
    """A parameter that is computed from the others at each use, unless it was given itself."""

    def __init__(self, compute: Callable[[Any], Variable]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else self._compute(instance)


def one_of(owner: str, **choices: Operand | None) -> dict[str, Operand]:
    """The only choice that is not None, by its name."""
    given = {name: value for name, value in choices.items() if value is not None}
    if len(given) != 1:
        raise ValueError(f"{owner}: give either {' or '.join(choices)}")
    return given


def _at_point(method: str) -> Any:
    def evaluate(self: LibraryDistribution, x: Operand) -> Variable:
        form, first, second = self._operands()
        if isinstance(x, Number):
            x = ops.full((), x, "float64", first._device_index)
        return ops.distribution_at(form, first, second, method, x)

    evaluate.__name__ = evaluate.__qualname__ = method
    evaluate.__doc__ = getattr(Distribution, method).__doc__
    return evaluate


def _statistic(name: str) -> Any:
    def compute(self: LibraryDistribution) -> Variable:
        return ops.distribution_statistic(*self._operands(), name)

    return property(compute, doc=getattr(Distribution, name).__doc__)


def _divergence(p: LibraryDistribution, q: LibraryDistribution) -> Variable:
    return ops.distribution_kl(*p._operands(), *q._operands())


class LibraryDistribution(Distribution):
    """Holds its parameters as attributes, and caches nothing.

    A point outside the support has a `log_prob` of -inf, and a parameter out of range gives NaN.
    Samples of a continuous distribution have gradients.
    """

    _support: ClassVar[str]
    # The library's name for it, with a suffix for parameters other than the usual.
    _form: str
    # The names that `params` has, where they are not those given.
    _usual_params: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_support" in vars(cls) and cls.__module__.startswith(__package__):
            cls._form = cls.__name__
            register_kl(cls, cls)(_divergence)

    def __init__(self, **given: Operand) -> None:
        self._given = tuple(given)
        for name, value in given.items():
            if value is None:
                raise ValueError(f"{type(self).__name__}: {name} must have a value")
            vars(self)[name] = as_variable(value)

    def _operands(self) -> tuple[str, Variable, Variable | None]:
        first, *others = (getattr(self, name) for name in self._given)
        return self._form, first, others[0] if others else None

    @property
    def batch_shape(self) -> Shape:
        """The shape of the batch, to which those of the parameters broadcast."""
        return ops.distribution_shapes(*self._operands())[0]

    @property
    def event_shape(self) -> Shape:
        """The shape of one outcome."""
        return ops.distribution_shapes(*self._operands())[1]

    @property
    def support(self) -> str:
        """The possible outcomes in words."""
        return self._support

    @property
    def params(self) -> dict[str, Variable]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in self._usual_params or self._given}

    def sample_n(self, n: int) -> Variable:
        """Draws n outcomes from the library's random stream, which follows `numpy.random.seed`."""
        return ops.distribution_sample(*self._operands(), n)

    log_prob = _at_point("log_prob")
    prob = _at_point("prob")
    cdf = _at_point("cdf")
    log_cdf = _at_point("log_cdf")
    survival_function = _at_point("survival_function")
    log_survival_function = _at_point("log_survival_function")
    icdf = _at_point("icdf")
    entropy = _statistic("entropy")
    mean = _statistic("mean")
    mode = _statistic("mode")
    variance = _statistic("variance")
    stddev = _statistic("stddev")
    covariance = _statistic("covariance")
