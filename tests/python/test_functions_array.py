"""Functions that move, pad and pick elements."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
import catena.functions as F
from catena.errors import InvalidType

quick = settings(derandomize=True, deadline=None, database=None, max_examples=60)
A = np.arange(6, dtype=np.float32).reshape(2, 3)


def listed(result):
    return tuple(map(listed, result)) if isinstance(result, tuple) else result.array.tolist()


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda: F.concat([A, A[:, :1]]), [[0, 1, 2, 0], [3, 4, 5, 3]]),
        (lambda: F.stack(row for row in A[::-1]), [[3, 4, 5], [0, 1, 2]]),
        (lambda: F.split_axis(A[0], 1, 0), ([0, 1, 2],)),
        (lambda: F.split_axis(A[0], 1, 0, force_tuple=False), [0, 1, 2]),
        (lambda: F.split_axis(A[0], np.array(3), 0), ([0], [1], [2])),
        (lambda: F.split_axis(A[0], np.array([2]), 0), ([0, 1], [2])),
        (lambda: F.broadcast(A[0]), [0, 1, 2]),
        (lambda: F.broadcast(A[0], A[1, :1]), ([0, 1, 2], [3, 3, 3])),
        (lambda: F.repeat(A[0], np.int64(2)), [0, 0, 1, 1, 2, 2]),
        (lambda: F.repeat(A[0], (2, 0, 1), 0), [0, 0, 2]),
        (lambda: F.as_strided(A, (2, 2), (1, 2)), [[0, 2], [1, 3]]),
        (lambda: F.as_strided(A, (2,), (-1,), 5), [5, 4]),
        (lambda: F.roll(A, 1), [[5, 0, 1], [2, 3, 4]]),
        (lambda: F.roll(A, -1, 1), [[1, 2, 0], [4, 5, 3]]),
        (lambda: F.copy(A, "@numpy"), [[0, 1, 2], [3, 4, 5]]),
        (lambda: F.transpose_sequence([A[0], A[1, :1]]), ([0, 3], [1], [2])),
        (lambda: F.transpose_sequence([]), ()),
        (lambda: F.pad_sequence([A[0, :1], A[1, :2]], 3, -1), [[0, -1, -1], [3, 4, -1]]),
        (lambda: F.take(A, [2, -3], 1), [[2, 0], [5, 3]]),
        (lambda: F.take_along_axis(A, np.array([[2], [0]]), 1), [[2], [3]]),
        (lambda: F.scatter_along_axis(A[1], np.array([1, 1, 3]), 0, 4), [0, 7, 0, 5]),
        (lambda: F.scatter_add(A[0], [1, 1], A[1, :2]), [0, 8, 2]),
        (lambda: F.scatter_assign(A[0], [1, 1], A[1, :2]), [0, 4, 2]),
        (lambda: F.permutate(A[1], np.array([1, 2, 0]), inv=True), [5, 3, 4]),
        (lambda: F.where(A[0] > 0, A[1], -1), [-1, 4, 5]),
        (lambda: F.one_hot(np.array([2, 0]), 3), [[0, 0, 1], [1, 0, 0]]),
    ],
)
def test_values(call, expected):
    assert listed(call()) == expected


def test_one_hot_follows_the_configured_dtype():
    with catena.using_config("dtype", np.float64):
        assert F.one_hot(np.array([0]), 1).dtype == np.float64
    assert F.one_hot(np.array([0]), 1, bool).dtype == np.bool_


@pytest.mark.parametrize("function", [F.reshape, F.broadcast_to, F.sum_to])
def test_the_same_shape_gives_the_same_variable(function):
    x = catena.Variable(A)
    assert function(x, (2, 3)) is x


def test_a_cast_to_the_same_dtype_has_a_gradient_of_its_own():
    x = catena.Variable(np.array(1.0))
    y = F.cast(x, "float64")
    assert [grad.item() for grad in catena.grad([y + 2 * x], [y, x])] == [1, 3]
    with catena.no_backprop_mode():
        assert F.cast(x, float) is x


def test_repeated_indices_add_their_gradients():
    x = catena.Variable(np.zeros(4, np.float32))
    y = F.get_item(x, [3, -1, 0, 3])
    y.grad = np.array([1, 10, 100, 1000], np.float32)
    y.backward()
    assert x.grad.tolist() == [100, 0, 0, 1011]


def test_an_empty_part_keeps_its_shape_in_the_gradient():
    empty = catena.Variable(np.zeros((0, 3), np.float32))
    F.sum(F.concat([empty, A], 0)).backward()
    assert empty.grad.shape == (0, 3)


pairs = st.tuples(st.integers(0, 4), st.integers(0, 4))
lengths = st.tuples(st.integers(1, 4), st.integers(1, 4))
pad_options = st.one_of(
    st.tuples(st.sampled_from(["edge", "wrap", "mean"]), st.just({})),
    *(
        st.tuples(st.sampled_from(modes.split()), st.fixed_dictionaries({option: values}))
        for modes, option, values in [
            ("constant", "constant_values", st.integers(0, 4) | pairs | st.tuples(pairs, pairs)),
            ("linear_ramp", "end_values", st.integers(0, 4) | pairs | st.tuples(pairs, pairs)),
            ("maximum minimum mean median", "stat_length", lengths | st.tuples(lengths, lengths)),
            ("reflect symmetric", "reflect_type", st.sampled_from(["even", "odd"])),
        ]
    ),
)


@quick
@given(st.integers(0, 4) | pairs | st.tuples(pairs, pairs), pad_options)
def test_pad_agrees_with_numpy(width, mode_and_options):
    mode, options = mode_and_options
    x = np.random.default_rng(0).normal(size=(5, 6))
    expected = np.pad(x, width, mode, **options)
    np.testing.assert_allclose(F.pad(x, width, mode, **options).array, expected, atol=1e-12)


def test_pad_with_a_value_for_each_end_passes_the_gradient_once():
    x = catena.Variable(A)
    F.sum(F.pad(x, 1, "constant", constant_values=((1, 2), (3, 4)))).backward()
    assert x.grad.tolist() == [[1, 1, 1], [1, 1, 1]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: F.pad(A, 1, "edge", constant_values=1), ValueError, "take constant_values"),
        (lambda: F.pad(A, 1, "reflect", reflect_type="x"), ValueError, "reflect_type"),
        (lambda: F.pad(A, 1, "sideways"), ValueError, "sideways"),
        (lambda: F.pad(A, (1, 2, 3), "edge"), ValueError, "pad_width"),
        (lambda: F.pad(A, 1.5, "edge"), TypeError, "integer"),
        (lambda: F.pad(A, -1, "edge"), ValueError, "pad"),
        (lambda: F.split_axis(A, 2, 1), InvalidType, "split_axis"),
        (lambda: F.broadcast(), InvalidType, "broadcast"),
        (lambda: F.reshape(A, (4, -1)), InvalidType, "reshape"),
        (lambda: F.get_item(A, [2]), IndexError, "2"),
        (lambda: F.select_item(A, np.array([0, 3])), IndexError, "3"),
        (lambda: F.as_strided(A, (7,), (1,)), ValueError, "as_strided"),
        (lambda: F.copy(A, "nowhere"), ValueError, "nowhere"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_repeat_refuses_a_bool_for_an_axis():
    with pytest.raises(TypeError, match="axis must be an integer"):
        F.repeat(np.ones((2, 2)), 2, True)


def test_scatter_add_counts_only_indices_that_take_an_axis():
    assert F.scatter_add(np.zeros(2), (..., None, 1), np.ones(1)).array.tolist() == [0, 1]
    with pytest.raises(catena.errors.InvalidType, match="2 indices are too many"):
        F.scatter_add(np.zeros(2), (0, 0), np.ones(()))
