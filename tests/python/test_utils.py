import abc
import os
import pickle
import threading

import numpy
import pytest
from hypothesis import given, settings, strategies

import catena
from catena import utils
from catena.utils import argument, type_check
from catena.utils.type_check import InvalidType, expect

MATRIX = numpy.zeros((2, 3), numpy.float32)
LABELS = numpy.zeros(4, numpy.int32)


def apply_checked(check, *inputs):
    class Checked(catena.FunctionNode):
        def check_type_forward(self, in_types):
            check(in_types)

        def forward(self, inputs):
            return inputs[:1]

    return Checked().apply(inputs)


def refusal(check):
    with pytest.raises(InvalidType) as caught:
        apply_checked(check, MATRIX, LABELS)
    return caught.value


def test_a_check_that_holds_runs_once_on_plain_values():
    seen = []

    def check(types):
        seen.append((types.size(), types[0].shape, type_check.prod(types[0].shape)))
        expect(types[0].dtype.kind == "f", type_check.eval(types[1].ndim) == 1)

    apply_checked(check, MATRIX, LABELS)
    assert seen == [(2, (2, 3), 6)]
    assert not type_check.in_light_mode()


@pytest.mark.parametrize(
    ("condition", "expected", "actual"),
    [
        (lambda t: t.size() == 1, "in_types.size == 1", "2 != 1"),
        (lambda t: t[0].dtype.kind == "i", "in_types[0].dtype.kind == i", "f != i"),
        (lambda t: t[0].size < 3, "in_types[0].size < 3", "6 >= 3"),
        (
            lambda t: type_check.prod(t[0].shape[1:]) * (t[1].ndim + 1) <= numpy.int64(3),
            "prod(in_types[0].shape[1:]) * (in_types[1].ndim + 1) <= 3",
            "6 > 3",
        ),
        (
            lambda t: t[0].shape == (t[1].shape[0], type_check.make_variable(3, "width")),
            "in_types[0].shape == (in_types[1].shape[0], width)",
            "(2, 3) != (4, 3)",
        ),
    ],
)
def test_a_refusal_names_the_function_and_the_condition(condition, expected, actual):
    error = refusal(lambda types: expect(condition(types)))
    assert (error.expect, error.actual) == (expected, actual)
    assert str(error) == (
        "\nInvalid operation is performed in: Checked (Forward)\n\n"
        f"Expect: {expected}\nActual: {actual}"
    )
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
    assert not type_check.in_light_mode()


def test_inputs_can_be_named_and_counted():
    def check(types):
        type_check._argname(types, ("x", "t"))
        expect(types[0].ndim == types[1].ndim)

    assert refusal(check).expect == "x.ndim == t.ndim"
    assert refusal(lambda types: type_check._argname(types, ("x",))).actual == "2 argument(s)"


def test_the_first_false_condition_wins_over_a_later_bad_index():
    error = refusal(lambda types: expect(types[1].ndim == 2, types[1].shape[1] == 3))
    assert error.expect == "in_types[1].ndim == 2"


def test_a_check_that_branches_on_an_expression_still_refuses():
    def check(types):
        if types[0].ndim == 2:
            expect(types[1].ndim == 2)

    assert "Checked (Forward)" in str(refusal(check))


def test_a_fault_of_the_check_itself_is_not_hidden():
    with pytest.raises(ZeroDivisionError):
        apply_checked(lambda types: 1 / 0, MATRIX)


def test_shapes_that_do_not_broadcast_are_listed():
    error = refusal(lambda t: type_check.expect_broadcast_shapes(t[0].shape, t[1].shape))
    assert str(error).endswith("in_types[0].shape = (2, 3)\nin_types[1].shape = (4,)")


def test_light_mode_belongs_to_one_thread():
    seen = []

    def check(types):
        other = threading.Thread(target=lambda: seen.append(type_check.in_light_mode()))
        other.start()
        other.join()
        seen.append(type_check.in_light_mode())

    apply_checked(check, MATRIX)
    assert seen == [False, True]


