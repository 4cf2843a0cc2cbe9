"""Activations, elementwise mathematics, reductions and linear algebra."""

import inspect

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
import catena.functions as F
from catena.errors import InvalidType

quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)
INF, NAN = np.inf, np.nan
X = np.array([-1.0, 0.5, 2.0])
M = np.array([[2.0, 1.0], [1.0, 2.0]])
U = np.array([[2.0, 4.0], [1.0, 1.0]])


def variable(values, dtype=np.float32):
    return catena.Variable(np.array(values, dtype))


def slope(y, x):
    return catena.grad([F.sum(y)], [x], enable_double_backprop=True)[0]


def test_every_function_has_a_docstring():
    members = inspect.getmembers(F, inspect.isfunction)
    assert len(members) > 200
    assert [name for name, function in members if not function.__doc__] == []


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: F.leaky_relu(X), [-0.2, 0.5, 2]),
        (lambda: F.gelu(X), [-0.1586553, 0.3457312, 1.9544997]),
        (lambda: F.gelu(X, approximate=True), [-0.158808, 0.345714, 1.9545977]),
        (lambda: F.silu(X), [-0.2689414, 0.3112297, 1.7615942]),
        (lambda: F.mish(X), [-0.3034015, 0.3752452, 1.943959]),
        (lambda: F.log_sigmoid(X * 1000), [-1000, 0, 0]),
        (lambda: F.glu(np.array([3.0, 0.0])), [1.5]),
        (lambda: F.softmax(np.zeros((1, 2, 1))), [[[0.5], [0.5]]]),
        (lambda: F.round(X + 2), [1, 2, 4]),
        (lambda: F.hypot(np.array(3e200), np.array(4e200)), 5e200),
        (lambda: F.arcsinh(np.sinh(X)), [-1, 0.5, 2]),
        (lambda: F.arccosh(np.cosh(X)), [1, 0.5, 2]),
        (lambda: F.clip(X, None, 1), [-1, 0.5, 1]),
        (lambda: F.add(X), [-1, 0.5, 2]),
        (lambda: F.add(X, 1), [0, 1.5, 3]),
        (lambda: F.add(X, X, X[:1]), [-3, 0, 3]),
        (lambda: F.identity(X), [-1, 0.5, 2]),
        (lambda: F.identity(X, M)[1], M),
        (lambda: F.mean(U, 1, np.array([3.0, 1.0]), True), [[2.5], [1]]),
        (lambda: F.variance(X), 1.5),
        (lambda: F.standard_deviation(X, ddof=1, keepdims=True), [1.5]),
        (lambda: F.cumsum(U), [2, 6, 7, 8]),
        (lambda: F.cumsum(X, exclusive=True), [0, -1, -0.5]),
        (lambda: F.cumprod(X, reverse=True), [-1, 1, 2]),
        (lambda: F.sort(X, descending=True), [2, 0.5, -1]),
        (lambda: F.argsort(-X), [2, 1, 0]),
        (lambda: F.top_k(X, 2)[0], [2, 0.5]),
        (lambda: F.top_k(X, 2, largest=False)[1], [0, 1]),
        (lambda: F.matmul(U, M, transa=True), [[5, 4], [9, 6]]),
        (lambda: F.tensordot(U, M), 11),
        (lambda: F.tensordot(U, M, (0, 1)), [[5, 4], [9, 6]]),
        (lambda: F.einsum(U, [27, 1]), [[2, 1], [4, 1]]),
        (lambda: F.einsum(U, [..., 0], M, [..., 0], [...]), [8, 3]),
        (lambda: F.diag_embed(X[1:]), [[0.5, 0], [0, 2]]),
        (lambda: F.tril(U), [[2, 0], [1, 1]]),
        (lambda: F.triu(U, 1), [[0, 4], [0, 0]]),
        (lambda: F.stack(F.slogdet(U)), [-1, 0.6931472]),
        (lambda: F.solve(U, np.array([10.0, 3.0])), [1, 2]),
        (lambda: F.solve_triangular(U, np.array([2.0, 3.0])), [1, 2]),
        (lambda: F.solve_triangular(U, np.array([2.0, 6.0]), lower=False, transpose=True), [1, 2]),
        (lambda: F.solve_triangular(U, np.array([1.0, 3.0]), unit_diagonal=True), [1, 2]),
        (lambda: F.eigh(M)[0], [1, 3]),
        (lambda: F.stack(F.fft((U[0], U[1]))), [[6, -2], [2, 0]]),
        (lambda: F.ifft(F.fft((U, M), axis=0), axis=0)[0], U),
    ],
)
def test_values(call, expected):
    y = call()
    assert y.shape == np.shape(expected)
    np.testing.assert_allclose(y.array, expected, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("product", [F.matmul, F.tensordot, lambda *xs: F.einsum("ij,ij", *xs)])
def test_products_compute_in_the_wider_dtype(product):
    narrow, wide = variable([[3]], np.float16), variable([[2]], np.float64)
    assert product(narrow, wide).dtype == product(wide, narrow).dtype == np.float64
    product(narrow, wide).backward()
    assert (narrow.grad.dtype, narrow.grad.item(), wide.grad.item()) == (np.float16, 2, 3)


def test_batch_matmul_warns_and_takes_a_matrix_as_columns():
    with pytest.warns(DeprecationWarning, match="`matmul` replaces") as caught:
        assert F.batch_matmul(np.ones((2, 3, 4)), np.ones((2, 4))).shape == (2, 3, 1)
    assert caught[0].filename == __file__


@quick
@given(st.lists(st.integers(0, 3), max_size=3), st.lists(st.integers(0, 3), max_size=3))
def test_einsum_of_numbered_axes_agrees_with_numpy(first, second):
    rng = np.random.default_rng(0)
    a, b = (rng.normal(size=[label + 1 for label in labels]) for labels in (first, second))
    expected = np.einsum(a, first, b, second)
    np.testing.assert_allclose(F.einsum(a, first, b, second).array, expected, atol=1e-12)


@quick
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=8), st.booleans())
def test_scattering_by_argsort_undoes_a_sort(values, descending):
    x = variable(values)
    order = F.argsort(x, descending=descending)
    back = F.scatter_along_axis(F.sort(x, descending=descending), order, 0, len(values))
    assert back.array.tolist() == values


