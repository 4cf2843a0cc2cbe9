"""Tests of a distribution against SciPy's."""

import unittest
from collections.abc import Callable, Iterator
from typing import Any

import numpy

from catena.backends import cuda
from catena.gradient_check import assert_allclose
from catena.testing import attr
from catena.types import NdArray, Shape
from catena.variable import Variable, as_array

_TARGETS = """
    batch_shape cdf entropy event_shape icdf log_cdf log_prob log_survival mean prob sample stddev
    support survival variance
""".split()
_DRAWS = 100_000


class distribution_unittest(unittest.TestCase):
    """Compares the members named in `test_targets` with SciPy's, on the CPU and on a GPU.

    A subclass has `shape`, `sample_shape` and `is_variable`, and writes `setUp_configure` and
    `sample_for_test`. With `scipy_onebyone`, SciPy gets one member of the batch at a time.
    """

    shape: Shape
    sample_shape: Shape
    is_variable: bool
    dist: Callable[..., Any]
    scipy_dist: Any
    params: dict[str, Any]
    scipy_params: dict[str, Any]
    scipy_onebyone = False
    support = "real"
    continuous = True
    event_shape: Shape = ()

    def setUp_configure(self) -> None:
        """Sets `dist`, `params`, `scipy_dist`, `scipy_params` and `test_targets`."""
        raise NotImplementedError(f"{type(self).__name__} has no setUp_configure")

    def sample_for_test(self) -> NdArray:
        """Points at which to compare densities, of `sample_shape + shape + event_shape`."""
        raise NotImplementedError(f"{type(self).__name__} has no sample_for_test")

    def __init_subclass__(cls, **options: Any) -> None:
        # Not on import, which would load CuPy, and make pytest warn of a mark that is not in use.
        super().__init_subclass__(**options)
        for target in _TARGETS:
            for device in ("cpu", "gpu"):
                if not hasattr(cls, name := f"test_{target}_{device}"):
                    setattr(cls, name, _test(target, device == "gpu"))

    def setUp(self) -> None:
        self.test_targets: set[str] = set()
        self.options: dict[str, Any] = {}
        self.setUp_configure()
        if self.is_variable:
            self.params = {key: Variable(value) for key, value in self.params.items()}

    @property
    def cpu_dist(self) -> Any:
        """The distribution under test."""
        return self.dist(**self.params, **self.options)

    @property
    def gpu_dist(self) -> Any:
        """The same on a GPU."""
        params = {key: cuda.to_gpu(as_array(value)) for key, value in self.params.items()}
        if self.is_variable:
            params = {key: Variable(value) for key, value in params.items()}
        return self.dist(**params, **self.options)

    def scipy_onebyone_params_iter(self) -> Iterator[dict[str, Any]]:
        """SciPy's parameters for each member of the batch."""
        for index in numpy.ndindex(self.shape):
            yield {key: value[index] for key, value in self.scipy_params.items()}

    def _dist(self, is_gpu: bool) -> Any:
        return self.gpu_dist if is_gpu else self.cpu_dist

    def _over_batch(self, compute: Callable[..., Any], before: Shape, after: Shape) -> NdArray:
        """`compute(index, params)` for each member, with the batch's axes between two shapes."""
        result = numpy.empty(before + self.shape + after)
        members = zip(numpy.ndindex(self.shape), self.scipy_onebyone_params_iter(), strict=True)
        for index, params in members:
            place = (slice(None),) * len(before) + index
            result[place] = numpy.reshape(compute(place, params), before + after)
        return result

    def _compare_statistic(self, is_gpu: bool, ours: str, theirs: str, shape: Shape) -> None:
        statistic = getattr(self.scipy_dist, theirs)
        if self.scipy_onebyone:
            expected = self._over_batch(lambda _, params: statistic(**params), (), shape)
        else:
            expected = statistic(**self.scipy_params)
        assert_allclose(getattr(self._dist(is_gpu), ours).array, expected)

    def _compare_function(self, is_gpu: bool, ours: str, theirs: str, x: NdArray = None) -> None:
        x = self.sample_for_test() if x is None else x
        function = getattr(self.scipy_dist, theirs)
        if self.scipy_onebyone:
            expected = self._over_batch(
                lambda place, params: function(x[place], **params), self.sample_shape, ()
            )
        else:
            expected = function(x, **self.scipy_params)
        actual = getattr(self._dist(is_gpu), ours)(cuda.to_gpu(x) if is_gpu else x)
        assert_allclose(actual.array, expected)

    def check_batch_shape(self, is_gpu: bool) -> None:
        """It is `shape`."""
        self.assertEqual(self._dist(is_gpu).batch_shape, self.shape)

    def check_event_shape(self, is_gpu: bool) -> None:
        """It is `event_shape`."""
        self.assertEqual(self._dist(is_gpu).event_shape, self.event_shape)

    def check_support(self, is_gpu: bool) -> None:
        """It is `support`."""
        self.assertEqual(self._dist(is_gpu).support, self.support)

    def check_entropy(self, is_gpu: bool) -> None:
        """Compares with SciPy's `entropy`."""
        self._compare_statistic(is_gpu, "entropy", "entropy", ())

    def check_mean(self, is_gpu: bool) -> None:
        """Compares with SciPy's `mean`."""
        self._compare_statistic(is_gpu, "mean", "mean", self.event_shape)

    def check_stddev(self, is_gpu: bool) -> None:
        """Compares with SciPy's `std`."""
        self._compare_statistic(is_gpu, "stddev", "std", self.event_shape)

    def check_variance(self, is_gpu: bool) -> None:
        """Compares with SciPy's `var`."""
        self._compare_statistic(is_gpu, "variance", "var", self.event_shape)

    def check_prob(self, is_gpu: bool) -> None:
        """Compares with SciPy's `pdf` or `pmf`."""
        self._compare_function(is_gpu, "prob", "pdf" if self.continuous else "pmf")

    def check_log_prob(self, is_gpu: bool) -> None:
        """Compares with SciPy's `logpdf` or `logpmf`."""
        self._compare_function(is_gpu, "log_prob", "logpdf" if self.continuous else "logpmf")

    def check_cdf(self, is_gpu: bool) -> None:
        """Compares with SciPy's `cdf`."""
        self._compare_function(is_gpu, "cdf", "cdf")

    def check_log_cdf(self, is_gpu: bool) -> None:
        """Compares with SciPy's `logcdf`."""
        self._compare_function(is_gpu, "log_cdf", "logcdf")

    def check_survival(self, is_gpu: bool) -> None:
        """Compares with SciPy's `sf`."""
        self._compare_function(is_gpu, "survival_function", "sf")

    def check_log_survival(self, is_gpu: bool) -> None:
        """Compares with SciPy's `logsf`."""
        self._compare_function(is_gpu, "log_survival_function", "logsf")

    def check_icdf(self, is_gpu: bool) -> None:
        """Compares with SciPy's `ppf`."""
        levels = numpy.random.uniform(1e-5, 1 - 1e-5, self.sample_shape + self.shape)
        self._compare_function(is_gpu, "icdf", "ppf", levels.astype(numpy.float32))

    def check_sample(self, is_gpu: bool) -> None:
        """Compares the mean and deviation of many samples with those of SciPy's `rvs`."""
        size, draw = (_DRAWS, *self.sample_shape), self.scipy_dist.rvs
        if self.scipy_onebyone:
            expected = self._over_batch(
                lambda _, params: draw(size=size, **params), size, self.event_shape
            )
        else:
            expected = draw(size=size + self.shape, **self.scipy_params)
        actual = cuda.to_cpu(self._dist(is_gpu).sample(size).array).astype(numpy.float64)
        self.assertEqual(actual.shape, size + self.shape + self.event_shape)
        for moment in (numpy.mean, numpy.std):
            assert_allclose(moment(actual, 0), moment(expected, 0), atol=3e-2, rtol=3e-2)


def _test(target: str, is_gpu: bool) -> Callable[[distribution_unittest], None]:
    def test(self: distribution_unittest) -> None:
        if target not in self.test_targets:
            self.skipTest(f"{target!r} is not in test_targets")
        getattr(self, f"check_{target}")(is_gpu)

    return attr.gpu(test) if is_gpu else test
