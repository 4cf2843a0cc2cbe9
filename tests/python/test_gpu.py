"""With CuPy and a GPU. scripts/test-gpu runs these; elsewhere they are skipped."""

import copy
import pickle

import numpy as np
import pytest

import catena
import catena.functions as F
import catena.links as L
from catena import cuda

cupy = pytest.importorskip("cupy")


def network():
    np.random.seed(0)
    return catena.Sequential(
        L.Convolution2D(2, 4, 3), L.BatchNormalization(4), F.relu, L.Linear(None, 3)
    )


def batch():
    generator = np.random.default_rng(0)
    return generator.normal(size=(6, 2, 5, 5)).astype("f"), generator.integers(3, size=6, dtype="i")


def test_a_variable_shares_the_memory_of_a_cupy_array():
    array = cupy.arange(6, dtype="f").reshape(2, 3)
    x = catena.Variable(array.T)
    array += 1
    y = F.sum(x * x)
    y.backward()
    assert x.xp is cupy and isinstance(y.array, cupy.ndarray)
    assert float(y.array) == 91
    np.testing.assert_array_equal(cuda.to_cpu(x.grad), 2 * np.arange(1, 7).reshape(2, 3).T)


@pytest.mark.parametrize("is_planned", [False, True])
def test_training_gives_the_weights_of_the_cpu(is_planned):
    def train(move):
        model = network()
        model(batch()[0])
        if move is cuda.to_gpu:
            model.to_gpu()
        optimizer = catena.optimizers.MomentumSGD().setup(model)
        optimizer.add_hook(catena.optimizer_hooks.GradientClipping(1.0))

        def step(x, t):
            optimizer.update(lambda: F.softmax_cross_entropy(model(x), t))

        run = catena.static_graph(step) if is_planned else step
        for _ in range(4):
            run(*map(move, batch()))
        return [cuda.to_cpu(param.array) for param in model.params()]

    for got, want in zip(train(cuda.to_gpu), train(np.asarray), strict=True):
        np.testing.assert_allclose(got, want, atol=1e-5)


def test_a_function_of_ones_own_uses_cupy_kernels():
    class Cube(catena.Function):
        def forward_gpu(self, inputs):
            return (cuda.elementwise("T x", "T y", "y = x * x * x", "cube")(inputs[0]),)

        def backward_gpu(self, inputs, grads):
            return (3 * inputs[0] ** 2 * grads[0],)

    x = catena.Variable(cupy.linspace(-1, 1, 1 << 20, dtype="f"))
    F.sum(Cube()(2 * x)).backward()
    np.testing.assert_allclose(x.grad.get(), 24 * x.array.get() ** 2, rtol=1e-5, atol=1e-6)


def test_a_model_on_the_gpu_is_saved_copied_and_brought_back(tmp_path):
    model = network()
    want = model(batch()[0]).array
    model.to_gpu()
    catena.serializers.save_npz(tmp_path / "model.npz", model)
    loaded = network()
    loaded.to_gpu()
    catena.serializers.load_npz(tmp_path / "model.npz", loaded)
    for each in (loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert each.xp is cupy
        np.testing.assert_allclose(each(cuda.to_gpu(batch()[0])).array.get(), want, atol=1e-4)
        np.testing.assert_allclose(each.to_cpu()(batch()[0]).array, want, atol=1e-4)


def test_the_trainer_moves_batches_and_reports(tmp_path):
    model = L.Classifier(network())
    model.to_gpu(0)
    batches = catena.iterators.SerialIterator(catena.datasets.TupleDataset(*batch()), 3)
    optimizer = catena.optimizers.Adam(0.01).setup(model)
    updater = catena.training.StandardUpdater(batches, optimizer, device=0)
    trainer = catena.training.Trainer(updater, (10, "epoch"), out=str(tmp_path))
    report = catena.training.extensions.LogReport()
    trainer.extend(report)
    trainer.run()
    assert report.log[-1]["main/loss"] < report.log[0]["main/loss"] / 2


def test_two_devices_in_one_call_are_refused():
    with pytest.raises((TypeError, ValueError, RuntimeError), match="cuda"):
        F.matmul(cupy.ones((2, 2), "f"), np.ones((2, 2), "f"))


def test_dlpack_exchanges_gpu_memory_with_pytorch():
    torch = pytest.importorskip("torch")
    tensor = torch.arange(4.0, device="cuda")
    doubled = catena.from_dlpack(tensor) * 2
    assert torch.from_dlpack(doubled).tolist() == [0, 2, 4, 6]