def test_a_product_with_zeros_has_right_derivatives():
    x = variable([3, 0, 5])
    assert slope(F.prod(x), x).array.tolist() == [0, 15, 0]
    x = variable([3, 0, 5, 0])
    assert slope(slope(F.prod(x), x)[1], x).array.tolist() == [0, 0, 0, 15]


def test_ties():
    x = variable([2, 7, 7, 7])
    assert slope(F.max(x), x).array.tolist() == [0, 1, 1, 1]
    assert slope(F.maximum(x, x), x).array.tolist() == [1, 1, 1, 1]
    assert (F.argmax(x).item(), F.argmax(x).dtype) == (1, np.int32)


def test_nan_is_not_hidden():
    one, nan = variable(1), variable(NAN)
    results = [F.max(variable([1, NAN, 3])), F.relu(nan), F.maximum(one, nan), F.maximum(nan, one)]
    assert np.isnan(F.stack(results).array).all()


def test_log_space_keeps_infinities():
    x = variable([[-INF, -INF], [0, -INF]])
    y = F.logsumexp(x, 1)
    assert y.array.tolist() == [-INF, 0]
    assert slope(y[1], x).array.tolist() == [[0, 0], [1, 0]]
    assert F.logsumexp(variable([INF, 1])).item() == INF
    np.testing.assert_allclose(F.log_softmax(variable([[1e8, 1e8]])).array, -0.6931472, rtol=1e-6)


def test_intermediate_values_may_leave_the_dtype():
    threes = F.mean(np.full(30000, 3, np.float16))
    assert (threes.item(), threes.dtype) == (3, np.float16)
    y = variable(3e25)
    np.testing.assert_allclose(slope(F.arctan2(y, variable(4e25)), y).array, 1.6e-26, rtol=1e-6)


def test_empty_and_broadcast_operands():
    assert F.prod(np.zeros((0, 3)), 0).array.tolist() == [1, 1, 1]
    assert F.matmul(np.zeros((2, 0)), np.zeros((0, 2))).array.tolist() == [[0, 0], [0, 0]]
    a, b = variable([[[1, 5, 3]]]), variable([[2, 2, 2]])
    F.sum(F.maximum(a, b)).backward()
    assert (a.grad.tolist(), b.grad.tolist()) == ([[[0, 1, 1]]], [[1, 0, 0]])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: F.relu(np.array([1])), InvalidType, "relu"),
        (lambda: F.tanh([1.0]), TypeError, "list"),
        (lambda: F.sum(M, 2), InvalidType, "axis"),
        (lambda: F.sum(M, [0]), TypeError, "tuple"),
        (lambda: F.add(), ValueError, "add"),
        (lambda: F.tensordot(M, M, 3), ValueError, "3 axes"),
        (lambda: F.tensordot(M, M, (0, 0, 0)), ValueError, "pair"),
        (lambda: F.tensordot(M, M, 1.0), TypeError, "pair"),
        (lambda: F.einsum(), ValueError, "operand"),
        (lambda: F.einsum(M, [0, 52]), ValueError, "52"),
        (lambda: F.einsum(M, [0, "a"]), TypeError, "'a'"),
        (lambda: F.inv(0 * M), ValueError, "singular"),
        (lambda: F.cholesky(-M), np.linalg.LinAlgError, "positive definite"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
