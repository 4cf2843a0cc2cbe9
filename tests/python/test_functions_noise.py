"""Random functions, and `forget`, which must repeat their draws."""

import numpy as np
import pytest

import catena
import catena.functions as F

DRAWS = [
    F.dropout,
    F.rrelu,
    F.gumbel_softmax,
    lambda x: F.zoneout(x * 2, x),
    lambda x: F.gaussian(x, x),
    lambda x: F.simplified_dropconnect(x, x),
]


def inputs():
    return catena.Variable(-np.arange(1, 65, dtype=np.float32).reshape(4, 16) / 64)


def seeded(function, *args, seed=0, **options):
    np.random.seed(seed)
    return function(*args, **options)


@pytest.mark.parametrize("draw", DRAWS)
def test_draws_follow_numpys_seed(draw):
    first = seeded(draw, inputs()).array
    assert not np.array_equal(draw(inputs()).array, first)
    assert np.array_equal(seeded(draw, inputs()).array, first)


@pytest.mark.parametrize(
    ("draw", "noise"),
    [(F.dropout, "mask"), (F.rrelu, "r"), (lambda x, **given: F.gaussian(x, x, **given), "eps")],
)
def test_the_noise_that_is_returned_is_the_noise_that_was_used(draw, noise):
    y, drawn = seeded(draw, inputs(), **{f"return_{noise}": True})
    assert (type(drawn), drawn.dtype, drawn.shape) == (np.ndarray, np.float32, (4, 16))
    assert np.array_equal(draw(inputs(), **{noise: drawn}).array, y.array)
    assert np.array_equal(seeded(draw, inputs()).array, y.array)


def test_a_mask_may_be_shared_by_the_batch():
    y = F.dropout(np.ones((2, 2)), mask=np.array([0.0, 2.0]))
    assert y.array.tolist() == [[0, 2], [0, 2]]


def test_dropconnect_gives_the_dtype_of_x():
    x, W, b = np.array([[1, 2]], np.float16), np.array([[3.0, 4.0]]), np.array([1], np.float32)
    y = F.simplified_dropconnect(x, W, b, mask=np.array([[False, True]]), use_batchwise_mask=False)
    assert (y.dtype, y.array.tolist()) == (np.float16, [[17]])


def test_test_mode_draws_nothing():
    x, expected = inputs(), seeded(np.random.rand)
    np.random.seed(0)
    with catena.using_config("train", False):
        assert F.dropout(x) is x
        assert F.dropout(x, return_mask=True)[1] is None
        assert F.zoneout(x * 2, x) is x
        y, r = F.rrelu(np.array([-4.0, 4.0]), 0.25, 0.75, return_r=True)
    assert (y.array.tolist(), r.tolist()) == ([-2, 4], [0.5, 0.5])
    assert np.random.rand() == expected


def test_refusals():
    with pytest.raises(ValueError, match="using_config"):
        F.dropout(inputs(), train=False)
    with pytest.raises(TypeError, match="rate"):
        F.dropout(inputs(), rate=0.1)
    with pytest.raises(ValueError, match="ratio"):
        F.dropout(inputs(), 1.0)
    with pytest.raises(ValueError, match="l <= u"), catena.using_config("train", False):
        F.rrelu(inputs(), 0.5, 0.25)


@pytest.mark.parametrize(
    "noisy",
    [F.dropout, lambda x: x * np.random.rand(4, 16), lambda x: F.forget(F.dropout, F.dropout(x))],
)
def test_forget_repeats_random_numbers_and_settings(noisy):
    x = inputs()
    y = seeded(F.forget, noisy, x)
    expected = seeded(np.random.rand, seed=1)
    with catena.using_config("train", False):
        seeded(F.sum(y).backward, seed=1)
        assert not catena.config.train
    np.testing.assert_allclose(x.grad * x.array, y.array, rtol=1e-6)
    assert np.random.rand() == expected


def test_forget_tells_the_second_call_from_the_first():
    seen = []

    def double(x):
        seen.append(
            (catena.config.in_recomputing, catena.config.enable_backprop, catena.config.own)
        )
        return (x * 2,)

    x = inputs()
    with catena.using_config("own", 7):
        y = F.forget(double, x)
    F.sum(y).backward()
    assert seen == [(False, True, 7), (True, True, 7)]
    assert not catena.config.in_recomputing


def test_forget_reaches_captured_variables_at_second_order():
    w = catena.Variable(np.array(3.0))
    cube, same = F.forget(lambda x: (x * w**3, x), np.array(2.0))
    (first,) = catena.grad([cube], [w], enable_double_backprop=True)
    assert (same.item(), first.item(), catena.grad([first], [w])[0].item()) == (2, 54, 36)


def test_forget_without_a_graph_is_a_plain_call():
    with catena.no_backprop_mode():
        y = F.forget(lambda x: x + 1, np.array(1.0))
    assert (y.item(), y.creator) == (2, None)


def test_forget_refuses_what_is_not_a_variable():
    with pytest.raises(TypeError, match="callable"):
        F.forget(1)
    with pytest.raises(RuntimeError, match="returned <class 'list'>"):
        F.forget(lambda x: [x], inputs())
    with pytest.raises(RuntimeError, match="2nd item is <class 'numpy.ndarray'>"):
        F.forget(lambda x: (x, x.array), inputs())
