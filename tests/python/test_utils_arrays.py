"""Windows, sparse matrices and the alias sampler."""

import copy
import pickle

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catena.functions as F
from catena.utils import CooMatrix, WalkerAlias, conv, conv_nd, get_order, to_coo

quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)
small = st.integers(1, 3)
pairs = st.tuples(small, small)


@quick
@given(st.integers(1, 9), small, small, st.integers(0, 2), st.booleans(), small)
def test_deconv_outsize_is_the_shortest_that_fits(count, k, s, p, cover_all, d):
    size = conv.get_deconv_outsize(count, k, s, p, cover_all, d)
    assert conv.get_conv_outsize(size, k, s, p, cover_all, d) == count
    assert conv.get_conv_outsize(size - 1, k, s, p, cover_all, d) == count - 1


@quick
@given(pairs, pairs, st.tuples(st.integers(0, 4), st.integers(0, 4)), st.booleans(), pairs)
def test_im2col_matches_the_function_and_col2im_is_its_adjoint(ksize, stride, pad, cover, dilate):
    random = numpy.random.RandomState(0)
    x = random.randint(-9, 9, (2, 1, 7, 8)).astype(numpy.float32)
    col = conv.im2col(x, *ksize, *stride, *pad, cover, *dilate)
    expected = F.im2col(x, ksize, stride, pad, cover, dilate).array
    assert_array_equal(col.reshape(expected.shape), expected)
    assert_array_equal(conv_nd.im2col_nd(x, ksize, stride, pad, cover, dilate), col)
    other = random.randint(-9, 9, col.shape)
    assert (conv.col2im(other, *stride, *pad, 7, 8, *dilate) * x).sum() == (other * col).sum()


def test_windows_of_integers_are_padded_with_pval():
    col = conv_nd.im2col_nd_cpu(numpy.array([[[1, 2]]]), 2, 1, 1, pval=-1)
    assert col.tolist() == [[[[-1, 1, 2], [1, 2, -1]]]]
    with pytest.raises(AssertionError, match="no window"):
        conv_nd.im2col_nd_cpu(numpy.array([[[1, 2]]]), 3, 1, 0)


def test_to_coo_pads_a_batch():
    x = numpy.array([[[0, 2], [3, 0]], [[0, 0], [0, 4]]], numpy.float32)
    sparse = to_coo(x, ldnz=3)
    assert sparse.data.array.tolist() == [[2, 3, 0], [4, 0, 0]]
    assert sparse.row.tolist() == [[0, 1, -1], [1, -1, -1]]
    assert sparse.col.tolist() == [[1, 0, -1], [1, -1, -1]]
    assert_array_equal(sparse.to_dense(), x)
    assert_array_equal(to_coo(0 * x[0]).to_dense(), 0 * x[0])


@pytest.mark.parametrize("dtype", [numpy.float16, numpy.int32])
def test_entries_at_one_place_add_up(dtype):
    row, col = numpy.array([1, 0, 1]), numpy.array([0, 1, 0])
    dense = CooMatrix(numpy.array([1, 2, 4], dtype), row, col, (2, 2)).to_dense()
    assert (dense.tolist(), dense.dtype) == ([[0, 2], [5, 0]], dtype)


@pytest.mark.parametrize(
    ("row", "col", "order"),
    [([0, 1, -1], [1, 0, -1], "C"), ([1, 0], [0, 1], "F"), ([1, 0], [1, 0], "other")],
)
def test_get_order(row, col, order):
    assert get_order(numpy.array(row), numpy.array(col)) == order


def test_sparse_matmul_widens_and_differentiates():
    sparse = to_coo(numpy.array([[0, 2], [3, 0]], numpy.float32), requires_grad=True)
    dense = numpy.array([[1.0, 10.0]])
    y = F.sparse_matmul(dense, sparse)
    F.sum(y).backward()
    assert (y.array.tolist(), y.dtype) == ([[30, 2]], numpy.float64)
    assert sparse.data.grad.tolist() == [1, 10]
    assert F.sparse_matmul(sparse, dense, transb=True).array.tolist() == [[20], [3]]
    with pytest.raises(ValueError, match="one CooMatrix"):
        F.sparse_matmul(sparse, sparse)


def test_walker_alias_follows_its_weights_and_the_seed_through_copies():
    sampler = WalkerAlias(numpy.array([1, 0, 3]))
    numpy.random.seed(0)
    draws = sampler.sample((100, 100))
    assert (draws.dtype, sampler.use_gpu) == (numpy.int32, False)
    assert_allclose(numpy.bincount(draws.ravel()), [2500, 0, 7500], rtol=0.06)
    for twin in pickle.loads(pickle.dumps(sampler)), copy.deepcopy(sampler):
        numpy.random.seed(0)
        assert_array_equal(twin.sample((100, 100)), draws)


@pytest.mark.parametrize("weights", [[], [0, 0], [1, -1], [numpy.nan]])
def test_walker_alias_refuses_weights_of_no_distribution(weights):
    with pytest.raises(ValueError, match="WalkerAlias"):
        WalkerAlias(weights)
