import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import catena
import catena.functions as F
from catena import Parameter, Variable
from catena.utils.type_check import InvalidType

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def floats(*values):
    return np.array(values, np.float32)


def test_shares_its_array():
    a = floats(1, 2)
    x = Variable(a)
    y = x * 2
    assert x.array is a and x.data is a and y.array is y.array
    y.array[0] = 7
    assert (y + 0).array.tolist() == [7, 4]
    assert np.shares_memory(x.reshape(2, 1).array, a)


def test_a_view_outlives_its_variable():
    view = (Variable(np.arange(100000.0)) + 1).array[::-2]
    _ = [Variable(np.zeros(100000)) + 5 for _ in range(4)]
    assert view[:2].tolist() == [100000, 99998]


@seeded
@given(st.data())
def test_any_view_and_index_agree_with_numpy(data):
    dtype = data.draw(st.sampled_from("?bBhilefd"))
    shape = data.draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    whole = np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)
    view = np.asarray(whole[data.draw(arrays.basic_indices(shape))]).T
    index = data.draw(arrays.basic_indices(view.shape, allow_newaxis=True, max_dims=8))
    y = Variable(view)[index]
    assert (y.dtype, y.shape) == (view.dtype, np.shape(view[index]))
    assert np.array_equal(y.array, view[index])
    assert np.array_equal(F.copy(y.array, -1).array, view[index])


def test_lists_masks_and_unsigned_indices():
    x = Variable(floats(0, 1, 2, 3))
    y = x[[3, -1, 0, 3]]
    y.grad = floats(1, 10, 100, 1000)
    y.backward()
    assert x.grad.tolist() == [100, 0, 0, 1011]
    assert x[x.array > 1].array.tolist() == [2, 3]
    assert x[np.array([1], np.uint32)].array.tolist() == [1]
    assert x[[]].shape == x[np.array([], bool)].shape == (0,)
    assert [v.item() for v in x] == [0, 1, 2, 3]
    for bad in (4, [4], 2**70, [0.5]):
        with pytest.raises(IndexError):
            x[bad]


def test_operators_cast_constants_and_refuse_mixed_variables():
    x = Variable(floats(1, 2))
    for y in (np.array([1.0, 2.0]) + x, x + np.array([1, 2]), np.float64(2) * x, 2 * x):
        assert isinstance(y, Variable) and y.dtype == np.float32 and y.array.tolist() == [2, 4]
    assert (2**x).array.tolist() == [2, 4]
    assert (floats(3, 4) @ x).item() == 11
    with pytest.raises(InvalidType, match="float32.*float64"):
        x + Variable(np.ones(2))
    with pytest.raises(InvalidType, match=r"\(2,\).*\(3,\)"):
        x + floats(1, 2, 3)
    for refused in (lambda: x + "a", lambda: x == x, lambda: bool(x), lambda: hash(x)):
        with pytest.raises(TypeError):
            refused()


def test_arrays_that_the_library_cannot_compute_with():
    with pytest.raises(TypeError, match="ndarray"):
        Variable(1.0)
    x = Variable(np.ones(2, np.complex64))
    assert (x.shape, x.dtype) == ((2,), np.complex64)
    with pytest.raises(InvalidType, match="exp.*complex64"):
        F.exp(x)
    with pytest.raises(InvalidType, match="9 axes"):
        F.exp(np.ones((1,) * 9))
    with pytest.raises(RuntimeError, match="no array"):
        F.exp(Variable())


def test_misaligned_and_swapped_arrays_are_read_rightly():
    records = np.zeros(2, [("tag", "u1"), ("value", "f4")])
    records["value"] = 1, 2
    assert (Variable(records["value"]) * 2).array.tolist() == [2, 4]
    swapped = Variable(np.array([1, 2], ">f4"))
    F.sum(F.square(swapped)).backward()
    assert swapped.grad.tolist() == [2, 4]


def test_read_only_memory_stays_read_only(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((2, 3), np.float32))
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    assert not Variable(mapped).T.array.flags.writeable
    assert not F.broadcast_to(floats(1), (3,)).array.flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        Variable(mapped).copydata(Variable(mapped * 2))
    ones = floats(1, 1, 1)
    with pytest.raises(ValueError, match="read-only"):
        F.batch_normalization(mapped, ones, ones, running_mean=mapped[0], running_var=mapped[1])


def test_gradients_add_up_and_only_leaves_keep_them():
    x = Variable(floats(3))
    h = x * x
    y = h * 2
    y.backward()
    y.backward()
    assert x.grad.tolist() == [24] and x.grad is x.grad
    assert h.grad is None and y.grad is None
    x.grad *= 0.5
    y.backward(retain_grad=True)
    assert (x.grad.tolist(), h.grad.tolist()) == ([24], [2])
    x.cleargrad()
    assert x.grad is None


def test_a_gradient_must_fit():
    x = Variable(floats(1, 2))
    x.grad = given_grad = floats(5, 6)
    assert x.grad is given_grad
    with pytest.raises(TypeError, match="dtype"):
        x.grad = np.ones(2)
    with pytest.raises(ValueError, match="shape"):
        x.grad = floats(1)
    with pytest.raises(InvalidType, match="gradient to start from"):
        (x * 2).backward()


