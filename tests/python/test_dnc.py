import copy
import gc
import pickle

import numpy as np
import pytest

import catena
import catena.functions as F
from catena.models import DNC

XS = np.random.default_rng(0).normal(size=(6, 2, 3)).astype(np.float32)


def small(in_size=3, **options):
    np.random.seed(0)
    return DNC(in_size, 2, hidden_size=8, memory_width=4, read_heads=2, **options)


def run(model, **options):
    return model(model.initial_state(2, 5), XS, **options)


def gradients(model, **options):
    model.cleargrads()
    F.sum(F.square(run(model, **options)[0])).backward()
    return {name: param.grad for name, param in model.namedparams()}


@pytest.mark.parametrize("links", ["dense", "sparse", "none"])
def test_steps_make_the_sequence(links):
    model = small(links=links, sparse_links=2, layers=2)
    ys, last = run(model)
    state = model.initial_state(2, 5)
    for x, expected in zip(XS, ys.array, strict=True):
        y, state = model.step(state.detach(), x)
        np.testing.assert_allclose(y.array, expected, atol=1e-5)
    np.testing.assert_allclose(state.memory.array, last.memory.array, atol=1e-5)
    assert (state.read_weights.shape, state.usage.shape) == ((2, 2, 5), (2, 5))
    assert [c.shape for c, _ in state.controller] == [(2, 8)] * 2
    assert (state.links is None, state.link_columns is None) == (links == "none", links != "sparse")
    np.testing.assert_allclose(model.trace(model.initial_state(2, 5), XS).y, ys.array, atol=1e-5)


def test_gradients_reach_the_links_parameters():
    with catena.using_config("dtype", np.float64):
        model = small()
    xs = XS.astype(np.float64)

    def output(x):
        return model(model.initial_state(2, 5), x)[0]

    params = [model.interface.W, model.output.b]
    catena.gradient_check.check_backward(output, xs, np.ones((6, 2, 2)), params, eps=1e-6)
    assert model.interface.W.dtype == np.float64


def test_a_lazy_model_gets_gradients_at_its_first_call():
    model = small(None)
    assert not all(param.is_initialized for param in model.params())
    first = gradients(model)
    assert first["/controller/0/upward/W"].shape == (32, 3 + 8)
    np.testing.assert_equal(first, gradients(model))


def test_copies_and_files_give_the_same_outputs_and_gradients_of_their_own(tmp_path):
    model, loaded = small(), DNC(None, 2, hidden_size=8, memory_width=4, read_heads=2)
    catena.serializers.save_npz(tmp_path / "dnc.npz", model)
    catena.serializers.load_npz(tmp_path / "dnc.npz", loaded)
    expected = gradients(model)
    model.cleargrads()
    for other in (loaded, copy.deepcopy(model), pickle.loads(pickle.dumps(model)), model.copy()):
        np.testing.assert_equal(gradients(other), expected)
        assert model.output.W.grad is None


def test_a_fresh_copy_has_weights_of_its_own():
    model = small()
    for old, new in zip(model.params(), model.copy("init").params(), strict=True):
        assert new.array.std() == pytest.approx(old.array.std(), rel=0.5)
        assert old.ndim == 1 or not np.array_equal(old.array, new.array)


def test_segments_outlive_the_link():
    expected, model = gradients(small())["/interface/W"], small()
    weight, loss = model.interface.W, F.sum(F.square(run(model, segment=2)[0]))
    del model
    gc.collect()
    loss.backward()
    np.testing.assert_allclose(weight.grad, expected, atol=1e-5)


def test_it_learns_under_static_graph():
    model = small()
    optimizer = catena.optimizers.Adam(0.02).setup(model)

    @catena.static_graph
    def step(xs):
        loss = F.mean_squared_error(model(model.initial_state(2, 5), xs)[0], xs[:, :, :2])
        model.cleargrads()
        loss.backward()
        optimizer.update()
        return loss

    losses = [step(XS).item() for _ in range(100)]
    assert losses[-1] < losses[0] / 20


def test_refusals():
    with pytest.raises(ValueError, match="dense sparse none"):
        small(links="all")
    with pytest.raises(ValueError, match="DNC"):
        small()(small(layers=2).initial_state(2, 5), XS)
    with pytest.raises(ValueError, match="length 7"):
        run(small(), lengths=[7, 1])
