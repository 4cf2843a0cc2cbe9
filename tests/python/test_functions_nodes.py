"""Built-in functions as FunctionNode classes."""

import numpy as np
import pytest

import catena
import catena.functions as F


def derivatives(function, values):
    x = catena.Variable(np.array(values))
    found = [function(x)]
    for _ in range(2):
        found += catena.grad([F.sum(found[-1] * x)], [x], enable_double_backprop=True)
    return F.stack(found).array


@pytest.mark.parametrize("name", "Cos Exp Identity Log ReLU Sigmoid Sin Tan Tanh".split())
def test_a_node_agrees_with_its_function(name):
    values = [0.5, 1.25] if name == "Log" else [-0.5, 0.0, 1.25]
    np.testing.assert_allclose(
        derivatives(lambda x: getattr(F, name)().apply((x,))[0], values),
        derivatives(getattr(F, name.lower()), values),
        rtol=1e-12,
    )


def test_a_subclass_may_change_the_gradient():
    class Guided(F.activation.relu.ReLU):
        def backward(self, indexes, grad_outputs):
            return (F.relu(*super().backward(indexes, grad_outputs)),)

    x = catena.Variable(np.array([-1.0, 2.0, 3.0]))
    (y,) = Guided().apply((x,))
    F.sum(y * np.array([5.0, -6.0, 7.0])).backward()
    assert x.grad.tolist() == [0, 0, 7]
    assert isinstance(y.creator, F.ReLU)
    assert not isinstance(F.relu(x).creator, Guided)


def test_a_plain_call_counts_as_an_instance():
    creator = F.relu(catena.Variable(np.ones(1))).creator
    assert isinstance(creator, F.ReLU)
    assert not isinstance(creator, F.Tanh)


def test_dropout_keeps_its_mask():
    np.random.seed(0)
    node, x = F.Dropout(0.5), catena.Variable(np.ones(64))
    first = node.apply((x,))[0]
    F.sum(first).backward()
    assert set(node.mask) == {0, 2}
    assert first.array.tolist() == x.grad.tolist() == node.apply((x,))[0].array.tolist()
    with pytest.raises(ValueError, match="ratio"):
        F.Dropout(1)
