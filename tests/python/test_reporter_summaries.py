"""Reporting values, and their means."""

import io

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena


def test_a_reported_variable_shares_its_values_but_not_its_graph():
    y = catena.Variable(numpy.array([1, 2], "f")) * 2
    reporter, observer = catena.Reporter(), object()
    reporter.add_observer("main", observer)
    with reporter:
        catena.report({"y": y, "blank": catena.Variable()}, observer)
        with catena.using_config("keep_graph_on_report", True):
            catena.report({"kept": y})
    seen = reporter.observation
    assert seen["main/y"].creator is None and y.creator is not None
    assert numpy.shares_memory(seen["main/y"].array, y.array)
    assert seen["main/blank"].array is None
    assert seen["kept"] is y


def test_a_scope_ends_with_an_exception_too():
    reporter = catena.Reporter()
    with pytest.raises(KeyError, match="not registered"), reporter.scope({"a": 1}):
        catena.report({"x": 1}, object())
    assert reporter.observation == {}
    with pytest.raises(IndexError, match="no current reporter"):
        catena.get_current_reporter()


def test_a_float16_total_does_not_overflow():
    summary = catena.Summary()
    for _ in range(3):
        summary.add(numpy.array(60000, numpy.float16))
    assert summary.make_statistics() == (60000, 0)


def test_equal_values_have_no_deviation():
    summary = catena.Summary()
    for _ in range(3):
        summary.add(0.1)
    assert summary.make_statistics()[1] == 0


def test_a_dict_summary_takes_only_scalars():
    summary = catena.DictSummary()
    summary.add(
        {"a": catena.Variable(numpy.array(1, "f")), "b": numpy.ones(2), "c": "x", "d": None}
    )
    summary.add({"a": (4, 2)})
    assert summary.compute_mean() == {"a": 3}


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.lists(st.tuples(st.integers(-99, 99), st.sampled_from([0.25, 1, 3])), min_size=1))
def test_a_saved_summary_goes_on_as_the_unbroken_one(pairs):
    first, second, file = catena.DictSummary(), catena.DictSummary(), io.BytesIO()
    for pair in pairs[:-1]:
        first.add({"x": pair})
    catena.serializers.save_npz(file, first)
    catena.serializers.load_npz(io.BytesIO(file.getvalue()), second)
    second.add({"x": pairs[-1]})
    values, weights = zip(*pairs, strict=True)
    assert second.compute_mean() == {"x": numpy.average(values, weights=weights)}


def test_a_whole_count_is_saved_as_the_integer_that_chainer_loads():
    summary = catena.Summary()
    summary.add(0.5)
    arrays = catena.serializers.npz.serialize(summary)
    assert (arrays["_n"].dtype.kind, arrays["_x"].dtype.kind) == ("i", "f")
