"""Connections, pooling, normalisation, recurrence and attention."""

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catena
import catena.functions as F
from catena import Variable, errors


def floats(values):
    return numpy.array(values, numpy.float32)


def ones(*shape):
    return numpy.ones(shape, numpy.float32)


@pytest.mark.parametrize("x_dtype", "efd")
@pytest.mark.parametrize("w_dtype", "efd")
@pytest.mark.parametrize(
    ("function", "x_shape", "w_shape"),
    [
        (F.linear, (1, 1), (1, 1)),
        (F.convolution_1d, (1, 1, 1), (1, 1, 1)),
        (F.convolution_2d, (1, 1, 1, 1), (1, 1, 1, 1)),
        (F.deconvolution_2d, (1, 1, 1, 1), (1, 1, 1, 1)),
        (F.depthwise_convolution_2d, (1, 1, 1, 1), (1, 1, 1, 1)),
    ],
)
def test_weights_may_have_another_dtype(function, x_shape, w_shape, x_dtype, w_dtype):
    x, W = Variable(numpy.full(x_shape, 2, x_dtype)), Variable(numpy.full(w_shape, 3, w_dtype))
    y = function(x, W, numpy.ones(1, x_dtype))
    y.backward()
    assert (y.item(), x.grad.item(), W.grad.item()) == (7, 3, 2)
    assert (y.dtype, x.grad.dtype, W.grad.dtype) == (x_dtype, x_dtype, w_dtype)


@pytest.mark.parametrize("x", [numpy.ones((1, 1), numpy.int32), [[1.0]], "x"])
def test_linear_takes_only_arrays_of_floats(x):
    with pytest.raises(errors.InvalidType, match="linear"):
        F.linear(x, ones(1, 1))


def test_linear_of_an_empty_batch_gives_the_weights_zeros():
    x, W = Variable(ones(0, 3)), Variable(ones(2, 3))
    F.sum(F.linear(x, W)).backward()
    assert x.grad.shape == (0, 3)
    assert_array_equal(W.grad, numpy.zeros((2, 3)))


def test_embed_id_adds_up_repeated_ids_and_refuses_bad_ones():
    W = Variable(floats([[1], [2], [3]]))
    y = F.embed_id(numpy.array([2, -1, 2]), W, ignore_label=-1)
    F.sum(y).backward()
    assert y.array.tolist() == [[3], [0], [3]]
    assert W.grad.tolist() == [[0], [0], [2]]
    with pytest.raises(IndexError):
        F.embed_id(numpy.array([3]), W)


@pytest.mark.parametrize(
    "name", ["convolution", "deconvolution", "max_pooling", "average_pooling", "unpooling"]
)
@pytest.mark.parametrize("suffix", ["_1d", "_2d", "_3d"])
def test_a_name_with_a_rank_refuses_other_ranks(name, suffix):
    x = ones(1, 1, 1, 1, 1, 1)
    with pytest.raises(ValueError, match=name + suffix):
        getattr(F, name + suffix)(x, x if "convolution" in name else 1)


def test_keywords_of_chainer_1_name_their_settings():
    x = ones(1, 1, 1, 1)
    with pytest.raises(ValueError, match="cudnn_deterministic"):
        F.convolution_2d(x, x, deterministic=True)
    with pytest.raises(TypeError, match="dilation"):
        F.convolution_2d(x, x, dilation=2)


def test_max_pooling_indices_lead_upsampling_back():
    y, indices = F.max_pooling_2d(floats([[[[1, 2], [7, 7]]]]), 2, return_indices=True)
    assert isinstance(indices, numpy.ndarray)
    assert indices.item() == 2
    restored = F.upsampling_2d(y, indices, 2, outsize=(2, 2))
    assert restored.array.tolist() == [[[[0, 0], [7, 0]]]]


def test_max_pooling_hides_neither_nan_nor_minus_infinity():
    assert numpy.isnan(F.max_pooling_2d(floats([[[[1, numpy.nan], [3, 2]]]]), 2).item())
    assert F.max_pooling_2d(-numpy.inf * ones(1, 1, 2, 2), 2).item() == -numpy.inf


def test_pad_value_none_leaves_padding_out_of_the_mean():
    x = floats([[[2, 4]]])
    assert F.average_pooling_1d(x, 2, pad=1).array.tolist() == [[[1, 2]]]
    assert F.average_pooling_1d(x, 2, pad=1, pad_value=None).array.tolist() == [[[2, 4]]]
    with pytest.raises(ValueError, match="pad_value"):
        F.average_pooling_1d(x, 2, pad_value=1)


@pytest.mark.parametrize(("ratio", "expected"), [(1, 6), (None, 9), ((None, 1), 8.5)])
def test_none_samples_each_pixel_of_a_bin(ratio, expected):
    x = numpy.arange(25, dtype=numpy.float32).reshape(1, 1, 5, 5)
    y = F.roi_max_align_2d(x, floats([[0, 0, 2, 2]]), numpy.array([0]), 1, 1.0, ratio)
    assert y.item() == expected


def test_normalize_of_zeros_has_finite_derivatives():
    x = Variable(0 * ones(1, 3))
    (gx,) = catena.grad([F.sum(F.normalize(x))], [x], enable_double_backprop=True)
    F.sum(gx).backward()
    assert_allclose(gx.array, 1e5, rtol=1e-6)
    assert numpy.isfinite(x.grad).all()