def test_third_order():
    x = Variable(np.array(2.0))
    y = x**4
    for expected in (32, 48, 48):
        (y,) = catena.grad([y], [x], enable_double_backprop=True)
        assert y.item() == expected
    assert x.grad is None


def test_grad_options():
    x, unused = Variable(floats(3)), Variable(floats(0))
    h = x * x
    y = h * 2
    found = catena.grad([y], [x, unused], [floats(10)], [Variable(floats(1)), None], True, True)
    assert found[0].array.tolist() == x.grad.tolist() == [121] and found[1] is None
    assert h.grad.tolist() == [20]


def test_a_given_gradient_of_one_input_flows_on_to_another():
    x = Variable(floats(1))
    h = x * 2
    found = catena.grad([h * 3], [x, h], grad_inputs=[None, Variable(floats(10))])
    assert [grad.item() for grad in found] == [26, 13]


def test_backward_from_several_outputs():
    x = Variable(floats(1, 2))
    catena.backward([x * 2, x * x], [Variable(floats(1, 1)), Variable(floats(1, 10))])
    assert x.grad.tolist() == [4, 42]


def test_hessian_and_its_kin():
    point, v = np.array([1.0, 2.0]), np.array([1.0, 0.0])

    def f(x):
        return x[0] ** 2 * x[1]

    assert catena.hessian(f, point).array.tolist() == [[4, 2], [2, 0]]
    assert catena.hvp(f, point, v).array.tolist() == [4, 2]
    assert catena.jvp(f, point, v).item() == 4
    x = Variable(point)
    assert catena.jacobian(x * x, x).array.tolist() == [[2, 0], [0, 4]]


def test_a_result_of_no_backprop_mode_is_a_leaf():
    with catena.no_backprop_mode():
        h = Variable(floats(3)) * 2
    assert h.creator is None
    (h * h).backward()
    assert h.grad.tolist() == [12]


def test_the_graph_can_be_read_and_cut():
    x = Variable(floats(1), name="x")
    h = F.tanh(x)
    y = h + 1
    assert (y.creator.label, y.rank, y.creator.rank) == ("_ + 1", 2, 1)
    assert y.creator is y.creator and y.creator.inputs[0] is h.node
    assert h.creator.inputs[0].get_variable() is x
    h.unchain_backward()
    y.backward()
    assert x.grad is None and h.grad.tolist() == [1] and h.creator is None


def test_a_deep_graph_needs_no_stack():
    y = x = Variable(np.array(0.0))
    for _ in range(300000):
        y = y + 1
    y.backward()
    del y
    assert x.grad == 1


def test_rebinding_a_result_cannot_misfit_the_graph():
    x = Variable(floats(1, 2))
    y = F.exp(x)
    y.array = np.ones(1000, np.float32)
    with pytest.raises(RuntimeError, match="another shape"):
        F.sum(y).backward()


def test_an_array_can_be_taken_out_and_put_back():
    x = Variable(floats(1))
    h = x * 3
    for variable in (x, h):
        array, variable.array = variable.array, None
        assert variable.array is None
        variable.array = array
    (h * 2).backward()
    assert x.grad.tolist() == [6]


def test_a_result_is_never_its_argument_under_another_name():
    x = Variable(floats(1, 2))
    h = x * 3
    same = h.reshape(h.shape)
    same.unchain()
    h.array = floats(8, 9)
    assert (same * 1).array.tolist() == [3, 6] and h.creator is not None


def test_a_changed_value_warns_once_or_raises(monkeypatch):
    monkeypatch.setattr(catena._bridge, "_has_warned_of_change", False)
    w, x = Parameter(floats(2)), Variable(floats(1))
    y = w * x
    w.copydata(Variable(floats(7)))
    with catena.using_config("refuse_changed_values", True):
        with pytest.raises(RuntimeError, match="changed in place"):
            y.backward()
        assert x.grad is None
    with pytest.warns(RuntimeWarning, match="changed in place"):
        y.backward()
    y.backward()
    assert x.grad.tolist() == [14]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_have_values_and_attributes_but_no_graph(clone):
    p = Parameter(floats(1, 2), name="p")
    p.grad, p.note = floats(3, 4), "kept"
    q, y = clone((p, p * 2))
    assert (type(q), q.name, q.note, q.grad.tolist()) == (Parameter, "p", "kept", [3, 4])
    assert not np.shares_memory(p.array, q.array)
    assert y.array.tolist() == [2, 4] and y.creator is None


def test_a_lazy_parameter_and_its_shallow_copy_share_their_first_array():
    p = Parameter(3)
    q = copy.copy(p)
    assert p.array is None and not p.is_initialized
    q.initialize((2,))
    assert p.array.tolist() == [3, 3] and np.shares_memory(p.array, q.array)
    assert np.isnan(p.grad).all()


def test_text():
    x = Variable(floats(1, 2), name="x")
    assert (repr(x), str(x), repr(Variable())) == (
        "variable x([1., 2.])",
        "variable x([1. 2.])",
        "variable(None)",
    )


def test_dlpack_shares_memory_both_ways():
    y = Variable(floats(1, 2)) * 2
    assert np.shares_memory(np.from_dlpack(y), y.array)
    assert np.shares_memory(catena.from_dlpack(y.array).array, y.array)
