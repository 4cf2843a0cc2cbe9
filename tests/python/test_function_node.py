import gc
import weakref

import numpy as np
import pytest

import catena
import catena.functions as F
from catena import Function, FunctionNode, Variable
from catena.utils import type_check


class Cube(FunctionNode):
    def check_type_forward(self, in_types):
        type_check.expect(in_types.size() == 1, in_types[0].dtype.kind == "f")

    def forward_cpu(self, inputs):
        self.retain_inputs((0,))
        return (inputs[0] ** 3,)

    def backward(self, indexes, grads):
        (x,) = self.get_retained_inputs()
        return (3 * x * x * grads[0],)


class ExpAndSign(FunctionNode):
    def forward(self, inputs):
        self.retain_outputs((1,))
        return np.sign(inputs[0]).astype(np.int32), np.exp(inputs[0])

    def backward(self, indexes, grads):
        assert grads[0] is None
        return (self.get_retained_outputs()[0] * grads[1],)


class OldProduct(Function):
    def forward_cpu(self, inputs):
        return (inputs[0] * inputs[1],)

    def backward_cpu(self, inputs, grads):
        return grads[0] * inputs[1], grads[0] * inputs[0]


class Calls(FunctionNode):
    """The identity, whose gradient is what a function makes of the given one."""

    def __init__(self, rule):
        self.rule = rule

    def forward(self, inputs):
        return (inputs[0].copy(),)

    def backward(self, indexes, grads):
        return self.rule(grads[0])


def derivatives(y, x, count):
    found = []
    for _ in range(count):
        (y,) = catena.grad([y], [x], enable_double_backprop=True)
        found.append(y.item())
    return found


def test_retained_values_serve_every_order():
    x = Variable(np.array(2.0))
    assert derivatives(Cube().apply((x,))[0], x, 3) == [12, 12, 6]
    assert derivatives(ExpAndSign().apply((x,))[1], x, 3) == [np.exp(2.0)] * 3


def test_type_checks():
    with pytest.raises(type_check.InvalidType, match="Cube"):
        Cube().apply((np.ones(2, np.int32),))
    with catena.using_config("type_check", False):
        assert Cube().apply((np.array([2]),))[0].item() == 8


def test_the_node_knows_its_place():
    x = Variable(np.ones((2, 3)))
    cube = Cube()
    (y,) = cube.apply((x * 2,))
    assert y.creator is cube and cube.outputs[0]() is y.node and y.rank == 2
    assert (cube.inputs[0].shape, cube.inputs[0].data[0, 0]) == ((2, 3), 2)
    cube.unchain()
    assert y.creator is None


def test_an_old_function_has_the_first_order_and_can_be_called_again():
    a, b, product = Variable(np.array(2.0)), Variable(np.array(5.0)), OldProduct()
    y = product(product(a, b), a)
    assert y.creator is product
    (grad,) = catena.grad([y], [a], enable_double_backprop=True)
    assert grad.item() == 20
    with pytest.raises(RuntimeError, match="twice.*OldProduct"):
        grad.backward()


@pytest.mark.parametrize(
    ("rule", "error", "text"),
    [
        (lambda g: (Variable(np.ones(5)),), ValueError, r"Calls.*\(5,\).*\(\)"),
        (lambda g: (g, g), ValueError, "number of gradients"),
        (lambda g: ("a",), TypeError, "str"),
        (lambda g: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_wrong_backward_raises_and_changes_nothing(rule, error, text):
    x = Variable(np.array(1.0))
    with pytest.raises(error, match=text):
        (Calls(rule).apply((x,))[0] + x).backward()
    assert x.grad is None and catena.config.enable_backprop
    assert (x * 2).creator is not None


def test_backward_runs_although_the_leaf_is_gone():
    seen = []
    (Calls(lambda g: (seen.append(g.item()),)).apply((Variable(np.array(1.0)),))[0] * 3).backward()
    assert seen == [3]


def test_an_output_that_would_stop_the_gradient_is_refused():
    class Spectrum(Function):
        def forward(self, inputs):
            return (np.fft.fft(inputs[0]),)

    with pytest.raises(TypeError, match="Spectrum.*complex128"):
        Spectrum()(Variable(np.ones(2)))
    assert Spectrum()(np.ones(2)).array.tolist() == [2, 0]


def test_backward_may_cut_the_graph_that_it_is_in():
    def rule(g):
        h.unchain_backward()
        return (g,)

    x = Variable(np.array(2.0))
    h = x * x * 3
    Calls(rule).apply((h,))[0].backward()
    assert x.grad == 12 and h.creator is None


def test_a_widened_gradient_is_cast_back():
    x = Variable(np.array(1, np.float32))
    Calls(lambda g: (Variable(np.array(0.5)),)).apply((x,))[0].backward()
    assert x.grad.dtype == np.float32 and x.grad == 0.5


def test_backward_sees_the_mode_of_the_pass_and_may_run_another():
    def rule(g):
        seen.append(catena.config.enable_backprop)
        with catena.force_backprop_mode():
            z = Variable(np.array(3.0))
            return (g * catena.grad([z * z], [z])[0],)

    seen, x = [], Variable(np.array(1.0))
    y = Calls(rule).apply((x * x,))[0]
    y.backward()
    assert x.grad == 12 and x.grad_var.creator is None
    y.backward(enable_double_backprop=True)
    assert seen == [False, True]


def test_a_function_goes_with_its_graph_without_the_collector():
    gc.disable()
    try:
        cube = Cube()
        y = F.tanh(cube.apply((Variable(np.ones(2)),))[0])
        alive = weakref.ref(cube)
        del cube
        assert alive() is not None
        del y
        assert alive() is None
    finally:
        gc.enable()


def test_the_collector_breaks_a_cycle_through_the_graph_only_once_it_is_garbage():
    x, cube = Variable(np.array(2.0)), Cube()
    h = cube.apply((x,))[0]
    cube.result = h * h + h
    outside = h * 1
    alive = weakref.ref(cube)
    del cube, h
    gc.collect()
    outside.backward()
    assert x.grad == 12 and alive().result.item() == 72
    del outside
    gc.collect()
    assert alive() is None


def test_the_collector_breaks_a_cycle_through_forget():
    class Model:
        def block(self, x):
            return x * x

    model, x = Model(), Variable(np.array(3.0))
    model.h = F.forget(model.block, x)
    loss, alive = model.h * 1, weakref.ref(model)
    del model
    gc.collect()
    loss.backward()
    del loss
    gc.collect()
    assert x.grad == 6 and alive() is None


def test_hooks_see_library_functions_and_python_ones():
    class Log(catena.FunctionHook):
        def forward_preprocess(self, function, in_data):
            seen.append(("forward", function.label, in_data[0].item()))

        def backward_postprocess(self, function, in_data, out_grad):
            seen.append(("backward", function.label, out_grad[0].item()))

    seen, x = [], Variable(np.array(2.0))
    with Log():
        F.square(OldProduct()(x, np.array(3.0))).backward()
    F.square(np.array(1.0))
    assert seen == [
        ("forward", "OldProduct", 2),
        ("forward", "square", 6),
        ("backward", "square", 1),
        ("backward", "OldProduct", 12),
    ]


def test_debug_mode_names_the_function_that_made_a_nan():
    with catena.using_config("debug", True):
        with pytest.raises(RuntimeError, match="log.*NaN"):
            F.log(np.array([-1.0]))
        with pytest.raises(RuntimeError, match="NaN.*Cube"):
            Cube().apply((np.array([np.nan]),))
