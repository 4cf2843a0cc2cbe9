"""Layers as FunctionNode classes."""

import gc
import weakref
from functools import partial

import numpy as np
import pytest

import catena
import catena.functions as F
from catena.errors import InvalidType
from catena.utils import CooMatrix

IMAGES, LINES = (2, 2, 5, 4), (2, 2, 5)
IDS, ROW, COL = np.array([2, -1, 2]), np.array([0, 1, 1]), np.array([2, 0, 1])
PLACES = np.arange(80).reshape(IMAGES) % 4

# For each class: its arguments, the plain function that it equals, and the inputs' shapes.
CASES = {
    F.LeakyReLU: ((0.3,), partial(F.leaky_relu, slope=0.3), [LINES]),
    F.ClippedReLU: ((0.5,), partial(F.clipped_relu, z=0.5), [LINES]),
    F.ELU: ((0.5,), partial(F.elu, alpha=0.5), [LINES]),
    F.Softplus: ((2.0,), partial(F.softplus, beta=2.0), [LINES]),
    F.Softmax: ((2,), partial(F.softmax, axis=2), [LINES]),
    F.LogSoftmax: ((), F.log_softmax, [LINES]),
    F.LinearFunction: ((), F.linear, [(2, 3), (4, 3), (4,)]),
    F.EmbedIDFunction: ((-1,), partial(F.embed_id, ignore_label=-1), [IDS, (3, 2)]),
    F.Convolution2DFunction: (
        ((2, 1), (0, 1), True),
        partial(F.convolution_2d, stride=(2, 1), pad=(0, 1), cover_all=True),
        [IMAGES, (3, 2, 2, 2), (3,)],
    ),
    F.Deconvolution2DFunction: (
        (2, (1, 0)), partial(F.deconvolution_2d, stride=2, pad=(1, 0)), [IMAGES, (2, 3, 2, 2), (3,)]
    ),
    F.ConvolutionND: (
        (1, 1, 1, False, 2, 2),
        partial(F.convolution_nd, pad=1, dilate=2, groups=2),
        [LINES, (4, 1, 2)],
    ),
    F.DeconvolutionND: (
        (1, 2, 0, (11,)), partial(F.deconvolution_nd, stride=2, outsize=(11,)), [LINES, (2, 3, 2)]
    ),
    F.LocalConvolution2DFunction: (
        (2,), partial(F.local_convolution_2d, stride=2), [IMAGES, (3, 2, 2, 2, 2, 2), (3, 2, 2)]
    ),
    F.CooMatMul: (
        (ROW, COL, (2, 3), "C", False, True, True),
        lambda a, b: F.sparse_matmul(CooMatrix(a, ROW, COL, (2, 3)), b, transb=True).T,
        [(3,), (4, 3)],
    ),
    F.MaxPooling2D: (((2, 3),), partial(F.max_pooling_2d, ksize=(2, 3)), [IMAGES]),
    F.MaxPoolingND: ((1, 2), partial(F.max_pooling_nd, ksize=2), [LINES]),
    F.AveragePooling2D: ((2,), partial(F.average_pooling_2d, ksize=2), [IMAGES]),
    F.AveragePoolingND: (
        (1, 3, 1, 1, False, None),
        partial(F.average_pooling_nd, ksize=3, stride=1, pad=1, pad_value=None),
        [LINES],
    ),
    F.Unpooling2D: ((2,), partial(F.unpooling_2d, ksize=2), [IMAGES]),
    F.Upsampling2D: (
        (PLACES, 2, 2, 0, None, False),
        partial(F.upsampling_2d, indexes=PLACES, ksize=2, cover_all=False),
        [IMAGES],
    ),
}  # fmt: skip


def derivatives(function, shapes):
    """The result, and gradients of three orders, in one vector."""
    random = np.random.default_rng(0)
    inputs = [s if s is IDS else catena.Variable(random.normal(size=s)) for s in shapes]
    wanted = [x for x in inputs if x is not IDS]
    found = latest = [function(*inputs)]
    for order in range(3):
        loss = sum(F.sum(F.sin(y)) for y in latest)
        latest = catena.grad([loss], wanted, enable_double_backprop=order < 2)
        found = found + latest
    return np.concatenate([y.array.ravel() for y in found])


@pytest.mark.parametrize("kind", CASES)
def test_a_node_agrees_with_its_function(kind):
    arguments, function, shapes = CASES[kind]
    np.testing.assert_allclose(
        derivatives(lambda *xs: kind(*arguments).apply(xs)[0], shapes),
        derivatives(function, shapes),
        rtol=1e-9,
        atol=1e-12,
    )


