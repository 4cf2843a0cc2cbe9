import copy
import gc
import importlib
import io
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
import catena.functions as F
from catena import _core, optimizer_hooks, optimizers, serializers
from catena.errors import RecordingError
from catena.optimizer import Hyperparameter

NAMES = """AdaBound AdaDelta AdaGrad Adam AdamW AMSBound AMSGrad CorrectedMomentumSGD MomentumSGD
    MSVAG NesterovAG RMSprop RMSpropGraves SGD SMORMS3""".split()
each_optimizer = pytest.mark.parametrize("name", NAMES)
HOOKS = {
    "decay": lambda: optimizer_hooks.WeightDecay(0.5),
    "lasso": lambda: optimizer_hooks.Lasso(0.5),
    "clip": lambda: optimizer_hooks.GradientClipping(1.0),
    "hard": lambda: optimizer_hooks.GradientHardClipping(-1, 1),
    "lars": lambda: optimizer_hooks.GradientLARS(weight_decay=0.5),
    "noise": lambda: optimizer_hooks.GradientNoise(0.5),
}
each_hook = pytest.mark.parametrize("hook", HOOKS)


class Bowl(catena.Link):
    def __init__(self, dtype=np.float32):
        super().__init__()
        with self.init_scope():
            self.a = catena.Parameter(np.array([3, -4], dtype))
            self.b = catena.Parameter(np.array(1, dtype))

    def forward(self):
        return F.sum(self.a * self.a) / 2 + self.b * self.b / 2


def make(name="SGD", dtype=np.float32, **options):
    return getattr(optimizers, name)(**options).setup(Bowl(dtype))


def train(optimizer, steps=1):
    for _ in range(steps):
        optimizer.update(optimizer.target)
    return values(optimizer)


def values(optimizer):
    return [*optimizer.target.a.array.tolist(), optimizer.target.b.item()]


def saved(obj):
    stream = io.BytesIO()
    serializers.save_npz(stream, obj)
    stream.seek(0)
    return stream


def contents(obj):
    return {key: array.tolist() for key, array in serializers.npz.serialize(obj).items()}


def static_step(optimizer):
    return catena.static_graph(lambda: optimizer.update(optimizer.target))


class SignRule(catena.UpdateRule):
    def init_state(self, param):
        self.state["total"] = np.zeros_like(param.array)

    def update_core_cpu(self, param):
        self.state["total"] += np.sign(param.grad)
        param.array -= self.hyperparam.lr * self.state["total"]


class Sign(catena.GradientMethod):
    lr = catena.optimizer.HyperparameterProxy("lr")

    def create_update_rule(self):
        self.lr = 0.25
        return SignRule(self.hyperparam)


# Rules.


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("SGD", {"lr": 0.5}, [0.75, -1, 0.25]),
        ("MomentumSGD", {"lr": 0.5, "momentum": 0.5}, [0, 0, 0]),
        ("Adam", {"alpha": 0.5, "beta1": 0, "beta2": 0}, [2, -3, 0]),
        ("RMSprop", {"lr": 0.25, "alpha": 0, "eps_inside_sqrt": True}, [2.5, -3.5, 0.5]),
    ],
)
def test_two_steps(name, options, expected):
    assert train(make(name, **options), 2) == pytest.approx(expected, abs=1e-6)


@each_optimizer
def test_a_rule_by_itself_does_what_the_batch_does(name):
    together, alone = make(name), make(name)
    for _ in range(3):
        alone.target.cleargrads()
        alone.target().backward()
        for param in alone.target.params():
            param.update()
    assert train(together, 3) == values(alone) != [3, -4, 1]


@pytest.mark.parametrize("name", [name for name in NAMES if hasattr(optimizers, f"{name}Rule")])
def test_a_rule_without_a_parent_has_the_optimizers_defaults(name):
    rule = getattr(optimizers, f"{name}Rule")()
    assert rule.hyperparam.get_dict() == getattr(optimizers, name)().hyperparam.get_dict()


def test_all_parameters_go_in_one_call(monkeypatch):
    optimizer, sizes = make("Adam"), []
    optimizer.target.a.update_rule.add_hook(optimizer_hooks.WeightDecay(0.1))
    monkeypatch.setattr(_core, "update", lambda turns, grads: sizes.append(len(turns)))
    train(optimizer)
    assert sizes == [2]


