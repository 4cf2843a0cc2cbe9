"""Files that Chainer has saved give the outputs that Chainer has recorded."""

from pathlib import Path

import numpy as np
import pytest

import catena
from catena import Chain, ChainList, serializers, training
from catena import functions as F
from catena import links as L

MODELS = Path(__file__).resolve().parents[3] / "shared/data/chainer-models"
TINY = MODELS / "tiny-mlp"

pytestmark = pytest.mark.skipif(
    not MODELS.is_dir(), reason="../shared/data/chainer-models is absent"
)


def recorded(folder):
    with np.load(MODELS / folder / "io.npz") as arrays:
        return dict(arrays)


def assert_close(actual, expected):
    tolerance = 1e-5 * max(1, np.abs(expected).max())
    np.testing.assert_allclose(catena.as_array(actual), expected, rtol=0, atol=tolerance)


def through_relu(x, *layers):
    for layer in layers:
        x = F.relu(layer(x))
    return x


def test_mnist_mlp_and_its_older_optimizer_state():
    net = Chain(l1=L.Linear(50), l2=L.Linear(50), l3=L.Linear(10))
    model, io = L.Classifier(net), recorded("mnist-mlp")
    serializers.load_npz(MODELS / "mnist-mlp/classifier_mlp1.model", model)
    assert_close(net.l3(through_relu(io["x"], net.l1, net.l2)), io["y"])
    optimizer = catena.optimizers.Adam().setup(model)
    serializers.load_npz(MODELS / "mnist-mlp/mlp1.state", optimizer, strict=False)
    with np.load(MODELS / "mnist-mlp/mlp1.state") as state:
        assert optimizer.t == state["t"]
        assert np.array_equal(net.l2.W.update_rule.state["v"], state["predictor/l2/W/v"])


@pytest.mark.parametrize(
    ("file", "path", "output"),
    [
        ("cnnsmall-cifar10.model", "", "y"),
        ("snapshot_iter_7813", "updater/model:main/predictor/", "y_snapshot"),
    ],
)
def test_cifar_cnn(file, path, output):
    convs = {f"conv{n + 1}": L.Convolution2D(None, c, 3, 2) for n, c in enumerate((16, 32, 32))}
    net, io = Chain(**convs, fc4=L.Linear(100), fc5=L.Linear(10)), recorded("cifar-cnn")
    serializers.load_npz(MODELS / "cifar-cnn" / file, net, path)
    assert_close(net.fc5(through_relu(io["x"], *convs.values(), net.fc4)), io[output])


def test_counting_rnn():
    net = Chain(embed=L.EmbedID(10, 100), l1=L.Linear(100), r1=L.Linear(100), l2=L.Linear(10))
    serializers.load_npz(MODELS / "counting-rnn/rnn_simple_sequence.model", net)
    io, h, ys = recorded("counting-rnn"), None, []
    for x in io["x"].reshape(-1, 1):
        fed = net.l1(net.embed(x))
        h = F.tanh(fed if h is None else fed + net.r1(h))
        ys.append(net.l2(h))
    assert_close(F.concat(ys, 0), io["y"])


def test_waifu2x():
    def conv():
        return L.Convolution2D(64, 3)

    def leaky(x):
        return F.leaky_relu(x, 0.1)

    blocks = {
        f"res{n}": Chain(conv1=conv(), conv2=conv(), fc1=L.Linear(16), fc2=L.Linear(64))
        for n in range(1, 6)
    }
    post = L.Deconvolution2D(64, 3, 4, 2, 3, nobias=True)
    net, io = (
        Chain(conv_pre=conv(), conv_bridge=conv(), conv_post=post, **blocks),
        recorded("waifu2x"),
    )
    serializers.load_npz(MODELS / "waifu2x/anime_style_scale_rgb.npz", net)
    z = first = leaky(net.conv_pre(io["x"]))
    for block in blocks.values():
        h = leaky(block.conv2(leaky(block.conv1(z))))
        gate = F.sigmoid(block.fc2(F.relu(block.fc1(F.mean(h, (2, 3))))))
        z = h * gate[:, :, None, None] + z[:, :, 2:-2, 2:-2]
    assert_close(post(leaky(net.conv_bridge(z)) + first[:, :, 11:-11, 11:-11]), io["y"])