@pytest.mark.parametrize("weights_of", [lambda x: x, F.tanh])
def test_one_input_may_be_made_of_another(weights_of):
    np.testing.assert_allclose(
        derivatives(lambda x: F.LinearFunction().apply((x, weights_of(x)))[0], [(2, 2)]),
        derivatives(lambda x: F.linear(x, weights_of(x)), [(2, 2)]),
        rtol=1e-9,
    )


def test_a_subclass_may_binarize_its_weights():
    from catena.functions.connection.linear import LinearFunction

    class Binary(LinearFunction):
        def forward(self, inputs):
            x, W, b = inputs
            return super().forward((x, np.sign(W), b))

    x, W, b = (catena.Variable(np.array(v)) for v in ([[1.0, 2.0]], [[0.5, -0.25]], [3.0]))
    (y,) = Binary().apply((x, W, b))
    y.backward()
    assert y.array.tolist() == [[2]]
    assert (x.grad.tolist(), W.grad.tolist(), b.grad.tolist()) == ([[0.5, -0.25]], [[1, 2]], [1])
    assert len(y.creator.get_retained_inputs()) == 2


def test_a_subclass_must_retain_what_the_inherited_gradient_needs():
    class Forgetful(F.LinearFunction):
        def forward(self, inputs):
            return (inputs[0] @ inputs[1].T,)

    x = catena.Variable(np.ones((1, 1)))
    with pytest.raises(RuntimeError, match="Forgetful: forward must retain"):
        Forgetful().apply((x, x))[0].backward()


def test_a_decoder_reads_the_pooling():
    pool = F.pooling.max_pooling_2d.MaxPooling2D(2)
    (y,) = pool.apply((np.array([[[[1.0, 5, 2], [3, 4, 6]]]]),))
    window = (pool.kh, pool.kw), (pool.sy, pool.sx), (pool.ph, pool.pw)
    assert window == ((2, 2), (2, 2), (0, 0))
    assert pool.indexes.tolist() == [[[[1, 2]]]]
    restored = F.upsampling_2d(y, pool.indexes, *window, (2, 3), pool.cover_all)
    assert restored.array.tolist() == [[[[0, 5, 0], [0, 0, 6]]]]


def test_a_call_sets_the_size_of_its_result():
    node = F.Deconvolution2DFunction(2, dilate=(1, 2))
    assert node.outh is None
    node.apply((np.ones((1, 1, 2, 2)), np.ones((1, 1, 2, 2))))
    assert (node.outh, node.outw, node.dy, node.dx) == (4, 5, 1, 2)


def test_inputs_that_do_not_fit_are_refused():
    with pytest.raises(InvalidType, match="2 or 3 inputs of LinearFunction"):
        F.LinearFunction().apply((np.ones((1, 1)),))
    with pytest.raises(InvalidType, match="MaxPoolingND: x must have 3 axes"):
        F.MaxPoolingND(1, 2).apply((np.ones(IMAGES),))


def test_a_plain_call_counts_as_an_instance():
    x = catena.Variable(np.ones((1, 1, 2, 2)))
    assert isinstance(F.convolution_2d(x, x).creator, F.Convolution2DFunction)
    assert isinstance(F.max_pooling_2d(x, 2).creator, F.MaxPooling2D)
    assert isinstance(F.linear(x, np.ones((1, 4))).creator, F.LinearFunction)
    assert not isinstance(F.softmax(x).creator, F.LogSoftmax)


def test_a_node_is_freed_with_its_graph():
    x, node = catena.Variable(np.ones((1, 2))), F.Softmax()
    F.sum(node.apply((x,))[0]).backward(enable_double_backprop=True)
    alive = weakref.ref(node)
    del x, node
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("double", [False, True])
def test_each_node_of_a_chain_goes_backward_once(double):
    calls = []

    class Counted(F.LinearFunction):
        def backward(self, indexes, grad_outputs):
            calls.append(indexes)
            return super().backward(indexes, grad_outputs)

    y, W = np.ones((1, 1)), catena.Variable(np.full((1, 1), 2.0))
    for _ in range(3):
        (y,) = Counted().apply((y, W))
    y.backward(enable_double_backprop=double)
    assert calls == [(0, 1), (0, 1), (1,)]
    assert W.grad.tolist() == [[12]]