def test_a_parameters_own_setting_and_switch():
    optimizer = make(lr=0.5)
    rule = optimizer.target.a.update_rule
    rule.hyperparam.lr = 1
    assert train(optimizer) == [0, 0, 0.5]
    del rule.hyperparam.lr
    optimizer.lr = np.float32(0.25)
    assert rule.hyperparam.lr == 0.25
    optimizer.target.b.update_rule.enabled = False
    assert train(optimizer)[2] == 0.5
    assert (optimizer.t, rule.t, optimizer.target.b.update_rule.t) == (2, 2, 1)


def test_a_copy_of_hyperparameters_is_separate():
    first = Hyperparameter()
    first.lr = 1
    second = copy.copy(first)
    second.lr = 2
    assert (repr(first), repr(second)) == ("Hyperparameter(lr=1)", "Hyperparameter(lr=2)")


def test_a_missing_gradient_counts_as_zeros():
    optimizer = make("MomentumSGD", lr=0.5, momentum=0.5)
    train(optimizer)
    optimizer.target.cleargrads()
    optimizer.update()
    assert values(optimizer) == [0.75, -1, 0.25]
    assert optimizer.target.a.grad.tolist() == [0, 0]


def test_a_subclass_may_leave_missing_gradients_missing():
    class Sparse(optimizers.MomentumSGD):
        def reallocate_cleared_grads(self):
            pass

    optimizer = Sparse(0.5).setup(Bowl())
    train(optimizer)
    optimizer.target.cleargrads()
    optimizer.update()
    assert values(optimizer) == [1.5, -2, 0.5]


def test_state_can_be_written_and_replaced():
    optimizer = make("MomentumSGD", lr=0, momentum=1)
    rule = optimizer.target.a.update_rule
    assert rule.state is None
    train(optimizer)
    rule.state["v"][...] = 1
    assert train(optimizer) == [4, -3, 1]
    rule.state["v"] = mine = np.array([2, 4], np.float32)
    optimizer.momentum = 0.5
    assert train(optimizer) == [5, -1, 1]
    assert mine.tolist() == [1, 2]
    rule.state["v"] = np.zeros(3, np.float32)
    with pytest.raises(ValueError, match="shape"):
        train(optimizer)


def test_overridden_methods_of_built_in_rules_run():
    class Twice(optimizers.sgd.SGDRule):
        def update_core_cpu(self, param):
            super().update_core_cpu(param)
            super().update_core_cpu(param)

    optimizer = make(lr=0.25)
    optimizer.target.a.update_rule = Twice(optimizer.hyperparam)
    optimizer.target.b.update_rule.update_core = lambda param: param.array.fill(7)
    assert train(optimizer) == [1.5, -2, 7]


def test_adam_follows_an_overridden_rate():
    class Flat(optimizers.adam.AdamRule):
        alpha_t = 0.5

    optimizer = make("Adam", beta1=0.5, beta2=0.75)
    optimizer.target.b.update_rule = Flat(optimizer.hyperparam)
    assert train(optimizer)[2] == pytest.approx(0.5)


def test_adams_rate_and_bounds():
    optimizer = make("AdaBound")
    with pytest.raises(RuntimeError, match="first update"):
        _ = optimizer.lr
    optimizer.alpha = 0.5
    train(optimizer)
    assert optimizer.lr == pytest.approx(0.158113883)
    assert optimizer.target.a.update_rule.bounds == pytest.approx((0.04995005, 50050))


def test_a_users_rule():
    assert train(Sign().setup(Bowl()), 2) == [2.25, -3.25, 0.25]


def test_a_shared_parameter_is_hooked_and_updated_once():
    bowl, chain = Bowl(), catena.Chain()
    with chain.init_scope():
        chain.first = chain.second = bowl
    optimizer = optimizers.SGD(0.25).setup(chain)
    optimizer.add_hook(optimizer_hooks.WeightDecay(1))
    optimizer.update(bowl)
    assert bowl.a.array.tolist() == [1.5, -2]


def test_parameters_over_one_array_both_move_it():
    bowl = Bowl()
    chain = catena.ChainList(bowl, bowl.copy())
    optimizers.SGD(0.25).setup(chain).update(lambda: chain[0]() + chain[1]())
    assert bowl.a.array.tolist() == [1.5, -2]


