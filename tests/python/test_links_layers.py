"""Dense, convolutional and normalising links."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import catena
from catena import errors, initializers, serializers
from catena import functions as F
from catena import links as L


def ramp(*shape):
    return np.linspace(-1, 1, int(np.prod(shape)), dtype="f").reshape(shape)


def shapes(link):
    return {name[1:]: param.shape for name, param in link.namedparams()}


def test_a_seed_gives_chainers_weights():
    np.random.seed(0)
    layer = L.Linear(3, 2)
    assert_allclose(layer.W.array[0], [1.0184761, 0.23103087, 0.5650746], rtol=1e-6)
    assert_array_equal(layer.b.array, [0, 0])
    assert str(layer) == "Linear(in_size=3, out_size=2, nobias=False)"


IMAGES = (2, 4, 5, 5)


@pytest.mark.parametrize(
    ("make", "given", "result", "params"),
    [
        (lambda: L.Linear(2), (3, 4, 5), (3, 2), {"W": (2, 20), "b": (2,)}),
        (lambda: L.Linear(None, 2, nobias=True), (0, 4), (0, 2), {"W": (2, 4)}),
        (lambda: L.Maxout(None, 2, 3, 1, None), (3, 4), (3, 2), {"linear/W": (6, 4)}),
        (lambda: L.Swish(None), (3, 4, 5), (3, 4, 5), {"beta": (4, 5)}),
        (lambda: L.SimplifiedDropconnect(None, 2, nobias=True), (3, 4), (3, 2), {"W": (2, 4)}),
        (lambda: L.Convolution2D(6, 3, groups=2), IMAGES, (2, 6, 3, 3), {"W": (6, 2, 3, 3)}),
        (lambda: L.Convolution1D(None, 6, 2), (2, 4, 5), (2, 6, 4), {"W": (6, 4, 2)}),
        (lambda: L.DilatedConvolution2D(6, 3, dilate=2), IMAGES, (2, 6, 1, 1), {"b": (6,)}),
        (lambda: L.Deconvolution2D(6, 3, groups=2), IMAGES, (2, 6, 7, 7), {"W": (4, 3, 3, 3)}),
        (lambda: L.Deconvolution1D(None, 6, 2, 2), (2, 4, 5), (2, 6, 10), {"W": (4, 6, 2)}),
        (lambda: L.DepthwiseConvolution2D(None, 2, 3), IMAGES, (2, 8, 3, 3), {"b": (8,)}),
        (lambda: L.LocalConvolution2D(None, 2, ksize=3), IMAGES, (2, 2, 3, 3), {"b": (2, 3, 3)}),
        (lambda: L.DeformableConvolution2D(None, 2, 3), IMAGES, (2, 2, 3, 3), {}),
        (lambda: L.MLPConvolution2D((2, 3), 3), IMAGES, (2, 3, 3, 3), {"1/W": (3, 2, 1, 1)}),
        (lambda: L.Inception(None, 1, 2, 3, 4, 5, 6), IMAGES, (2, 15, 5, 5), {}),
        (lambda: L.InceptionBN(None, 0, 2, 3, 4, 5, "avg", None, 2), IMAGES, (2, 12, 3, 3), {}),
        (lambda: L.BatchNormalization(axis=(0, -1)), IMAGES, IMAGES, {"gamma": (4, 5)}),
        (lambda: L.GroupNormalization(2), IMAGES, IMAGES, {"beta": (4,)}),
        (lambda: L.LayerNormalization(), (2, 3, 4), (2, 3, 4), {"beta": (4,)}),
        (lambda: L.RMSNormalization(), (2, 3, 4), (2, 3, 4), {"gamma": (4,)}),
    ],
)
def test_shapes_come_from_the_first_input_or_from_a_file(make, given, result, params):
    link, x = pickle.loads(pickle.dumps(make())), ramp(*given)
    np.random.seed(1)
    assert link(x).shape == result
    assert shapes(link).items() >= params.items()

    loaded = make()
    serializers.NpzDeserializer(serializers.npz.serialize(link)).load(loaded)
    results = []
    for each in link, loaded:
        np.random.seed(2)
        results.append(each(x).array)
    assert_array_equal(*results)


@pytest.mark.parametrize(
    "link", [L.Linear(2), L.Convolution2D(2, 3), L.GroupNormalization(2), L.LSTM(2)]
)
def test_an_input_with_too_few_axes_fixes_no_shape(link):
    with pytest.raises(errors.ShapeError, match=r"has shape \(4,\)"):
        link(ramp(4))
    assert not all(param.is_initialized for param in link.params())


def test_initial_arrays_are_copied_in_the_configured_dtype():
    values = np.ones((2, 3))
    layer = L.Linear(3, 2, initialW=values)
    values[...] = 5
    assert layer.W.dtype == np.float32
    assert_array_equal(layer.W.array, np.ones((2, 3)))


@pytest.mark.parametrize(
    ("kind", "shape"),
    [(L.Linear, (2, 3)), (L.Convolution2D, (2, 3, 1, 4)), (L.Convolution1D, (2, 3, 4))],
)
def test_from_params(kind, shape):
    link = kind.from_params(catena.Variable(ramp(*shape)), ramp(2))
    assert_array_equal(link.W.array, ramp(*shape))
    assert_array_equal(link.b.array, [-1, 1])
    with pytest.raises(ValueError, match="does not fit b"):
        kind.from_params(ramp(*shape), ramp(5))


def test_elementwise_layers():
    x = np.array([[-2, 4]], "f")
    assert_array_equal(L.PReLU()(x).array, [[-0.5, 4]])
    assert_array_equal(L.Bias()(x, np.array([1, 2], "f")).array, [[-1, 6]])
    scale = L.Scale(1, (2,), bias_term=True)
    scale.W.array[...], scale.bias.b.array[...] = 3, 1
    assert_array_equal(scale(x).array, [[-5, 13]])
    assert_array_equal(L.Highway(2, init_Wh=0, init_Wt=0, init_bt=0)(x).array, [[-1, 2]])
    assert_array_equal(L.Parameter(x)().array, x)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: L.Convolution2D(3, 4, 3, groups=2), ValueError, "into 2 groups"),
        (lambda: L.Convolution2D(3, 4, (1, 2, 3)), ValueError, "each image axis"),
        (lambda: L.Convolution2D(3, 4, 3, deterministic=True), ValueError, "cudnn_deterministic"),
        (lambda: L.Convolution2D(3, 4, 3, strides=2), TypeError, "'strides'"),
        (lambda: L.LocalConvolution2D(3, 4, 2, 3), ValueError, "exceed"),
        (lambda: L.Bilinear(2, 3, 4, initialW=ramp(3, 4)), AssertionError, "W has shape"),
        (lambda: L.Maxout(2, 3, 4, ramp(12, 2)), ValueError, "3 axes"),
        (lambda: L.Scale()(ramp(1, 2)), AssertionError, "pass x and W"),
        (lambda: L.Bias(1, (2,))(ramp(1, 2), ramp(2)), AssertionError, "only x"),
        (lambda: L.InceptionBN(3, 1, 1, 1, 1, 1, "min", 1), NotImplementedError, "pooltype"),
        (lambda: L.BatchNormalization(), RuntimeError, "`size` or `axis`"),
        (lambda: L.BatchNormalization(axis=2)(ramp(2, 2)), ValueError, "lacks an axis"),
        (lambda: L.DecorrelatedBatchNormalization(8), ValueError, "16 groups"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


COLUMN = np.array([[1], [3]], "f")


@pytest.mark.parametrize("kind", [L.BatchNormalization, L.BatchRenormalization])
def test_running_statistics(kind):
    link = kind(1, eps=0, use_gamma=False, use_beta=False)
    assert_allclose(link(COLUMN).array, [[-1], [1]])
    assert_allclose([link.avg_mean, link.avg_var], [[0.2], [1.1]], rtol=1e-6)

    for x in COLUMN, 3 * COLUMN:
        link(x, finetune=True)
    assert link.N == 2
    assert_allclose([link.avg_mean, link.avg_var], [[4], [10]], rtol=1e-6)
    with catena.using_config("train", False):
        assert_allclose(link(COLUMN).array, (COLUMN - 4) / 10**0.5, rtol=1e-6)
    link.start_finetuning()
    assert link.N == 0


def test_finetuning_counts_only_batches_that_it_averages():
    link = L.BatchNormalization(1)
    with pytest.raises(errors.InvalidType):
        link(ramp(2, 3), finetune=True)
    F.sum(F.forget(lambda x: link(x, finetune=True), catena.Variable(COLUMN))).backward()
    assert link.N == 1
    assert_allclose(link.avg_mean, [2])


def test_batch_normalization_in_a_plan():
    link = L.BatchNormalization(axis=0, use_beta=False)
    step = catena.static_graph(lambda x: link(x))
    for _ in range(4):
        step(COLUMN)
    assert_allclose(link.avg_mean, [2 * (1 - 0.9**4)], rtol=1e-6)
    with pytest.raises(errors.RecordingError, match="finetune"):
        catena.static_graph(lambda x: link(x, finetune=True))(COLUMN)


def test_mixed16_keeps_statistics_in_float32_and_the_initializer_as_it_was():
    ones = initializers.One()
    link = L.BatchNormalization(1, dtype=catena.mixed16, initial_gamma=ones)
    assert link(COLUMN.astype("e")).dtype == np.float16
    assert (link.gamma.dtype, link.avg_var.dtype, ones.dtype) == (np.float32, np.float32, None)


def test_decorrelation_loads_one_average_for_all_groups():
    link = L.DecorrelatedBatchNormalization(4, groups=2)
    old = {"avg_mean": ramp(2), "avg_projection": ramp(2, 2)}
    with pytest.warns(UserWarning, match="all groups"), pytest.raises(KeyError):
        serializers.NpzDeserializer(old).load(link)
    assert_array_equal(link.avg_mean, np.zeros((2, 2)))
    with pytest.warns(UserWarning, match="all groups"):
        serializers.NpzDeserializer({**old, "N": np.array(3)}).load(link)
    assert_array_equal(link.avg_projection, [ramp(2, 2)] * 2)
    assert link.N == 3