@pytest.mark.parametrize("x_dtype", "efd")
@pytest.mark.parametrize("dtype", "efd")
def test_batch_normalization_moves_the_running_arrays_in_place(x_dtype, dtype):
    x = numpy.array([[1], [5]], x_dtype)
    one, mean, var = numpy.array([[1], [0], [1]], dtype)
    y = F.batch_normalization(x, one, one, eps=0, running_mean=mean, running_var=var, decay=0.5)
    assert (y.array.tolist(), y.dtype) == ([[0], [2]], x_dtype)
    assert (mean.item(), var.item()) == (1.5, 4.5)
    fixed = F.fixed_batch_normalization(x, one, one, mean, var, eps=11.5)
    assert (fixed.array.tolist(), fixed.dtype) == ([[0.875], [1.875]], x_dtype)


def test_batch_normalization_warns_of_one_sample():
    with pytest.warns(UserWarning, match="one sample"):
        F.batch_normalization(ones(1, 3), ones(3), ones(3))


def test_rms_normalization():
    y = F.rms_normalization(floats([[1, 7]]), floats([10, 5]), eps=0)
    assert_allclose(y.array, [[2, 7]], rtol=1e-6)


def run_two_layers(ratio):
    ws, bs = [[ones(8, 8) / 8] * 2] * 2, [[0 * ones(8)] * 2] * 2
    return F.n_step_rnn(2, ratio, ones(2, 16, 8), ws, bs, [ones(16, 8)])[0].array


def attend(ratio):
    x = ones(16, 8)
    return F.scaled_dot_product_attention(x, x, x, dropout=ratio).array


@pytest.mark.parametrize("run", [run_two_layers, attend])
def test_dropout_follows_numpys_seed(run):
    numpy.random.seed(1)
    first, second = run(0.5), run(0.5)
    numpy.random.seed(1)
    assert_array_equal(run(0.5), first)
    assert not numpy.array_equal(first, second)


@pytest.mark.parametrize("run", [run_two_layers, attend])
def test_nothing_is_drawn_if_nothing_is_dropped(run):
    numpy.random.seed(1)
    run(0)
    with catena.using_config("train", False):
        run(0.5)
    assert numpy.random.random() == numpy.random.RandomState(1).random()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [4, 4]),
        ({"causal": True}, [2, 4]),
        ({"causal": True, "query_offset": 1}, [4, 4]),
        ({"mask": numpy.array([[False, False], [False, True]])}, [0, 6]),
    ],
)
def test_attention_sees_the_keys_that_it_may(options, expected):
    y = F.scaled_dot_product_attention(ones(2, 1), ones(2, 1), floats([[2], [6]]), **options)
    assert_allclose(y.array.ravel(), expected, rtol=1e-6)


def test_rotary_embedding_turns_by_the_position():
    x = floats([[1, 0], [1, 0]])
    expected = [[numpy.cos(angle), numpy.sin(angle)] for angle in (2, 3)]
    assert_allclose(F.rotary_embedding(x, offset=2).array, expected, rtol=1e-6)
    assert_allclose(F.rotary_embedding(x, [2, 3]).array, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("outsize", "expected"), [((None, None), (4, 6)), ((5, None), (5, 6)), ([None, 7], (4, 7))]
)
def test_none_in_an_outsize_is_the_default(outsize, expected):
    y = F.deconvolution_2d(ones(1, 1, 2, 3), ones(1, 1, 2, 2), stride=2, outsize=outsize)
    assert y.shape[2:] == expected


def test_debug_mode_refuses_negative_ids_that_are_not_ignored():
    ids = numpy.array([0, -1])
    with catena.using_config("debug", True):
        assert F.embed_id(ids, ones(2, 1), ignore_label=-1).array.tolist() == [[1], [0]]
        with pytest.raises(ValueError, match="negative"):
            F.embed_id(ids, ones(2, 1))


def test_normalisations_of_float64_take_float32_statistics():
    x, mean, projection = numpy.array([[1.0], [5.0]]), floats([[0]]), floats([[[1]]])
    y = F.decorrelated_batch_normalization(
        x, groups=1, eps=0, running_mean=mean, running_projection=projection, decay=0.5
    )
    assert (y.array.tolist(), y.dtype) == ([[-1], [1]], numpy.float64)
    assert (mean.item(), projection.item()) == (1.5, 1)
    y = F.group_normalization(x.T, 1, ones(2), ones(2), eps=0)
    assert (y.array.tolist(), y.dtype) == ([[0, 2]], numpy.float64)


def test_unpooling_may_leave_an_empty_axis_but_no_less():
    x = catena.Variable(numpy.ones((1, 1, 3, 2)))
    y = F.unpooling_nd(x, 1, 1, 1)
    F.sum(y).backward()
    assert y.shape == (1, 1, 1, 0)
    assert x.grad.tolist() == [[[[0, 0]] * 3]]
    with pytest.raises(catena.errors.ShapeError, match="leaves nothing"):
        F.unpooling_nd(x, 1, 1, 2)


def test_unpooling_holds_outsize_to_cover_all():
    x = numpy.ones((1, 1, 2))
    assert F.unpooling_1d(x, 2, outsize=(3,)).shape == (1, 1, 3)
    with pytest.raises(catena.errors.ShapeError, match="cover_all=False"):
        F.unpooling_1d(x, 2, outsize=(3,), cover_all=False)
