"""Base classes that test a function or a link against a reference and finite differences.

Their tests take a `BackendConfig`, so a subclass needs `inject_backend_tests`.
"""

from __future__ import annotations

import contextlib
import unittest
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import backend, gradient_check
from catena.gradient_check import _as_tuple, _describe, _is_float, _variables
from catena.testing.array import _as_noncontiguous_array
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.testing.backend import BackendConfig
    from catena.types import NdArray

Arrays = tuple[Any, ...]
_MOST_DRAWS = 1000


class _CheckFailure(AssertionError):
    @classmethod
    def check(cls, expr: object, message: str) -> None:
        """Raises this class unless `expr` is true."""
        if not expr:
            raise cls(message)

    @classmethod
    @contextlib.contextmanager
    def raise_if_fail(cls, message: str, error_types: Any = AssertionError) -> Iterator[None]:
        """A scope that turns those errors into this class."""
        try:
            yield
        except error_types as error:
            raise cls(f"{message}\n\n{error}") from error


class FunctionTestError(_CheckFailure):
    """A function gave wrong values or gradients."""


class LinkTestError(_CheckFailure):
    """A link gave wrong values or gradients, or initialised a parameter wrongly."""


def _uniform_like(templates: Arrays) -> Arrays:
    return tuple(
        None if x is None else numpy.random.uniform(-1, 1, x.shape).astype(x.dtype)
        for x in templates
    )


class _Checker:
    """What the tests of functions and of links share."""

    backend_config: Any = None
    # "C" for contiguous arrays. By default they have gaps.
    contiguous: str | None = None
    # Whether to draw the inputs again when they lie at a kink.
    dodge_nondifferentiable = False
    numerical_grad_dtype: Any = numpy.float64
    skip_forward_test = False
    skip_backward_test = False
    check_forward_options: dict[str, Any]
    check_backward_options: dict[str, Any]
    check_double_backward_options: dict[str, Any]
    check_initializers_options: dict[str, Any]
    _error: type[_CheckFailure]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for check in ("forward", "backward", "double_backward", "initializers"):
            name = f"check_{check}_options"
            setattr(self, name, dict(getattr(self, name, None) or {}))

    def before_test(self, test_name: str) -> None:
        """Runs before each test, when `backend_config` and `test_name` are set."""

    def generate_inputs(self) -> Arrays:
        """Returns a tuple of NumPy's arrays."""
        raise NotImplementedError(f"{type(self).__name__} has no generate_inputs")

    def generate_grad_outputs(self, outputs_template: Arrays) -> Arrays:
        """Returns a gradient or None for each output. By default they are random."""
        return _uniform_like(outputs_template)

    def check_forward_outputs(self, outputs: Arrays, expected_outputs: Arrays) -> None:
        """Compares shapes, dtypes and, within `check_forward_options`, values."""
        actual, expected = _describe(outputs), _describe(expected_outputs)
        message = f"Shapes or dtypes do not match\nExpected: {expected}\nActual:   {actual}"
        self._error.check(actual == expected, message)
        for index, (y, wanted) in enumerate(zip(outputs, expected_outputs, strict=True)):
            if y is not None:
                with self._error.raise_if_fail(f"Output {index} is not the expected one."):
                    gradient_check.assert_allclose(wanted, y, **self.check_forward_options)

    def _begin(self, check: str, backend_config: BackendConfig) -> None:
        if getattr(self, f"skip_{check}_test", False):
            raise unittest.SkipTest(f"skip_{check}_test is set")
        if self.contiguous not in (None, "C"):
            raise ValueError(f"contiguous must be None or 'C', not {self.contiguous!r}")
        self.backend_config, self.test_name = backend_config, f"test_{check}"
        self.before_test(self.test_name)

    def _call(self, name: str, *args: Any, gives: Any = (numpy.ndarray, numpy.generic)) -> Arrays:
        """One of the subclass's methods that return a tuple."""
        with self.backend_config if gives is Variable else contextlib.nullcontext():
            results = getattr(self, name)(*args)
        is_tuple = isinstance(results, tuple | list)
        if not is_tuple or not all(x is None or isinstance(x, gives) for x in results):
            found = [type(x) for x in results] if is_tuple else type(results)
            wanted = "variables" if gives is Variable else "NumPy's arrays"
            raise self._error(f"`{name}()` must return a tuple of {wanted}, not {found}")
        return tuple(numpy.array(x) if isinstance(x, numpy.generic) else x for x in results)

    def _placed(self, arrays: Arrays) -> Arrays:
        """Copies on the test's device, in its layout."""
        copies = self.backend_config.get_array([None if x is None else x.copy() for x in arrays])
        return tuple(_as_noncontiguous_array(copies) if self.contiguous is None else copies)

    def _outputs(self, forward: Callable[..., Arrays], inputs: Arrays) -> Arrays:
        """The arrays that `forward` gives. It must leave its inputs as they are."""
        placed = self._placed(inputs)
        outputs = forward(*_variables(placed))
        for index, (before, after) in enumerate(zip(inputs, placed, strict=True)):
            with self._error.raise_if_fail(f"`forward` has changed input {index}."):
                numpy.testing.assert_array_equal(backend.CPU.send(after), before)
        return tuple(None if y is None else y.array for y in outputs)

    def _check_gradients(self, check: str, draw_arguments: Callable[[], Arrays]) -> None:
        options = {
            "dtype": self.numerical_grad_dtype,
            "detect_nondifferentiable": self.dodge_nondifferentiable,
            **getattr(self, f"check_{check}_options"),
        }
        for _ in range(_MOST_DRAWS):
            arguments = draw_arguments()
            with (
                contextlib.suppress(gradient_check.NondifferentiableError),
                self._error.raise_if_fail(f"The check of {check} has failed."),
                self.backend_config,
            ):
                getattr(gradient_check, f"check_{check}")(*arguments, **options)
                return
        raise self._error(f"{_MOST_DRAWS} draws of the inputs all lay at a kink or a jump")