SIGNS = strategies.sampled_from(["+", "-", "*", "&", "|", "^"])
FORMULAS = strategies.recursive(
    strategies.sampled_from("ab"),
    lambda term: (
        strategies.builds("({} {} {})".format, term, SIGNS, term | strategies.just("3"))
        | strategies.builds("({}{})".format, strategies.sampled_from("-~+"), term)
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(FORMULAS)
def test_the_text_of_an_expression_is_python_for_its_value(formula):
    values = {"a": 5, "b": -7}
    expression = eval(formula, {name: type_check.Variable(x, name) for name, x in values.items()})
    assert expression.eval() == eval(str(expression), values) == eval(formula, values)


def test_force_array_and_force_type():
    assert utils.force_array(numpy.float32(2)).shape == ()
    assert utils.force_array(2, numpy.float16).dtype == numpy.float16
    assert utils.force_array(MATRIX, numpy.float32) is MATRIX
    assert type(utils.force_type(MATRIX.dtype, 3)) is numpy.float32
    assert utils.force_type(MATRIX.dtype, LABELS).dtype == numpy.float32


def test_sum_to():
    x = numpy.arange(6.0).reshape(2, 3)
    assert utils.sum_to(x, (3,)).tolist() == [3, 5, 7]
    assert utils.sum_to(x, (2, 1)).tolist() == [[3], [12]]
    with pytest.raises(ValueError, match="cannot be summed"):
        utils.sum_to(x, (3, 2))


def test_keywords_that_are_left_over_name_their_function():
    def layer(**kwargs):
        return argument.parse_kwargs(kwargs, ("size", 1), train="use config.train")

    assert (layer(), layer(size=2)) == ((1,), (2,))
    with pytest.raises(TypeError, match=r"layer\(\) got unexpected keyword argument\(s\) 'a', 'b'"):
        layer(b=1, a=2)
    with pytest.raises(ValueError, match="use config.train"):
        layer(train=True)


def test_a_value_cached_without_a_graph_does_not_cut_a_later_one():
    class Doubler:
        x = catena.Variable(MATRIX)

        @utils.cache.cached_property
        def y(self):
            return self.x * 2

    doubler = Doubler()
    with catena.no_backprop_mode():
        assert doubler.y.creator is None
    assert doubler.y is doubler.y
    assert doubler.y.creator is not None


def test_tempdir_is_removed_after_an_error(tmp_path):
    with pytest.raises(KeyError), utils.tempdir(dir=tmp_path) as folder:
        os.mkdir(os.path.join(folder, "inner"))
        raise KeyError
    assert list(tmp_path.iterdir()) == []


def test_warnings_obey_their_switches(monkeypatch):
    with pytest.warns(FutureWarning, match="f is experimental"):
        utils.experimental("f")
    with catena.using_config("warn_nondeterministic", True), pytest.warns(match="f is non-det"):
        utils.nondeterministic("f")
    monkeypatch.setattr(catena, "disable_experimental_feature_warning", True)
    utils.experimental("f")
    utils.nondeterministic("f")


def test_final_methods():
    class Base(utils.enable_final(meta_base=abc.ABCMeta)):
        @utils.final
        def closed(self): ...

        @utils.final(action=DeprecationWarning)
        def closing(self): ...

    with pytest.raises(TypeError, match="'closed' is final"):
        type(Base)("Derived", (Base,), {"closed": None})
    with pytest.warns(DeprecationWarning, match="closing"):
        type(Base)("Derived", (Base,), {"closing": None})


def test_oversample_gives_corners_centre_and_mirrors():
    crops = utils.imgproc.oversample([numpy.arange(12).reshape(1, 3, 4)], (1, 2))
    five = [[0, 1], [2, 3], [8, 9], [10, 11], [5, 6]]
    assert crops.reshape(10, 2).tolist() == five + [crop[::-1] for crop in five]
