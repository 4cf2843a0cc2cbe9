"""Recurrent links and attention."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catena
from catena import errors, initializers
from catena import functions as F
from catena import links as L


def ramp(*shape):
    return np.linspace(-1, 1, int(np.prod(shape)), dtype="f").reshape(shape)


@pytest.mark.parametrize("in_size", [3, None])
def test_lstm_draws_in_chainers_order(in_size):
    turns = iter(range(1, 13))

    def count(array):
        array[...] = next(turns)

    link = L.LSTM(in_size, 2, count, count, count, count)
    link(ramp(1, 3))
    assert_array_equal(link.lateral.W.array[:, 0], [1, 1, 3, 3, 5, 5, 7, 7])
    assert_array_equal(link.upward.W.array[:, 0], [2, 2, 4, 4, 6, 6, 8, 8])
    assert_array_equal(link.upward.b.array, [9, 10, 11, 12] * 2)


def test_a_fresh_copy_of_an_lstm_is_drawn_like_the_first():
    link = L.LSTM(3, 2)
    fresh = link.copy("init")
    assert_array_equal(fresh.upward.b.array, [0, 0, 1, 0] * 2)
    assert fresh.lateral.W.array.all()
    assert (fresh.lateral.W.array != link.lateral.W.array).all()


def test_lstm_carries_the_rows_of_sequences_that_have_ended():
    link = L.LSTM(3, 2)
    first = link(ramp(3, 3)).array
    assert link(ramp(1, 3)).shape == (1, 2)
    assert link(ramp(0, 3)).shape == (0, 2)
    assert_array_equal(link.h.array[1:], first[1:])
    with pytest.raises(TypeError, match="reset_state"):
        link(ramp(4, 3))


STATEFUL = [L.LSTM, L.GRU, L.StatefulMGU, L.StatefulPeepholeLSTM, L.StatefulZoneoutLSTM]


@pytest.mark.parametrize("kind", STATEFUL)
def test_state_is_kept_until_it_is_reset(kind):
    link, x = kind(3, 2), ramp(2, 3)
    with catena.using_config("train", False):
        first = link(x).array
        assert (link(x).array != first).all()
        state = link.h
        with pytest.raises(errors.InvalidType):
            link(ramp(2, 5))
        assert link.h is state
        link.reset_state()
        assert link.h is None
        assert_array_equal(link(x).array, first)


@pytest.mark.parametrize("kind", STATEFUL)
def test_state_goes_from_step_to_step_of_a_plan(kind):
    link = kind(3, 2)
    eager = link.copy()
    planned = catena.static_graph(lambda xs: [link(x) for x in F.separate(xs)][-1])
    with catena.using_config("train", False):
        for step in range(9):
            if step == 6:
                link.reset_state()
                eager.reset_state()
            xs = np.sin(step + ramp(2, 2, 3))
            expected = [eager(x) for x in xs][-1].array
            assert_allclose(planned(xs).array, expected, atol=1e-6)
            assert_allclose(link.h.array, expected, atol=1e-6)


def test_a_stack_runs_in_a_plan():
    link = L.NStepBiLSTM(1, 3, 2, 0)
    planned = catena.static_graph(lambda xs: link(None, None, xs)[0])
    for scale in 1, 2, 3, 4:
        xs = [scale * ramp(length, 3) for length in (1, 3, 2)]
        assert_allclose(planned(xs).array, link(None, None, xs)[0].array, atol=1e-6)


def test_gru_formula():
    link = L.StatelessGRU(1, 1, init=0, inner_init=2)
    h = np.array([[0.5]], "f")
    gate = 1 / (1 + np.exp(-1))
    assert_allclose(link(h, h).array, [[gate * np.tanh(gate) + (1 - gate) / 2]], rtol=1e-6)


def test_a_gru_without_a_size_has_all_its_weights_after_one_step():
    link = L.GRU(None, 2)
    link(ramp(1, 3))
    assert link.W_r.W.shape == (2, 3)


@pytest.mark.parametrize("kind", [L.ChildSumTreeLSTM, L.NaryTreeLSTM])
def test_none_is_zeros_in_a_tree(kind):
    link, x, state, zeros = kind(2, 2), ramp(3, 2), ramp(3, 2) / 2, np.zeros((3, 2), "f")
    for short, full in (
        ((x,), (zeros, zeros, zeros, zeros, x)),
        ((None, state, state, None, None), (zeros, state, state, zeros, zeros)),
    ):
        assert_allclose(link(*short)[1].array, link(*full)[1].array, atol=1e-7)
    with pytest.raises(ValueError, match="all are None"):
        link(None, None, None, None, None)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(
    st.sampled_from([L.NStepLSTM, L.NStepBiLSTM, L.NStepBiGRU, L.NStepRNNTanh, L.NStepBiRNNReLU]),
    st.lists(st.integers(0, 3), max_size=4),
)
def test_a_batch_in_any_order_is_its_sequences_one_by_one(kind, lengths):
    np.random.seed(0)
    link = kind(2, 3, 2, 0, initial_bias=initializers.Normal())
    xs = [np.random.randn(length, 3).astype("f") for length in lengths]
    states = np.random.randn(link.n_cells, len(link), len(xs), 2).astype("f")
    *ends, ys = link(*states, xs)
    assert [y.shape for y in ys] == [(length, 2 * link.direction) for length in lengths]
    for i, x in enumerate(xs):
        *alone, (y,) = link(*states[:, :, i : i + 1], [x])
        assert_allclose(ys[i].array, y.array, atol=1e-5)
        assert_allclose(F.stack(ends).array[:, :, i], F.stack(alone).array[:, :, 0], atol=1e-5)


def test_a_copy_of_a_stack_uses_its_own_weights():
    link = L.NStepGRU(1, 3, 2, 0).copy("copy")
    assert link.ws[0][5] is link[0].w5
    with pytest.raises(errors.ShapeError, match=r"\(1, 1, 2\), not \(1, 2, 2\)"):
        link(ramp(1, 2, 2), [ramp(4, 3)])


def dense(layer, x):
    return x @ layer.W.array.T + layer.b.array


def attend(link, x, memory, causal):
    q = np.split(dense(link.qkv, x), 3, -1)[0]
    k, v = np.split(dense(link.qkv, memory), 3, -1)[1:]
    heads = []
    for qh, kh, vh in zip(*(np.split(a, link.heads, -1) for a in (q, k, v)), strict=True):
        weights = np.exp(qh @ kh.swapaxes(-1, -2) / qh.shape[-1] ** 0.5)
        weights = np.tril(weights) if causal else weights
        heads.append(weights / weights.sum(-1, keepdims=True) @ vh)
    return dense(link.proj, np.concatenate(heads, -1))


def test_attention_over_a_memory():
    np.random.seed(0)
    link = L.MultiHeadAttention(4, 2, initial_bias=initializers.Normal())
    x, memory = ramp(2, 3, 4), np.sin(ramp(2, 5, 4) * 9)
    assert_allclose(link(x, memory).array, attend(link, x, memory, False), atol=1e-5)
    with pytest.raises(errors.ShapeError, match="memory must be"):
        link(x, ramp(2, 5, 3))
    with pytest.raises(errors.ShapeError, match="3 heads"):
        L.MultiHeadAttention(4, 3)


def test_rotary_attention_sees_only_distances():
    x, results = np.sin(ramp(3, 4) * 9), []
    for rotary in False, True, {"offset": 7}:
        np.random.seed(0)
        results.append(L.MultiHeadAttention(4, 1, rotary=rotary)(x).array)
    assert np.abs(results[0] - results[1]).max() > 0.01
    assert_allclose(results[1], results[2], atol=1e-5)


@pytest.mark.parametrize("norm_first", [True, False])
def test_transformer_block(norm_first):
    def norm(a):
        return (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 1e-5)

    np.random.seed(0)
    block = L.TransformerBlock(4, 2, activation=F.tanh, norm_first=norm_first)
    x = expected = np.sin(ramp(2, 3, 4) * 9)
    for part in (
        lambda a: attend(block.attention, a, a, True),
        lambda a: dense(block.down, np.tanh(dense(block.up, a))),
    ):
        h = expected
        expected = h + part(norm(h)) if norm_first else norm(h + part(h))
    assert_allclose(block(x, causal=True).array, expected, atol=1e-5)
    assert [name for name, _ in block.namedparams() if name[-1] in "Wa"] == [
        "/attention/proj/W", "/attention/qkv/W", "/down/W", "/norm1/beta", "/norm1/gamma",
        "/norm2/beta", "/norm2/gamma", "/up/W",
    ]  # fmt: skip
