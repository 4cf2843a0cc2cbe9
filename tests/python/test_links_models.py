"""Losses with parameters, whole models, and the paths to the links."""

import importlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import catena
from catena import errors
from catena import functions as F
from catena import links as L
from catena.links.model.vision import googlenet, resnet, vgg

Hierarchy = L.BinaryHierarchicalSoftmax
X = np.array([[1, 2], [-1, 0.5]], "f")


def ids(*values):
    return np.array(values, np.int32)


def test_huffman_tree_breaks_ties_by_order():
    assert Hierarchy.create_huffman_tree({5: 1, 3: 1, 4: 1, 0: 2, 1: 1}) == (0, ((5, 3), (4, 1)))


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.lists(st.integers(0, 50), min_size=1, max_size=9))
def test_the_words_of_a_tree_have_probability_one(counts):
    np.random.seed(0)
    link = Hierarchy(2, Hierarchy.create_huffman_tree(dict(enumerate(counts))))
    losses = [link(X[:1], ids(word)).item() for word in range(len(counts))]
    assert_allclose(np.exp(-np.array(losses)).sum(), 1, rtol=1e-5)


def test_only_the_nodes_on_a_path_get_a_gradient():
    link = Hierarchy(2, (0, (1, 2)))
    link.W.array[...] = 0
    link.cleargrads()
    loss = link(X, ids(0, 2))
    loss.backward()
    assert_allclose(loss.array, 3 * np.log(2), rtol=1e-6)
    assert_allclose(link.W.grad, [[-1, -0.75], [-0.5, 0.25]])


@pytest.mark.parametrize("word", [-1, -3, 3])
def test_a_word_outside_the_tree_is_refused(word):
    with pytest.raises(IndexError, match=r"not in \[0, 3\)"):
        Hierarchy(2, (0, (1, 2)))(X, ids(0, word))


def test_a_tree_may_be_deeper_than_the_stack():
    tree = 0
    for word in range(1, 1200):
        tree = tree, word
    assert Hierarchy(2, tree).W.shape == (1199, 2)


@pytest.mark.parametrize("tree", [(0, 1, 2), (0, (1, 0)), (0, -1)])
def test_a_bad_tree_is_refused(tree):
    with pytest.raises(errors.ArgumentError):
        Hierarchy(2, tree)


def test_sampled_losses_start_from_zeros():
    loss, samples = L.NegativeSampling(2, [0, 5, 0], 2)(X, ids(0, 2), return_samples=True)
    assert_allclose(loss.array, 6 * np.log(2), rtol=1e-6)
    assert_array_equal(samples, [[0, 1, 1], [2, 1, 1]])
    assert_allclose(L.BlackOut(2, [1, 1, 1], 1)(X, ids(0, 2)).array, 2 * np.log(2), rtol=1e-6)


def test_crf_answers_in_the_order_of_its_sequences():
    link, xs = L.CRF1d(2), [X[:1], X]
    losses = link(xs, [ids(0), ids(1, 1)], "no", transpose=True)
    assert_allclose(losses.array, [1.3132617, 0.3132617 + 0.2014133], rtol=1e-5)
    score, paths = link.argmax(xs, transpose=True)
    assert_array_equal(score.array, [2, 2.5])
    assert [path.tolist() for path in paths] == [[1], [1, 1]]


@pytest.mark.parametrize(
    ("key", "args", "kwargs"),
    [(-1, (X, ids(1, 0)), {}), (0, (ids(1, 0), X), {}), ("t", (X,), {"t": ids(1, 0)})],
)
def test_classifier_reports(key, args, kwargs):
    model, reporter, seen = L.Classifier(F.identity, label_key=key), catena.Reporter(), {}
    reporter.add_observer("main", model)
    with reporter.scope(seen):
        assert model(*args, **kwargs) is model.loss
    assert_allclose(seen["main/loss"].array, 1.0073375, rtol=1e-6)
    assert seen["main/accuracy"].item() == 0.5
    with pytest.raises(ValueError, match="Label key"):
        model()


def test_hierarchical_softmax_runs_in_a_plan():
    link = Hierarchy(2, (0, (1, 2)))
    planned = catena.static_graph(lambda x, t: link(x, t))
    for word in 0, 1, 2, 1:
        assert_allclose(planned(X, ids(word, 0)).array, link(X, ids(word, 0)).array, rtol=1e-5)


