"""Link, Chain, ChainList and Sequential."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
from catena import Chain, ChainList, Link, Parameter, Sequential, initializers


class Gain(Link):
    def __init__(self, initializer=2.0, shape=(2,)):
        super().__init__()
        with self.init_scope():
            self.g = Parameter(initializer, shape)
        self.add_persistent("count", np.zeros(1, "f"))

    def forward(self, x):
        return self.g * x


def tree():
    return Chain(b=ChainList(Gain(), Gain(shape=None)), a=Gain(initializers.Normal()))


def paths(link, **options):
    return [path for path, _ in link.namedparams(**options)]


def test_walks_are_sorted_by_name():
    model = tree()
    model.add_param("z", 1)
    assert paths(model) == ["/z", "/a/g", "/b/0/g", "/b/1/g"]
    assert paths(model, include_uninit=False) == ["/z", "/a/g", "/b/0/g"]
    assert [id(p) for p in model.params()] == [id(p) for _, p in model.namedparams()]
    assert [path for path, _ in model.namedlinks()] == ["/", "/a", "/b", "/b/0", "/b/1"]
    with pytest.warns(UserWarning, match="/b/1/g"):
        assert model.count_params() == 5


def test_only_the_scope_registers_and_del_forgets():
    model = Chain()
    model.outside, model.loose = Gain(), Parameter(1, 1)
    with model.init_scope():
        model.inside = Gain()
        with pytest.raises(AttributeError, match="exists"):
            model.inside = Gain()
    assert paths(model) == ["/inside/g"]
    del model.inside
    assert paths(model) == []


def test_the_keyword_form():
    link = Link(a=(2, 3), b=((2,), "d"), c=None)
    assert (link.a.shape, link.a.dtype) == ((2, 3), np.float32)
    assert (link.b.shape, link.b.dtype) == ((2,), np.float64)
    assert not link.c.is_initialized


def test_a_missing_init_is_named():
    with pytest.raises(RuntimeError, match="__init__"):
        Gain.__new__(Gain)(1)


def test_printing():
    expected = (
        "Chain(\n  (a): Gain(),\n  (b): ChainList(\n    (0): Gain(),\n    (1): Gain(),\n  ),\n)"
    )
    assert str(tree()) == expected


def test_a_sharing_copy_has_the_same_arrays_and_its_own_gradients():
    model = tree()
    twin = model.copy()
    model.cleargrads()
    twin.b[0].g.array[0] = 7
    catena.functions.sum(twin.b[0](np.ones(2, "f"))).backward()
    assert model.b[0].g.array.tolist() == [7, 2]
    assert twin.b[0].g.grad.tolist() == [1, 1]
    assert model.b[0].g.grad is None


@pytest.mark.parametrize(
    "duplicate",
    [lambda link: link.copy("copy"), copy.deepcopy, lambda link: pickle.loads(pickle.dumps(link))],
)
def test_a_duplicate_is_separate_and_keeps_ties(duplicate):
    gain = Gain()
    model = Chain(first=gain, rest=Sequential(abs, gain))
    twin = duplicate(model)
    twin.first.g.array[...] = 3
    assert twin.rest(np.array([-1, 2], "f")).array.tolist() == [3, 6]
    assert gain.g.array.tolist() == [2, 2]


def test_repeat_draws_new_values_from_a_generator_of_the_initializers_own():
    first, second = Gain(initializers.Normal(rng=np.random.RandomState(0))).repeat(2)
    assert not np.array_equal(first.g.array, second.g.array)


def test_repeat_keeps_a_parameter_that_was_given_as_an_array():
    (twin,) = Gain(np.array([1.0, 5.0]), None).repeat(1)
    assert (twin.g.array.tolist(), twin.g.dtype) == ([1, 5], np.float64)


def test_copyparams_and_addgrads():
    source, target = Chain(a=Gain(5)), Chain(a=Gain(shape=None))
    source.a.count += 4
    source.a.g.grad = np.array([1, 2], "f")
    target.copyparams(source)
    target.cleargrads()
    target.addgrads(source)
    target.addgrads(source)
    assert (target.a.g.array.tolist(), target.a.count.tolist()) == ([5, 5], [4])
    assert target.a.count is not source.a.count
    assert target.a.g.grad.tolist() == [2, 4]


@pytest.mark.filterwarnings("ignore:.*to_cpu is deprecated")
def test_each_override_of_to_cpu_runs_once():
    moved = []

    class Old(Chain):
        def to_cpu(self):
            super().to_cpu()
            moved.append(self.name)

    class Delegating(Link):
        def to_cpu(self):
            moved.append(self.name)
            return self.to_device(-1)

    model = Chain(outer=Old(inner=Old(leaf=Delegating())))
    assert model.to_device("@numpy") is model
    assert moved == ["leaf", "inner", "outer"]
    model.outer.to_cpu()
    assert moved == ["leaf", "inner", "outer"] * 2


def test_a_refused_child_changes_nothing():
    links = ChainList(Gain())
    with pytest.raises(TypeError, match="must be a Link"):
        links[:] = [Gain(), 1]
    assert paths(links) == ["/0/g"]


def test_sequential_spreads_tuples():
    assert Sequential(divmod, lambda a, b: [a, b], sum)(7, 2) == 4


def test_a_lambda_can_be_copied_but_not_pickled():
    model = Sequential(Gain(), lambda x: x + 1)
    assert copy.deepcopy(model)(np.ones(2, "f")).array.tolist() == [3, 3]
    with pytest.raises(ValueError, match="lambda"):
        pickle.dumps(model)


def test_a_repeated_method_stays_with_its_object():
    owner = Gain()
    blocks = Sequential(owner.forward).repeat(2)
    owner.g.array[...] = 3
    assert blocks(np.ones(2, "f")).array.tolist() == [9, 9]


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["insert", "set", "del"]), st.integers(), st.booleans())))
def test_the_children_of_a_sequential_follow_its_layers(edits):
    model, plain = Sequential(), []
    for edit, position, is_link in edits:
        layer = Link() if is_link else abs
        for layers in (model, plain):
            if edit == "insert" or not layers:
                layers.insert(position % (len(layers) + 1), layer)
            elif edit == "set":
                layers[position % len(layers)] = layer
            else:
                del layers[position % len(layers)]
    links = [layer for layer in plain if layer is not abs]
    assert (list(model), list(model.children())) == (plain, links)
    assert [link.name for link in links] == [str(index) for index in range(len(links))]