class FunctionTestBase(_Checker):
    """`FunctionTestCase` without unittest, and with `run_test_*` for its tests."""

    skip_double_backward_test = False
    _error = FunctionTestError

    def forward(self, inputs: tuple[Variable, ...], device: backend.Device) -> Sequence[Variable]:
        """Calls the function, and returns a tuple of variables."""
        raise NotImplementedError(f"{type(self).__name__} has no forward")

    def forward_expected(self, inputs: Arrays) -> Arrays:
        """Returns the right outputs, as a tuple of NumPy's arrays."""
        raise NotImplementedError(f"{type(self).__name__} has no forward_expected")

    def generate_grad_grad_inputs(self, inputs_template: Arrays) -> Arrays:
        """Returns a second gradient or None for each input. By default they are random."""
        return _uniform_like(tuple(x if _is_float(x) else None for x in inputs_template))

    def _apply(self, *inputs: Variable) -> Arrays:
        return self._call("forward", inputs, self.backend_config.device, gives=Variable)

    def _gradient_arguments(self, is_double: bool) -> Arrays:
        inputs = self._call("generate_inputs")
        groups = [inputs, self._call("generate_grad_outputs", self._expected(inputs))]
        if is_double:
            groups.append(self._call("generate_grad_grad_inputs", inputs))
        return (self._apply, *map(self._placed, groups))

    def _expected(self, inputs: Arrays) -> Arrays:
        return self._call("forward_expected", tuple(x if x is None else x.copy() for x in inputs))

    def run_test_forward(self, backend_config: BackendConfig) -> None:
        """Compares `forward` with `forward_expected`."""
        self._begin("forward", backend_config)
        inputs = self._call("generate_inputs")
        expected = self._expected(inputs)
        self.check_forward_outputs(self._outputs(self._apply, inputs), expected)

    def run_test_backward(self, backend_config: BackendConfig) -> None:
        """Checks the first gradients, within `check_backward_options`."""
        self._begin("backward", backend_config)
        self._check_gradients("backward", lambda: self._gradient_arguments(False))

    def run_test_double_backward(self, backend_config: BackendConfig) -> None:
        """Checks the second gradients, within `check_double_backward_options`."""
        self._begin("double_backward", backend_config)
        self._check_gradients("double_backward", lambda: self._gradient_arguments(True))


class FunctionTestCase(FunctionTestBase, unittest.TestCase):
    """Tests a function. A subclass writes `generate_inputs`, `forward` and `forward_expected`."""

    def test_forward(self, backend_config: BackendConfig) -> None:
        """Its values are the expected ones."""
        self.run_test_forward(backend_config)

    def test_backward(self, backend_config: BackendConfig) -> None:
        """Its gradients agree with finite differences."""
        self.run_test_backward(backend_config)

    def test_double_backward(self, backend_config: BackendConfig) -> None:
        """Its second gradients agree with finite differences."""
        self.run_test_double_backward(backend_config)


def _require_initializer(value: Any) -> None:
    if not (value is None or numpy.isscalar(value) or backend.is_array(value) or callable(value)):
        raise TypeError(f"an initializer is a number, an array or a callable, not {type(value)}")