def test_classifier_keeps_its_results_under_a_plan():
    model = L.Classifier(lambda x: 2 * x)
    planned = catena.static_graph(lambda x, t: model(x, t))
    for word in 0, 1, 0, 1:
        assert planned(X + word, ids(word, 1)).item() == model.loss.item()
        assert_array_equal(model.y.array, 2 * (X + word))
        assert model.accuracy.item() == (word + 1) / 2


def test_classifier_with_several_outputs_runs_in_a_plan():
    model = L.Classifier(lambda x: (x, 2 * x), lambda ys, t: F.sum(ys[1]))
    model.compute_accuracy = False
    planned = catena.static_graph(lambda x, t: model(x, t))
    assert [planned(n * X, ids(0, 1)).item() for n in (1, 2, 3)] == [5, 10, 15]


@pytest.mark.parametrize(
    ("module", "pixel"),
    [
        (googlenet, [-101, -115, -122]),
        (resnet, [-100.063, -113.903, -122.152]),
        (vgg, [-100.939, -114.779, -122.68]),
    ],
)
def test_prepare_gives_centered_bgr(module, pixel):
    pytest.importorskip("PIL")
    image = module.prepare(np.tile([1, 2, 3], (5, 4, 1)), size=(2, 6))
    assert image.shape == (3, 6, 2)
    assert_allclose(image[:, 0, 0], pixel, rtol=1e-6)


def test_googlenet_loads_from_the_data_set_root(tmp_path):
    pytest.importorskip("PIL")
    earlier_root = catena.dataset.get_dataset_root()
    catena.dataset.set_dataset_root(str(tmp_path))
    try:
        with pytest.raises(errors.FileError, match=r"bvlc_googlenet\.npz is missing"):
            L.GoogLeNet()
        saved, folder = L.GoogLeNet(None), tmp_path / "pfnet/chainer/models"
        folder.mkdir(parents=True)
        catena.serializers.save_npz(folder / "bvlc_googlenet.npz", saved, compression=False)
        model = L.GoogLeNet()
    finally:
        catena.dataset.set_dataset_root(earlier_root)
    assert_array_equal(model.loss2_fc2.W.array, saved.loss2_fc2.W.array)
    outputs = model.extract([np.zeros((9, 9))], ["loss1_fc2", "pool1"])
    assert {k: y.shape for k, y in outputs.items()} == {
        "pool1": (1, 64, 56, 56),
        "loss1_fc2": (1, 1000),
    }
    with pytest.raises(ValueError, match="no layer 'fc7'"):
        model(X, ["fc7"])


def test_predict_averages_ten_crops_outside_training():
    class Corner(L.GoogLeNet):
        def __init__(self):
            catena.Chain.__init__(self)

        def forward(self, x, layers):
            assert not catena.config.train
            return {"prob": catena.Variable(x[:, 1:2, 0, 0] + 117)}

    pytest.importorskip("PIL")
    columns = np.tile(np.arange(256), (256, 1))
    assert_allclose(Corner().predict([columns, 0 * columns]).array, [[127.5], [0]])
    assert_allclose(Corner().predict([columns], oversample=False).array, [[16]])


def test_a_block_of_resnet_has_chainers_keys():
    block = resnet.BuildingBlock(2, 3, 2, 8, 2, downsample_fb=True)
    assert block(np.ones((2, 3, 4, 4), "f")).shape == (2, 8, 2, 2)
    assert (block.a.conv1.stride, block.a.conv2.stride) == ((1, 1), (2, 2))
    assert [name for name, _ in block.namedparams() if name.endswith("W")] == [
        *(f"/a/conv{number}/W" for number in "1234"),
        *(f"/b1/conv{number}/W" for number in "123"),
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda: L.TheanoFunction([], []),
        lambda: L.caffe.CaffeFunction("model"),
        lambda: catena.exporters.caffe.export(None, []),
        lambda: L.VGG16Layers.convert_caffemodel_to_npz("model", "model.npz"),
    ],
)
def test_other_frameworks_are_unavailable(call):
    with pytest.raises(errors.UnavailableError):
        call()


@pytest.mark.parametrize(
    "path",
    [
        "connection.linear.Linear",
        "connection.n_step_rnn.argsort_list_descent",
        "model.classifier.Classifier",
        "model.vision.resnet.ResNet50Layers",
        "rnn.lstm.LSTMBase",
    ],
)
def test_chainers_module_paths(path):
    module, _, name = path.rpartition(".")
    assert getattr(importlib.import_module(f"catena.links.{module}"), name) is getattr(L, name)
