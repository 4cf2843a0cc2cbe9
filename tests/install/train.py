"""A Chainer program, which learns the exclusive or and loads what it has saved."""

import sys
import tempfile
from pathlib import Path

import chainer
import chainer.functions as F
import chainer.links as L
import numpy as np
from chainer import training

x = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)
t = np.array([0, 1, 1, 0], np.int32)


def make_model() -> chainer.Link:
    return L.Classifier(chainer.Sequential(L.Linear(16), F.tanh, L.Linear(2)))


np.random.seed(0)
model, loaded = make_model(), make_model()
batches = chainer.iterators.SerialIterator(chainer.datasets.TupleDataset(x, t), 4)
updater = training.StandardUpdater(batches, chainer.optimizers.Adam(0.05).setup(model))
with tempfile.TemporaryDirectory() as out:
    training.Trainer(updater, (200, "iteration"), out).run()
    chainer.serializers.save_npz(Path(out, "model.npz"), model)
    chainer.serializers.load_npz(Path(out, "model.npz"), loaded)

package = Path(chainer.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert loaded(x, t).item() < 0.01, loaded.loss