def test_bad_uses_name_their_cause():
    with pytest.raises(RuntimeError, match="setup"):
        optimizers.SGD().update()
    with pytest.raises(TypeError, match="must be a link"):
        optimizers.SGD().setup([])
    with pytest.raises(ValueError, match="beta1"):
        train(make("Adam", beta1=1))
    with pytest.raises(ValueError, match="timing"):
        make().add_hook(print, timing="late")


def test_old_spellings():
    optimizer = make(lr=1)
    with pytest.warns(DeprecationWarning, match="optimizer_hooks.WeightDecay"):
        optimizer.add_hook(catena.optimizer.WeightDecay(0.5))
    optimizer.zero_grads()
    optimizer.update()
    assert values(optimizer) == [1.5, -2, 0.5]
    optimizer.zero_grads()
    optimizer.target.a.grad += [3, 4]
    assert optimizer.compute_grads_norm() == 5
    optimizer.clip_grads(2.5)
    optimizer.weight_decay(1)
    assert optimizer.target.a.grad.tolist() == [3, 0]
    assert importlib.import_module("catena.optimizers.rmsprop").RMSprop is optimizers.RMSprop


# Hooks.


@pytest.mark.parametrize(
    ("hook", "expected"),
    [
        ("decay", [4.5, -6]),
        ("lasso", [3.5, -4.5]),
        ("clip", [3 / 26**0.5, -4 / 26**0.5]),
        ("hard", [1, -1]),
        ("lars", [3, -4]),
    ],
)
def test_hooks(hook, expected):
    optimizer = make()
    optimizer.add_hook(HOOKS[hook]())
    train(optimizer)
    assert optimizer.target.a.grad.tolist() == pytest.approx(expected)


def test_hooks_run_in_order_around_the_count():
    optimizer, seen = make(), []
    rule = optimizer.target.a.update_rule
    optimizer.add_hook(lambda opt: seen.append(("post", opt.t)), "z", "post")
    optimizer.add_hook(lambda opt: seen.append(("pre", opt.t)), "y")
    rule.add_hook(lambda rule, param: seen.append(("rule", rule.t)), "x")
    train(optimizer)
    assert seen == [("pre", 0), ("rule", 1), ("post", 1)]


def test_a_hook_acts_once_on_a_shared_gradient_buffer():
    link = catena.ChainList(Bowl(), Bowl())
    link.cleargrads()
    link[0].a.grad = link[1].a.grad = shared = np.ones(2, np.float32)
    optimizer = optimizers.SGD().setup(link)
    optimizer.add_hook(optimizer_hooks.Lasso(1))
    optimizer.update()
    assert (link[1].a.grad.tolist(), shared.tolist()) == ([2, 0], [1, 1])


def test_clipping_a_gradient_whose_square_overflows():
    optimizer = make(lr=1)
    optimizer.add_hook(optimizer_hooks.GradientClipping(5))
    optimizer.target.a.grad = np.array([3e25, -4e25], np.float32)
    optimizer.update()
    assert values(optimizer) == pytest.approx([0, 0, 1], abs=1e-6)


def test_noise_has_the_decaying_variance():
    link = catena.Link(p=(20000,))
    optimizer = optimizers.SGD().setup(link)
    optimizer.add_hook(optimizer_hooks.GradientNoise(4))
    np.random.seed(0)
    link.p.update_rule.t = 99
    link.cleargrads()
    optimizer.update()
    assert link.p.grad.var() == pytest.approx(4 / 100**0.55, rel=0.03)


# Half precision and loss scaling.


@each_hook
@settings(derandomize=True, deadline=None, database=None, max_examples=5)
@given(st.integers(1, 15))
def test_a_loss_scale_changes_no_result(hook, exponent):
    results = []
    for scale in (None, 2.0**exponent):
        optimizer = make("MomentumSGD")
        optimizer.add_hook(HOOKS[hook]())
        if scale:
            optimizer.set_loss_scale(scale)
        np.random.seed(0)
        results.append(train(optimizer, 2))
    assert results[0] == results[1]


def test_the_search_for_a_scale_skips_overflows():
    optimizer = make(lr=0.5)
    optimizer.loss_scaling(interval=2)
    train(optimizer, 3)
    assert optimizer._loss_scale == 8
    with pytest.warns(UserWarning, match="/a is not finite"):
        optimizer.update(lambda: optimizer.target() * np.inf)
    assert (values(optimizer), optimizer._loss_scale) == ([0.375, -0.5, 0.125], 4)
    resumed = make()
    resumed.loss_scaling(interval=2)
    serializers.load_npz(saved(optimizer), resumed)
    train(resumed, 2)
    assert resumed._loss_scale == pytest.approx(8)


