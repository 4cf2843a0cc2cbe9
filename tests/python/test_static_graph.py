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


def test_a_frozen_parameter_can_be_thawed():
    class Scale(catena.Link):
        def step(self, x):
            self.cleargrads()
            (self.w * x).backward()

    link = Scale()
    link.add_param("w", initializer=np.array(1.0))
    step = catena.static_graph(link.step)
    link.w.requires_grad = False
    step(np.array(2.0))
    link.w.requires_grad = True
    step(np.array(3.0))
    assert link.w.grad == 3 and step.statistics()["plans"] > 0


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


class Weigher(catena.Link):
    def __init__(self):
        super().__init__()
        self.add_param("w", initializer=np.array(2.0))

    @catena.static_graph
    def forward(self, x):
        return x * self.w

    @catena.static_graph(verbosity_level=2)
    def encode(self, x):
        return x * self.w

    @catena.using_config("train", False)
    @catena.static_graph
    def predict(self, x):
        return x * self.w


@pytest.mark.parametrize(
    "call",
    [lambda link, x: link(x), lambda link, x: link.encode(x), Weigher.encode, Weigher.predict],
    ids=["forward", "other_method", "through_the_class", "under_a_decorator"],
)
def test_through_any_method_of_a_link_gradients_pass_as_in_chainer(call):
    link, x = Weigher(), catena.Variable(np.array(5.0))
    link.cleargrads()
    call(link, np.array(1.0)).backward()
    assert link.w.grad == 1
    call(link, x * 3).backward()
    assert (link.w.grad, x.grad) == (16, 6)


def test_with_plans_turned_off_the_function_runs_at_each_call():
    factors = [2.0]
    inner = catena.static_graph(lambda x: x * factors[-1])
    step = catena.static_graph(lambda x, offset: inner(x) + offset)
    assert step(np.array(1.0), np.float64(1)).item() == 3
    factors.append(5.0)
    with catena.using_config("use_static_graph", False):
        assert step(np.array(1.0), np.float64(1)).array == 6
    assert step(np.array(1.0), np.float64(1)).item() == 3
    assert (step.statistics()["calls"], inner.statistics()["calls"]) == (2, 0)


def test_turning_plans_off_changes_no_gradient_of_a_recurrent_step():
    def gradient(link, switches):
        @catena.static_graph
        def step(x):
            link.cleargrads()
            loss = F.sum(link(x))
            loss.backward()
            return loss

        for (x, _), planned in zip(batches(4), switches, strict=True):
            with catena.using_config("use_static_graph", planned):
                assert step(x).creator is None and link.h.creator is None
        return link.lateral.W.grad

    lstm = L.LSTM(4, 3)
    expected = gradient(copy.deepcopy(lstm), [True] * 4)
    np.testing.assert_allclose(gradient(lstm, [False, True, False, False]), expected, atol=1e-5)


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
    five = copy.copy(three)
    five.factor = 5
    assert five.step(x).item() == 5
    alive = weakref.ref(two)
    del two
    gc.collect()
    assert alive() is None
