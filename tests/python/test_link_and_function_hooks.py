"""The hooks of links and functions. The expected numbers are those of Chainer 7.8.1."""

import io
import threading

import numpy as np
import pytest

import catena
from catena import function_hooks, link_hooks, serializers
from catena import functions as F
from catena import links as L

ONES = np.ones((1, 3), "f")


def assert_close(actual, expected):
    np.testing.assert_allclose(catena.as_array(actual), expected, rtol=1e-5, atol=1e-6)


def hooked(hook, in_size=3, **options):
    np.random.seed(0)
    return L.Linear(in_size, 2, **options).add_hook(hook)


class Spy(catena.LinkHook):
    def __init__(self):
        self.events = []

    def forward_preprocess(self, args):
        self.events.append(("before", args.link.name))

    def forward_postprocess(self, args):
        self.events.append(("after", args.link.name, args.out))


def test_a_block_sees_the_calls_of_its_own_thread():
    model = catena.Sequential(catena.Sequential(abs))
    with Spy() as spy:
        other = threading.Thread(target=model, args=(-5,))
        other.start()
        other.join()
        model(-1)
    model(-2)
    assert spy.events == [("before", None), ("before", "0"), ("after", "0", 1), ("after", None, 1)]


@pytest.mark.parametrize("in_size", [3, None])
def test_spectral_normalization(in_size):
    link = hooked(link_hooks.SpectralNormalization(use_gamma=True, factor=2), in_size)
    y = link(ONES)
    link.cleargrads()
    F.sum(y).backward()
    assert_close(y, [[5.2028284, 5.183337]])
    assert_close(link.gamma, 1.950657)
    assert_close(link.W.grad[0], [-2.1854553, 2.4986598, -1.2064443])
    with catena.using_config("train", False):
        assert_close(link(ONES), [[3.7299254, 3.7159526]])
    assert_close(link.W_u, [0.85164714, 0.52411425])
    link.delete_hook("SpectralNormalization")
    assert list(serializers.npz.serialize(link)) == ["W", "b"]


def test_spectral_normalization_of_a_deconvolution():
    np.random.seed(0)
    link = L.Deconvolution1D(2, 3, 2).add_hook(link_hooks.SpectralNormalization(2, use_gamma=True))
    assert_close(link(np.ones((1, 2, 1), "f"))[0, 0], [1.1105404, 0.10180108])
    assert_close(link.W_u, [0.5910184, 0.42640966, 0.68474114])


def test_a_weight_of_zeros_stays_zeros_and_keeps_its_vector():
    link = hooked(link_hooks.SpectralNormalization(), initialW=0)
    before = link.W_u.copy()
    assert link(ONES).array.tolist() == [[0, 0]]
    assert np.array_equal(link.W_u, before)


def test_a_recomputation_leaves_the_vector_and_the_gradient_alone():
    results = []
    for call in (lambda link, x: link(x), F.forget):
        link = hooked(link_hooks.SpectralNormalization())
        link.cleargrads()
        F.sum(call(link, catena.Variable(ONES))).backward()
        results.append([*link.W_u, *link.W.grad.flat])
    assert_close(*results)


@pytest.mark.parametrize("in_size", [3, None])
def test_a_static_graph_goes_on_improving_the_vector(in_size):
    planned = hooked(link_hooks.SpectralNormalization(), in_size)
    step = catena.static_graph(lambda x: planned(x))
    step(ONES)
    eager = planned.copy("copy")
    for _ in range(4):
        assert_close(step(ONES), eager(ONES).array)
        assert_close(planned.W_u, eager.W_u)


def test_a_static_graph_recomputes_with_the_same_vectors():
    def gradient(link, x):
        link.cleargrads()
        F.sum(F.forget(link, x)).backward()
        return link.W.grad_var

    eager, planned = (hooked(link_hooks.SpectralNormalization()) for _ in range(2))
    step = catena.static_graph(lambda x: gradient(planned, x))
    with pytest.raises(catena.errors.RecordingError, match="once beforehand"):
        step(ONES)
    eager(ONES), planned(ONES)
    for _ in range(3):
        assert_close(step(ONES), gradient(eager, catena.Variable(ONES)).array)


def test_a_link_without_a_shape_loads_its_vector_and_gain():
    trained, fresh = (
        hooked(link_hooks.SpectralNormalization(use_gamma=True), n) for n in (3, None)
    )
    trained(ONES)
    trained.gamma.array[...] = 5
    serializers.NpzDeserializer(serializers.npz.serialize(trained)).load(fresh)
    assert np.array_equal(fresh(ONES).array, trained(ONES).array)


def test_weight_standardization():
    link = hooked(link_hooks.WeightStandardization())
    assert_close(link(np.array([[1, 2, 4]], "f")), [[-1.5282336, -3.6454551]])


def test_the_parameter_is_back_after_two_hooks_and_after_an_error():
    link = hooked(link_hooks.WeightStandardization())
    weight = link.add_hook(link_hooks.SpectralNormalization()).W
    link(ONES)
    assert link.W is weight
    with pytest.raises(catena.errors.InvalidType):
        link(np.ones((1, 4), "f"))
    assert link.W is weight


def test_a_refused_hook_is_not_registered():
    link = L.Linear(3, 2)
    with pytest.raises(ValueError, match="no weight 'V'"):
        link.add_hook(link_hooks.WeightStandardization(weight_name="V"))
    assert not link.local_link_hooks


def test_timers_count_an_inner_call_once():
    model = catena.Sequential(L.Linear(3, 2))
    with link_hooks.TimerHook() as by_link, function_hooks.TimerHook() as by_function:
        F.sum(model(ONES)).backward()
    assert [name for name, _ in by_link.call_history] == ["Linear", "Sequential"]
    assert by_link.total_time() == by_link.call_history[1][1]
    assert [record["occurrence"] for record in by_function.summary().values()] == [2, 2]


def test_the_timers_report():
    timer, report = link_hooks.TimerHook(), io.StringIO()
    timer.call_history += [("Linear", 0.001), ("Net", 2.5), ("Linear", 0.00023)]
    timer.print_report("auto_foreach", report)
    assert report.getvalue().splitlines() == [
        "LinkName  ElapsedTime  Occurrence",
        "  Linear       1.23ms           2",
        "     Net      2.50sec           1",
    ]


def test_print_hook(capsys):
    x = catena.Variable(ONES)
    with function_hooks.PrintHook():
        F.sum(x).backward()
    lines = capsys.readouterr().out.splitlines()
    assert "- shape: (1, 3)" in lines
    assert lines.count("output gradient") == 1