@pytest.mark.parametrize(("flag", "expected"), [(False, 1), (True, 1 - 2**-9)])
def test_small_steps_add_up_in_float32(flag, expected):
    optimizer = make(dtype=np.float16, lr=2**-13)
    optimizer.use_fp32_update(flag)
    for _ in range(16):
        optimizer.update(lambda: optimizer.target.b * 1)
    assert optimizer.target.b.item() == expected
    optimizer.target.b.array[...] = 5
    assert train(optimizer)[2] == 5


def test_a_scaled_gradient_under_float16s_range_reaches_the_float32_copy():
    optimizer = make(dtype=np.float16, lr=2.0**29)
    optimizer.use_fp32_update()
    optimizer.set_loss_scale(2.0**15)
    optimizer.update(lambda: optimizer.target.b * 2**-15 * 2**-15)
    assert optimizer.target.b.item() == 0.5


# Files and copies.


@each_optimizer
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_resumed_run_matches_bit_for_bit(name, dtype):
    first, second = make(name, dtype), make(name, dtype)
    first.use_fp32_update()
    second.use_fp32_update()
    train(first, 3)
    serializers.load_npz(saved(first), second)
    serializers.load_npz(saved(first.target), second.target)
    runs = [first, second, copy.deepcopy(first), pickle.loads(pickle.dumps(first))]
    results = [(train(run, 3), contents(run)) for run in runs]
    assert results[1:] == results[:1] * 3


def test_keys_are_chainers():
    optimizer = make("AMSGrad")
    assert list(contents(optimizer)) == ["t", "epoch", "a/t", "b/t"]
    serializers.load_npz(saved(optimizer), make("AMSGrad"))
    train(optimizer)
    assert " ".join(contents(optimizer)) == "t epoch a/t a/m a/v a/vhat b/t b/m b/v b/vhat"


def test_a_users_rule_resumes():
    first, second = Sign().setup(Bowl()), Sign().setup(Bowl())
    train(first)
    serializers.load_npz(saved(first), second)
    assert train(second) == [2.5, -3.5, 0.5]


def test_a_parameter_that_was_never_used_resumes():
    def lazy():
        return optimizers.Adam().setup(catena.ChainList(Bowl(), catena.links.Linear(2)))

    first, second = lazy(), lazy()
    first.update(first.target[0])
    serializers.load_npz(saved(first), second)
    assert contents(second) == contents(first)


@pytest.mark.parametrize("steps", [0, 1])
@pytest.mark.parametrize("damage", ["missing", "misfit"])
def test_a_refused_load_changes_nothing(steps, damage):
    source, optimizer = make("Adam"), make("Adam")
    train(source, 5)
    train(optimizer, steps)
    arrays, before = serializers.npz.serialize(source), contents(optimizer)
    arrays["b/v"] = np.zeros(3, np.float32)
    if damage == "missing":
        del arrays["b/v"]
    with pytest.raises((KeyError, ValueError), match="b/v"):
        serializers.load_npz(saved(arrays), optimizer)
    assert contents(optimizer) == before
    assert train(optimizer) == train(make("Adam"), steps + 1)


# Inside static_graph.


def compare_with_eager(build, change=lambda optimizer, index: None, steps=6, rel=1e-5):
    results = []
    for is_static in (False, True):
        np.random.seed(0)
        optimizer = build()
        step = static_step(optimizer)
        for index in range(steps):
            change(optimizer, index)
            step() if is_static else train(optimizer)
        results.append([*values(optimizer), optimizer.t, optimizer.target.a.update_rule.t])
    assert results[1] == pytest.approx(results[0], rel=rel)
    return step.statistics()


@each_optimizer
def test_a_plan_follows_counts_and_settings(name):
    key = {"AdaDelta": "rho"}.get(
        name, "lr" if "lr" in make(name).hyperparam.get_dict() else "alpha"
    )

    def shrink(optimizer, index):
        setattr(optimizer, key, getattr(optimizer, key) * 0.9)

    assert compare_with_eager(lambda: make(name), shrink)["plans"] == 1


