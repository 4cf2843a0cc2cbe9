import numpy
import pytest
from hypothesis import given, settings, strategies

import catena
from catena import functions
from catena.gradient_check import (
    NondifferentiableError,
    assert_allclose,
    check_backward,
    check_double_backward,
    numerical_grad,
)

X = numpy.array([0.5, -1.0, 2.0], numpy.float32)
GY = numpy.array([1.0, 0.5, -1.5], numpy.float32)
GGX = numpy.array([-1.0, 2.0, 0.75], numpy.float32)


@pytest.fixture(autouse=True)
def seeded():
    numpy.random.seed(0)


def square(slope):
    """x * x, with `slope(x)` for its derivative."""

    class Square(catena.FunctionNode):
        def forward(self, inputs):
            self.retain_inputs((0,))
            return (inputs[0] ** 2,)

        def backward(self, indexes, grad_outputs):
            derivative = slope(*self.get_retained_inputs())
            return (None if derivative is None else derivative * grad_outputs[0],)

    return lambda x: Square().apply((x,))[0]


def test_numerical_grad_gives_the_gradient_and_puts_the_input_back():
    x = X.astype(numpy.float64)
    (gx,) = numerical_grad(lambda: (x * x, x, x), (x,), (GY, 1, None))
    numpy.testing.assert_allclose(gx, [2, 0, -5], atol=1e-9)
    assert x.tolist() == [0.5, -1, 2]


def test_numerical_grad_puts_the_input_back_after_an_error():
    x = X.copy()
    with pytest.raises(ZeroDivisionError):
        numerical_grad(lambda: 1 / 0, (x,), (GY,))
    assert x.tolist() == [0.5, -1, 2]


@pytest.mark.parametrize("f", [abs, numpy.sign, lambda x: numpy.where(x > 0, x, numpy.nan)])
def test_kinks_and_jumps_are_found_only_within_eps(f):
    x = numpy.array([0.0008])
    with pytest.raises(NondifferentiableError):
        numerical_grad(lambda: (f(x),), (x,), (1,), detect_nondifferentiable=True)
    x[0] = 0.0012
    (gx,) = numerical_grad(lambda: (f(x),), (x,), (1,), detect_nondifferentiable=True)
    assert gx[0] == pytest.approx(0 if f is numpy.sign else 1)


def test_right_gradients_pass():
    assert check_backward(square(lambda x: 2 * x), X, GY, dtype="d") is None
    assert check_double_backward(square(lambda x: 2 * x), X, GY, GGX, dtype="d") is None


@pytest.mark.parametrize("detects", [False, True])
@pytest.mark.parametrize(
    "slope", [lambda x: 2.01 * x, lambda x: -2 * x, lambda x: None, lambda x: x * numpy.nan]
)
def test_a_wrong_first_gradient_fails(slope, detects):
    with pytest.raises(AssertionError, match="check_backward failed"):
        check_backward(square(slope), X, GY, dtype="d", detect_nondifferentiable=detects)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(strategies.integers(0, 49), strategies.integers(0, 1000))
def test_one_wrong_element_fails_whatever_the_direction(index, seed):
    numpy.random.seed(seed)
    x, error = numpy.linspace(-1, 1, 50), numpy.eye(50)[index] / 10
    with pytest.raises(AssertionError):
        check_backward(square(lambda x: 2 * x + error), x, numpy.ones(50))


@pytest.mark.parametrize("slope", [lambda x: 2 * x.array, lambda x: x + x.array])
def test_a_wrong_second_gradient_fails_though_the_first_is_right(slope):
    check_backward(square(slope), X, GY, dtype="d")
    with pytest.raises(AssertionError, match="check_double_backward failed"):
        check_double_backward(square(slope), X, GY, GGX, dtype="d")


def test_parameters_are_checked_and_left_as_they_were():
    w = catena.Parameter(X.copy())
    right, wrong, flat = map(square, (lambda w: 2 * w, lambda w: 3 * w, lambda w: 2 * w.array))
    check_double_backward(lambda x: x * right(w), X, GY, GGX, w, GY, dtype="d")
    with pytest.raises(AssertionError):
        check_backward(lambda x: x * wrong(w), X, GY, w, dtype="d")
    with pytest.raises(AssertionError):
        check_double_backward(lambda x: x * flat(w), X, GY, GGX, w, GY, dtype="d")
    assert (w.dtype, w.array.tolist(), w.grad) == (numpy.float32, [0.5, -1, 2], None)


def test_a_loss_needs_no_output_gradient_and_labels_get_none():
    def loss(x, t):
        return functions.sum(functions.select_item(x * x * x, t))

    inputs = X.reshape(1, 3), numpy.array([2], numpy.int32)
    check_backward(loss, inputs, None, dtype="d")
    check_double_backward(loss, inputs, None, GGX.reshape(1, 3), dtype="d")
    with pytest.raises(ValueError, match="only for a loss"):
        check_backward(lambda x: x * x, X, None)


def test_no_grads():
    check_backward(lambda x, c: x * c.array, (X, X), GY, no_grads=[False, True], dtype="d")
    with pytest.raises(RuntimeError, match="input 1 is marked"):
        check_backward(lambda x, c: x * c, (X, X), GY, no_grads=[False, True])


@pytest.mark.parametrize(
    "options",
    [{"y_grad": (GY, GY)}, {"y_grad": GY[:2]}, {"no_grads": []}, {"dtype": "i"}],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(ValueError):
        check_backward(lambda x: x * x, X, **{"y_grad": GY, **options})


def test_a_check_that_saw_only_nan_says_so():
    with pytest.warns(RuntimeWarning, match="NaN with NaN"):
        check_backward(functions.sqrt, X, GY)


def test_assert_allclose_is_relative_to_its_second_argument():
    assert_allclose(1, 2, atol=0, rtol=0.5)
    with pytest.raises(AssertionError):
        assert_allclose(2, 1, atol=0, rtol=0.5)
