import pickle

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
from catena.dataset import ConcatWithAsyncTransfer, concat_examples, tabular, to_device


def floats(*values):
    return numpy.array(values, numpy.float32)


@pytest.mark.parametrize("convert", [concat_examples, ConcatWithAsyncTransfer()])
def test_fields_are_stacked_with_their_dtypes(convert):
    x, t = convert([(floats(1, 2), numpy.int32(7)), (floats(3, 4), numpy.int32(8))], -1)
    assert (x.tolist(), x.dtype, t.tolist(), t.dtype) == ([[1, 2], [3, 4]], "f", [7, 8], "i")
    assert convert([{"a": 1.5}, {"a": 2}])["a"].tolist() == [1.5, 2]


def test_the_batch_is_a_contiguous_copy():
    image = numpy.arange(6).reshape(2, 3).T
    batch = concat_examples([image])
    assert batch.tolist() == [[[0, 3], [1, 4], [2, 5]]]
    assert batch.flags.c_contiguous and not numpy.shares_memory(batch, image)


def test_padding():
    x, t = concat_examples([(floats(1), [1, 2]), (floats(2, 3), [4])], padding=(0, -1))
    assert (x.tolist(), x.dtype, t.tolist()) == ([[1, 0], [2, 3]], "f", [[1, 2], [4, -1]])
    padded = concat_examples([{"a": numpy.ones((1, 2))}, {"a": numpy.ones((2, 1))}], None, {"a": 9})
    assert padded["a"].tolist() == [[[1, 1], [9, 9]], [[1, 9], [1, 9]]]


@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
@pytest.mark.parametrize(
    ("batch", "padding", "words"),
    [
        ([], None, "batch is empty"),
        ([floats(1, 2), floats(1)], None, r"example 1 has shape \(1,\), but example 0 has \(2,\)"),
        ([(1, 2), (1, 2, 3)], None, "number of fields"),
        ([floats(1), floats([1])], 0, "cannot add axes"),
    ],
)
def test_examples_that_do_not_fit_together(batch, padding, words):
    with pytest.raises(ValueError, match=words):
        concat_examples(batch, padding=padding)


def test_a_converter_gets_a_device_and_pickles():
    convert = catena.dataset.converter()(lambda batch, device: device)
    cpu = catena.get_device("@numpy")
    assert [convert([], -1), convert([], device="@numpy"), convert([], None)] == [cpu, cpu, None]
    assert isinstance(concat_examples, catena.dataset.Converter)
    assert pickle.loads(pickle.dumps(concat_examples)) is concat_examples
    x = floats(1)
    assert to_device(None, x) is x and to_device(-1, x) is x


def test_a_table_and_its_views():
    table = tabular.from_data({"x": numpy.arange(4), ("y", "z"): lambda i: (i * i, -i)})
    assert (table.keys, table.mode, table[3]) == (("x", "y", "z"), dict, dict(x=3, y=9, z=-3))
    assert table.slice[[False, True, True, False], ("z", 1)].astuple()[:] == [(-1, 1), (-2, 4)]
    sums = table.transform("sum", lambda x, y, z: y + z)
    assert (sums.mode, sums.convert(sums.fetch()).tolist()) == (None, [0, 0, 2, 6])
    doubled = table.slice[::-1, "x"].transform_batch("twice", lambda x: 2 * x)
    assert list(sums.join(doubled)) == [(0, 6), (0, 4), (2, 2), (6, 0)]
    assert sums.with_converter(sum).convert(sums.fetch()) == 8
    with pytest.raises(KeyError, match="no column 'w'"):
        table.slice[:, "w"]
    with pytest.raises(ValueError, match="one length"):
        tabular.from_data(([1], [1, 2]))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=4), st.slices(12), st.slices(12))
def test_slices_of_concatenated_tables_are_those_of_a_list(sizes, outer, inner):
    pieces = [[(part, row) for row in range(size)] for part, size in enumerate(sizes)]
    first, *others = (tabular.from_data(("a", piece)) for piece in pieces)
    table, rows = first.concat(*others), sum(pieces, [])
    assert table.slice[outer].slice[inner].fetch() == rows[outer][inner]
    assert table.slice[list(range(len(rows))[outer])].fetch() == rows[outer]
