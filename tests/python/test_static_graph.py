import copy
import gc
import weakref

import numpy as np
import pytest

import catena
import catena.functions as F
import catena.links as L
from catena.errors import RecordingError


class Net(catena.Chain):
    def __init__(self):
        super().__init__()
        with self.init_scope():
            self.l1, self.norm, self.l2 = L.Linear(8), L.BatchNormalization(8), L.Linear(3)

    def forward(self, x):
        return self.l2(F.relu(self.norm(self.l1(x))) + np.arange(8, dtype=np.float32))


def batches(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield rng.normal(size=(16, 4)).astype(np.float32), rng.integers(3, size=16, dtype=np.int32)


def train(wrap):
    np.random.seed(0)
    net = Net()
    net(np.ones((2, 4), np.float32))
    optimizer = catena.optimizers.MomentumSGD(0.05).setup(net)
    optimizer.add_hook(catena.optimizer_hooks.WeightDecay(0.01))

    def step(x, t):
        loss = F.softmax_cross_entropy(net(x), t)
        net.cleargrads()
        loss.backward()
        optimizer.update()
        return loss

    step, predict, seen = wrap(step), wrap(lambda x: net(x)), []
    for x, t in batches(6):
        optimizer.lr *= 0.8
        seen.append(step(x, t).item())
        with catena.using_config("train", False):
            seen += predict(x).array.ravel().tolist()
    return step, optimizer, seen


@pytest.mark.parametrize("verify", [False, True])
def test_training_follows_the_eager_run(verify):
    step, optimizer, seen = train(catena.static_graph(verify=verify))
    np.testing.assert_allclose(seen, train(lambda f: f)[2], rtol=1e-4, atol=1e-5)
    assert optimizer.t == optimizer.target.l1.W.update_rule.t == 6
    assert step.statistics()["recordings"] == 1 and "gemm" in step.plan()


def test_lazy_parameters_get_their_shapes():
    net = Net()
    (x, _), *_ = batches(1)
    y = catena.static_graph(lambda x: net(x))(x)
    np.testing.assert_allclose(y.array, net(x).array, rtol=1e-4, atol=1e-5)


def test_gradients_of_fresh_parameters_stay_after_the_step():
    params = [catena.Parameter(np.full(2, value)) for value in (1.0, 2.0)]

    @catena.static_graph
    def step(x):
        for param in params:
            param.cleargrad()
        sum(F.sum(x * param * param) for param in params).backward()

    for x in (1.0, 3.0):
        step(np.array(x))
        assert [param.grad[0] for param in params] == [2 * x, 4 * x]


def test_recurrent_state_is_carried_from_call_to_call():
    lstm = L.LSTM(4, 3)
    twin, step = copy.deepcopy(lstm), catena.static_graph(lambda x: lstm(x))
    for number, (x, _) in enumerate(batches(5)):
        if number == 3:
            lstm.reset_state()
            twin.reset_state()
        np.testing.assert_allclose(step(x).array, twin(x).array, atol=1e-6)
        np.testing.assert_allclose(lstm.c.array, twin.c.array, atol=1e-6)
    assert lstm.h.creator is None


def test_nests_and_plain_values():
    @catena.static_graph
    def step(pair, *, power, scale):
        return {"y": [pair[0] ** power * scale], "given": (pair[1], power)}

    x = np.array([2.0])
    for power, scale in ((2, 1.0), (2, 3.0), (3, 3.0)):
        result = step((x, "text"), power=power, scale=np.float64(scale))
        assert (result["y"][0].item(), result["given"]) == (2**power * scale, ("text", power))
    assert step.statistics()["recordings"] == 2
    with pytest.raises(RecordingError, match="set"):
        step({1}, power=1, scale=1)


def test_a_captured_array_is_read_in_place():
    offset = np.zeros(2)
    step = catena.static_graph(lambda x: x + offset[::-1])
    step(np.ones(2))
    offset[0] = 5
    assert step(np.ones(2)).array.tolist() == [1, 6]


def test_what_would_freeze_is_refused():
    w = catena.Parameter(np.ones(2))
    assert w.array is not None
    for step in (lambda x: x.array, lambda x: x * w.array.sum(), lambda x: x + np.random.rand(2)):
        with pytest.raises(RecordingError):
            catena.static_graph(step)(np.ones(2))


def test_dropout_is_drawn_anew_and_follows_numpys_seed():
    step, x = catena.static_graph(F.dropout), np.ones(64, np.float32)
    step(x)
    np.random.seed(1)
    first, second = step(x).array, step(x).array
    np.random.seed(1)
    assert np.array_equal(step(x).array, first) and not np.array_equal(first, second)


def test_reports_come_at_each_call():
    step, reporter = (
        catena.static_graph(lambda x: catena.report({"sum": F.sum(x)})),
        catena.Reporter(),
    )
    for value in (1.0, 2.0):
        with reporter.scope(observation := {}):
            step(np.full(3, value))
        assert observation["sum"].item() == 3 * value


def test_on_a_links_forward_gradients_pass_as_in_chainer():
    class Doubler(catena.Chain):
        @catena.static_graph
        def forward(self, x):
            return x * 2

    x = catena.Variable(np.array(1.0))
    Doubler()(x * 3).backward()
    assert x.grad == 6


def test_a_method_has_plans_for_each_object_which_die_with_it():
    class Scaler:
        def __init__(self, factor):
            self.factor = factor

        @catena.static_graph
        def step(self, x):
            return x * self.factor

    two, three, x = Scaler(2), Scaler(3), np.array(1.0)
    assert (two.step(x).item(), three.step(x).item()) == (2, 3)
    four = copy.deepcopy(two)
    four.factor = 4
    assert four.step(x).item() == 4
    alive = weakref.ref(two)
    del two
    gc.collect()
    assert alive() is None
