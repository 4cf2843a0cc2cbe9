"""Backward passes from several outputs, and derivatives beyond the gradient."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from catena import _graph
from catena._core import ops
from catena.configuration import force_backprop_mode
from catena.function_node import FunctionNode
from catena.variable import Variable, as_variable

Gradients = Sequence[Variable | None]


def _require_list(name: str, values: object, like: Sequence[Any] | None = None) -> None:
    if not isinstance(values, list | tuple):
        raise TypeError(f"{name} is a {type(values).__name__}: pass a list or a tuple")
    if like is not None and len(values) != len(like):
        raise ValueError(f"{name} must have {len(like)} items, but has {len(values)}.")


def grad(
    outputs: Sequence[Variable],
    inputs: Sequence[Variable],
    grad_outputs: Gradients | None = None,
    grad_inputs: Gradients | None = None,
    set_grad: bool = False,
    retain_grad: bool = False,
    enable_double_backprop: bool = False,
    loss_scale: float | None = None,
) -> list[Any]:
    """The gradient of the outputs for each input, or None where they do not depend on it.

    The pass starts from `grad_outputs`, in which None stands for ones, and `grad_inputs` are added
    to its results. No `grad` changes, except the inputs' with `set_grad` and the intermediate
    results' with `retain_grad`.
    """
    _require_list("outputs", outputs)
    _require_list("inputs", inputs)
    seeds: Gradients = [None] * len(outputs) if grad_outputs is None else grad_outputs
    _require_list("grad_outputs", seeds, outputs)
    if grad_inputs is not None:
        _require_list("grad_inputs", grad_inputs, inputs)
    if loss_scale is not None:
        seeds = [
            ops.full_like(y, loss_scale, y.dtype) if seed is None else seed
            for y, seed in zip(outputs, seeds, strict=True)
        ]
        _graph.mark_loss_scale(outputs, loss_scale)

    between = []
    if retain_grad:
        between = [x for x in _graph.variables_before(outputs) if x.creator_node is not None]
    # One input may depend on another, so what they have already flows on too.
    started = [
        (x, old) for x, old in zip(inputs, grad_inputs or (), strict=False) if old is not None
    ]
    roots, seeds = [*outputs, *(x for x, _ in started)], [*seeds, *(old for _, old in started)]
    with force_backprop_mode():
        found = list(ops.grad(roots, [*inputs, *between], seeds, enable_double_backprop))
    for variable, gradient in zip(between, found[len(inputs) :], strict=True):
        variable.grad_var = gradient
    del found[len(inputs) :]

    if set_grad:
        for variable, gradient in zip(inputs, found, strict=True):
            variable.grad_var = gradient
    return found


class _Seeds(FunctionNode):
    """Makes one root of several, by handing each its gradient."""

    def __init__(self, seeds: Gradients) -> None:
        self._seeds = seeds

    def forward(self, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
        return (inputs[0].reshape(-1)[:0].sum(dtype="float32"),)

    def backward(self, target_input_indexes: Any, grad_outputs: Any) -> Gradients:
        return self._seeds


def _take_own_gradients(outputs: Sequence[Variable]) -> Gradients:
    seeds = []
    for y in outputs:
        seeds.append(y.grad_var)
        y.cleargrad()
    if any(seed is None for seed in seeds):
        warnings.warn("backward: an output has no gradient, or is given twice", RuntimeWarning, 3)
    return seeds


def backward(
    outputs: Sequence[Variable],
    grad_outputs: Gradients | None = None,
    *,
    enable_double_backprop: bool = False,
) -> None:
    """`Variable.backward` from several outputs, by default from their own gradients."""
    _require_list("outputs", outputs)
    if not all(isinstance(y, Variable) for y in outputs):
        raise TypeError("outputs are variables, not arrays or numbers")
    seeds = _take_own_gradients(outputs) if grad_outputs is None else grad_outputs
    _require_list("grad_outputs", seeds, outputs)
    if outputs:
        with force_backprop_mode():
            (root,) = _Seeds(seeds).apply(outputs)
        root.backward(enable_double_backprop=enable_double_backprop)


Differentiated = Variable | Callable[..., Variable]


def _graph_of(y: Differentiated, xs: Sequence[Any]) -> tuple[Variable, Sequence[Variable]]:
    if isinstance(y, Variable):
        return y, xs
    points = [x if x.requires_grad else ops.detach(x) for x in map(as_variable, xs)]
    for point in points:
        point.requires_grad = True
    return y(*points), points


def _listed(values: Any) -> Sequence[Any]:
    return values if isinstance(values, list | tuple) else [values]


@force_backprop_mode()
def jacobian(y: Differentiated, x: Any, *, enable_double_backprop: bool = False) -> Variable:
    """Every `dy[i] / dx[j]`, with y's axes first. y is a variable, or a function to call on x."""
    y, (x,) = _graph_of(y, [x])
    return ops.jacobian(y, x, enable_double_backprop)


@force_backprop_mode()
def hessian(y: Differentiated, x: Any, *, enable_double_backprop: bool = False) -> Variable:
    """The second derivatives of y, which has one element, with x's axes twice."""
    y, (x,) = _graph_of(y, [x])
    return ops.hessian(y, x, enable_double_backprop)


@force_backprop_mode()
def hvp(y: Differentiated, x: Any, v: Any, *, enable_double_backprop: bool = False) -> Any:
    """The Hessian of y times v. x and v are single, or lists, which give a list."""
    y, xs = _graph_of(y, _listed(x))
    products = ops.hvp(y, xs, _listed(v), enable_double_backprop)
    return list(products) if isinstance(x, list | tuple) else products[0]


@force_backprop_mode()
def jvp(y: Differentiated, x: Any, v: Any, *, enable_double_backprop: bool = False) -> Variable:
    """The Jacobian times v: how y changes as x moves along v. x and v are single, or lists."""
    y, xs = _graph_of(y, _listed(x))
    return ops.jvp(y, xs, _listed(v), enable_double_backprop)