def test_a3c_breakout():
    pytest.importorskip("h5py")
    head = ChainList(L.Convolution2D(4, 16, 8, 4), L.Convolution2D(16, 32, 4, 2), L.Linear(256))
    net, io = (
        ChainList(head, ChainList(L.Linear(4)), ChainList(L.Linear(1))),
        recorded("a3c-breakout"),
    )
    serializers.load_hdf5(MODELS / "a3c-breakout/80000000_finish.h5", net)
    h = through_relu(io["x"], *head)
    assert_close(net[1][0](h), io["logits"])
    assert_close(net[2][0](h), io["value"])


class TinyMLP(Chain):
    def __init__(self):
        super().__init__(
            l1=L.Linear(4, 8, nobias=True), bn=L.BatchNormalization(8), l2=L.Linear(8, 3)
        )

    def forward(self, x):
        return self.l2(F.relu(self.bn(self.l1(x))))


def assert_model_is(model, file):
    state = serializers.npz.serialize(model)
    with np.load(TINY / file) as expected:
        assert sorted(state) == sorted(expected)
        for key, array in state.items():
            assert_close(array, expected[key])


@pytest.mark.parametrize(("suffix", "kind"), [("npz", "npz"), ("h5", "hdf5")])
def test_tiny_mlp(suffix, kind):
    if kind == "hdf5":
        pytest.importorskip("h5py")
    model, io = L.Classifier(TinyMLP()), recorded("tiny-mlp")
    getattr(serializers, f"load_{kind}")(TINY / f"adam_model_iter_5.{suffix}", model)
    with catena.using_config("train", False):
        assert_close(model.predictor(io["x"]), io["y_adam_iter_5"])


@pytest.mark.parametrize("start", [0, 5])
@pytest.mark.parametrize("name", ["adam", "momentum"])
def test_training_goes_on_as_in_chainer(name, start):
    model, io = L.Classifier(TinyMLP()), recorded("tiny-mlp")
    optimizers = {
        "adam": catena.optimizers.Adam(0.01),
        "momentum": catena.optimizers.MomentumSGD(0.1),
    }
    optimizer = optimizers[name].setup(model)
    serializers.load_npz(
        TINY / (f"{name}_model_iter_5.npz" if start else "model_iter_0.npz"), model
    )
    if start:
        serializers.load_npz(TINY / f"{name}_optimizer_iter_5.npz", optimizer)
    for step in range(start, 10):
        rows = np.arange(8) + step % 3 * 8
        optimizer.update(model, io["x"][rows], io["t"][rows])
        assert_close(model.loss, io[f"loss_{name}"][step])
    assert_model_is(model, f"{name}_model_iter_10.npz")


def test_the_trainer_snapshot_resumes(tmp_path):
    model, io = L.Classifier(TinyMLP()), recorded("tiny-mlp")
    data = catena.datasets.TupleDataset(io["x"], io["t"])
    batches = catena.iterators.SerialIterator(data, 8, shuffle=False)
    updater = training.StandardUpdater(batches, catena.optimizers.Adam(0.01).setup(model))
    trainer = training.Trainer(updater, (10, "iteration"), str(tmp_path))
    trainer.extend(training.extensions.LogReport(trigger=(1, "iteration")))
    trainer.extend(training.extensions.snapshot(), trigger=(5, "iteration"))
    serializers.load_npz(TINY / "adam_snapshot_iter_5", trainer)
    assert updater.iteration == 5
    trainer.run()
    assert_model_is(model, "adam_model_iter_10.npz")
    log = trainer.get_extension("LogReport").log
    assert_close([entry["main/loss"] for entry in log[-5:]], io["loss_adam"][5:])