@pytest.mark.parametrize(
    ("hook", "on_rule"), [(hook, hook == "noise") for hook in HOOKS] + [("decay", True)]
)
def test_hooks_in_a_plan(hook, on_rule):
    def build():
        optimizer = make("MomentumSGD")
        (optimizer.target.a.update_rule if on_rule else optimizer).add_hook(HOOKS[hook]())
        return optimizer

    assert compare_with_eager(build)["plans"] == 1


def test_an_optimizers_noise_decays_in_a_plan():
    link = catena.Link(p=(20000,))
    optimizer = optimizers.SGD().setup(link)
    optimizer.add_hook(optimizer_hooks.GradientNoise(4))
    step = catena.static_graph(lambda: optimizer.update(lambda: F.sum(link.p * 0)))
    np.random.seed(0)
    for t in range(3):
        step()
        assert link.p.grad.var() == pytest.approx(4 / (1 + t) ** 0.55, rel=0.03)


def test_float32_copies_and_a_fixed_scale_in_a_plan():
    def build():
        optimizer = make("Adam", np.float16)
        optimizer.use_fp32_update()
        optimizer.set_loss_scale(8)
        optimizer.add_hook(HOOKS["decay"]())
        return optimizer

    assert compare_with_eager(build)["plans"] == 1


def load_other_state(optimizer):
    other = make("Adam")
    train(other, 9)
    serializers.load_npz(saved(other), optimizer)


@pytest.mark.parametrize(
    "change",
    [
        lambda opt: opt.add_hook(HOOKS["decay"]()),
        lambda opt: opt.remove_hook("GradientHardClipping"),
        lambda opt: setattr(opt.clip, "lower_bound", -2),
        lambda opt: setattr(opt, "weight_decay_rate", 0.1),
        lambda opt: setattr(opt.target.a.update_rule, "enabled", False),
        lambda opt: setattr(opt.target.a.update_rule.hyperparam, "alpha", 0.5),
        lambda opt: opt.target.a.update_rule.add_hook(HOOKS["decay"]()),
        lambda opt: opt.target.a.update_rule.state.update(m=np.full(2, 9, np.float32)),
        lambda opt: opt.target.a.update_rule.state["m"].fill(9),
        lambda opt: opt.setup(opt.target),
        load_other_state,
    ],
)
def test_a_plan_notices_changes(change):
    def build():
        optimizer = make("Adam", alpha=0.1)
        optimizer.clip = HOOKS["hard"]()
        optimizer.add_hook(optimizer.clip)
        return optimizer

    compare_with_eager(build, lambda optimizer, index: index == 3 and change(optimizer))


def test_a_step_that_reads_a_setting_follows_it():
    optimizer = make(lr=2.0)
    step = catena.static_graph(lambda x: x * optimizer.lr)
    assert step(np.float32(1)).item() == 2
    optimizer.lr = 3.0
    assert step(np.float32(1)).item() == 3


def test_a_single_parameter_updates_in_a_plan():
    bowl = make(lr=0.5).target

    @catena.static_graph
    def step():
        bowl.b.cleargrad()
        (bowl.b * bowl.b / 2).backward()
        bowl.b.update()

    step()
    step()
    bowl.disable_update()
    step()
    assert (bowl.b.item(), bowl.b.update_rule.t) == (0.25, 2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda opt: opt.loss_scaling(),
        lambda opt: opt.add_hook(lambda opt: opt.t, "reads"),
        lambda opt: opt.add_hook(lambda opt: setattr(opt, "lr", 1), "writes", "post"),
        lambda opt: opt.add_hook(optimizer_hooks.GradientNoise(1, lambda xp, *_: xp.ones(()))),
        lambda opt: setattr(opt.target.b, "update_rule", SignRule(opt.hyperparam)),
    ],
)
def test_what_cannot_be_replayed_is_refused(spoil):
    optimizer = make()
    spoil(optimizer)
    with pytest.raises(RecordingError):
        static_step(optimizer)()
    assert (values(optimizer), optimizer.t, optimizer.target.a.update_rule.t) == ([3, -4, 1], 0, 0)


def test_a_plan_keeps_no_optimizer_alive():
    optimizer = make("Adam")
    optimizer.add_hook(HOOKS["noise"]())
    optimizer.target.step = static_step(optimizer)
    optimizer.target.step()
    ref = weakref.ref(optimizer)
    del optimizer
    gc.collect()
    assert ref() is None