class _LinkChecker(_Checker):
    # The link's parameters, in the order of their initializers.
    param_names: Sequence[str] = ()
    _error = LinkTestError

    def generate_params(self) -> Sequence[Any]:
        """Returns an initializer for each of `param_names`."""
        raise NotImplementedError(f"{type(self).__name__} has no generate_params")

    def create_link(self, initializers: Sequence[Any]) -> Any:
        """Returns the link, made with these initializers."""
        raise NotImplementedError(f"{type(self).__name__} has no create_link")

    def forward(self, link: Any, inputs: Arrays, device: backend.Device) -> Sequence[Variable]:
        """Calls the link, and returns a tuple of variables."""
        return _as_tuple(link(*inputs))

    def _caller(self, link: Any) -> Callable[..., Arrays]:
        device = self.backend_config.device
        return lambda *inputs: self._call("forward", link, inputs, device, gives=Variable)

    def _params(self, link: Any) -> list[Any]:
        params = (getattr(link, name) for name in self.param_names)
        return [param for param in params if param is not None]

    def _ready_link(self, initializers: Sequence[Any]) -> Any:
        """A link on the test's device, whose parameters have arrays in the test's layout."""
        for initializer in initializers:
            _require_initializer(initializer)
        link = self.create_link(initializers)
        if not isinstance(link, catena.Link):
            raise TypeError(f"`create_link()` must return a Link, not {type(link)}")
        link.to_device(self.backend_config.device)
        if not all(param.is_initialized for param in link.params()):
            self._outputs(self._caller(link), self._call("generate_inputs"))
        link.cleargrads()
        for param in self._params(link):
            (param.array,) = self._placed((param.array,))
        return link


class LinkTestCase(_LinkChecker, unittest.TestCase):
    """Tests a link's values and gradients.

    A subclass sets `param_names`, and writes `generate_params`, `create_link`, `generate_inputs`
    and `forward_expected`.
    """

    def forward_expected(self, link: Any, inputs: Arrays) -> Arrays:
        """Returns the right outputs, as a tuple of NumPy's arrays. The link is on the CPU."""
        raise NotImplementedError(f"{type(self).__name__} has no forward_expected")

    def test_forward(self, backend_config: BackendConfig) -> None:
        """Its values are the expected ones."""
        self._begin("forward", backend_config)
        link, inputs = self._ready_link(self.generate_params()), self._call("generate_inputs")
        outputs = self._outputs(self._caller(link), inputs)
        link.to_device(backend.CPU)
        self.check_forward_outputs(outputs, self._call("forward_expected", link, inputs))

    def test_backward(self, backend_config: BackendConfig) -> None:
        """The gradients of its inputs and of `param_names` agree with finite differences."""
        self._begin("backward", backend_config)
        self._check_gradients("backward", self._gradient_arguments)

    def _gradient_arguments(self) -> Arrays:
        link, inputs = self._ready_link(self.generate_params()), self._call("generate_inputs")
        forward = self._caller(link)
        outputs = backend.CPU.send(self._outputs(forward, inputs))
        weights = self._call("generate_grad_outputs", outputs)
        return forward, self._placed(inputs), self._placed(weights), self._params(link)


class InitializerArgument:
    """What a link is given, such as None, with the initializer that it should then act as."""

    def __init__(self, argument_value: Any, expected_initializer: Any) -> None:
        if expected_initializer is None:
            raise ValueError("expected_initializer must say what the parameter holds, not be None")
        _require_initializer(expected_initializer)
        self.argument_value = argument_value
        self.expected_initializer = expected_initializer


class LinkInitializersTestCase(_LinkChecker, unittest.TestCase):
    """Tests that a link uses the initializers that it is given.

    A subclass is like one of `LinkTestCase`, with `get_initializers` for `forward_expected`.
    """

    def get_initializers(self) -> Sequence[Sequence[Any]]:
        """For each of `param_names`, the initializers and `InitializerArgument`s to try."""
        raise NotImplementedError(f"{type(self).__name__} has no get_initializers")

    def test_initializers(self, backend_config: BackendConfig) -> None:
        """Each parameter holds what its initializer makes."""
        self._begin("initializers", backend_config)
        choices = self.get_initializers()
        if len(choices) != len(self.param_names):
            raise ValueError(f"{len(choices)} lists of initializers for {self.param_names}")
        for index, name in enumerate(self.param_names):
            for choice in choices[index]:
                if not isinstance(choice, InitializerArgument):
                    choice = InitializerArgument(choice, choice)
                initializers = list(self.generate_params())
                initializers[index] = choice.argument_value
                actual = getattr(self._ready_link(tuple(initializers)), name).array
                expected = _filled(choice.expected_initializer, actual)
                with self._error.raise_if_fail(f"{name} ignores {choice.argument_value!r}."):
                    options = self.check_initializers_options
                    gradient_check.assert_allclose(expected, actual, **options)


def _filled(initializer: Any, like: NdArray) -> NdArray:
    array = numpy.empty(like.shape, like.dtype)
    if callable(initializer):
        initializer(array)
    else:
        array[...] = backend.CPU.send(initializer)
    return array
