"""Checks of a function's gradients against finite differences."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import backend
from catena.configuration import force_backprop_mode, using_config
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray

_to_cpu = backend.CPU.send


class NondifferentiableError(Exception):
    """The function has a kink or a jump within `eps` of the point."""


def assert_allclose(
    x: Any, y: Any, atol: float = 1e-5, rtol: float = 1e-4, verbose: bool = True
) -> None:
    """Asserts `abs(x - y) <= atol + rtol * abs(y)` for arrays on any device."""
    x, y = numpy.asarray(_to_cpu(x)), numpy.asarray(_to_cpu(y))
    with numpy.errstate(all="ignore"):
        numpy.testing.assert_allclose(x, y, rtol=rtol, atol=atol, verbose=verbose)


def numerical_grad(
    f: Callable[[], Sequence[Any]],
    inputs: Sequence[NdArray],
    grad_outputs: Sequence[NdArray | None],
    eps: float = 1e-3,
    detect_nondifferentiable: bool = False,
    diff_atol: float = 0,
    diff_rtol: float = 1e-2,
    center_outputs: Sequence[NdArray] | None = None,
) -> list[NdArray]:
    """The gradient of `f()` for each input array, whose elements it moves by `eps` in turn.

    With `detect_nondifferentiable` it raises `NondifferentiableError` where an output is further
    from a parabola than `diff_atol` plus `diff_rtol` of its range. `center_outputs` is `f()`.
    """
    arrays = [x for x in (*inputs, *grad_outputs) if backend.is_array(x)]
    if not backend.is_arrays_compatible(arrays):
        raise RuntimeError("numerical_grad cannot mix arrays of the CPU and of a GPU")
    if any(x.dtype.kind != "f" for x in inputs):
        raise RuntimeError(f"numerical_grad needs inputs of floats, not {_describe(inputs)}")
    tolerances = (diff_atol, diff_rtol) if detect_nondifferentiable else None
    slope = _Slope(grad_outputs, eps, tolerances, center_outputs)

    def partial(x: NdArray, index: tuple[int, ...]) -> float:
        start = x[index].copy()

        def outputs_at(step: float) -> Sequence[Any]:
            x[index] = float(start) + step
            return f()

        try:
            return slope.of(outputs_at)
        finally:
            x[index] = start

    def gradient(x: NdArray) -> NdArray:
        values = numpy.array([partial(x, index) for index in numpy.ndindex(x.shape)], x.dtype)
        return backend.get_device_from_array(x).send(values.reshape(x.shape))

    return [gradient(x) for x in inputs]


class _Slope:
    """The derivative at 0 of a weighted sum of the outputs of a function of one number."""

    # With the three parabolas' they make an orthonormal basis for five evenly spaced values.
    _BEYOND_PARABOLA = numpy.array([[-1, 2, 0, -2, 1], [1, -4, 6, -4, 1]]) / numpy.sqrt(
        [[10], [70]]
    )

    def __init__(
        self,
        weights: Sequence[Any],
        eps: float,
        tolerances: tuple[float, float] | None,
        center: Sequence[NdArray] | None = None,
    ) -> None:
        assert eps > 0, f"eps must be positive, not {eps}"
        self._weights = [None if w is None else _wide(w) for w in weights]
        self._eps, self._tolerances = eps, tolerances
        self._center = None if center is None else _snapshot(center)

    def of(self, outputs_at: Callable[[float], Sequence[Any]]) -> float:
        # A check in float64 must get past a function that insists on float32.
        with using_config("type_check", False):
            if self._tolerances is None:
                samples = [_snapshot(outputs_at(step * self._eps)) for step in (-1, 1)]
            else:
                if self._center is None:
                    self._center = _snapshot(outputs_at(0))
                samples = [_snapshot(outputs_at(step * self._eps)) for step in (-1, -0.5, 0.5, 1)]
                samples.insert(2, self._center)
        if len(samples[0]) != len(self._weights):
            raise ValueError(f"{len(samples[0])} outputs have {len(self._weights)} gradients")

        total = 0.0
        for weight, *values in zip(self._weights, *samples, strict=True):
            if weight is None or values[0] is None:
                continue
            y = numpy.array(values, numpy.float64)
            with numpy.errstate(invalid="ignore"):
                rise = y[-1] - y[0]
                if self._tolerances is not None:
                    self._require_smooth(y.reshape(5, -1), values[0].dtype, *self._tolerances)
                    rise = (8 * (y[3] - y[1]) - rise) / 3
                total += float((weight * rise).sum())
        return total / (2 * self._eps)

    def _require_smooth(self, y: NdArray, dtype: Any, atol: float, rtol: float) -> None:
        is_finite = numpy.isfinite(y)
        is_rough = is_finite.any(0) & ~is_finite.all(0)
        precision = numpy.finfo(dtype if dtype.kind == "f" else numpy.float64)
        rounding = 2 * (float(precision.eps) * abs(y).max(0) + float(precision.smallest_subnormal))
        misfit = numpy.hypot(*(self._BEYOND_PARABOLA @ (y - y[2])))
        is_rough |= misfit > atol + rtol * numpy.ptp(y, 0) + rounding
        if is_rough.any():
            raise NondifferentiableError(
                f"an output is not smooth within eps={self._eps}: "
                f"at five evenly spaced points it is {y[:, is_rough.argmax()]}"
            )


def check_backward(
    func: Callable[..., Any],
    x_data: Any,
    y_grad: Any,
    params: Any = (),
    eps: float = 1e-3,
    atol: float = 1e-5,
    rtol: float = 1e-4,
    no_grads: Sequence[bool] | None = None,
    dtype: DTypeSpec = None,
    detect_nondifferentiable: bool = False,
) -> None:
    """Asserts that the gradients of `func` give its finite difference along a random direction.

    `x_data` and `y_grad` are arrays or tuples of them, and `params` are variables that `func` uses.
    A loss may have None for `y_grad`. Inputs marked in `no_grads`, by default those not of floats,
    must get no gradient. The difference is computed in `dtype`, by default the inputs' own.
    """
    arrays, params = _as_tuple(x_data), _as_tuple(params)
    if dtype is not None and numpy.dtype(dtype).kind != "f":
        raise ValueError(f"`dtype` must be a type of floats, not {numpy.dtype(dtype)}")
    is_checked = _checked_inputs(arrays, no_grads) + [True] * len(params)

    with backend.scope_of(arrays), force_backprop_mode():
        xs = _variables(arrays)
        outputs = _as_tuple(func(*xs))
        weights = _output_gradients(outputs, y_grad)
        seeds = [None if w is None else Variable(w.copy(), requires_grad=False) for w in weights]
        gradients = _gradients(outputs, seeds, [*xs, *params], keeps_graph=False)
        for index, gradient in enumerate(gradients):
            if gradient is not None and not is_checked[index]:
                raise RuntimeError(f"input {index} is marked in `no_grads`, but got a gradient")

        # After the first call, which gives lazy parameters their arrays.
        point = [*arrays, *(param.array for param in params)]
        direction = _random_direction(point, is_checked)

        def outputs_at(step: float) -> list[NdArray | None]:
            moved = [_moved(x, d, step, dtype) for x, d in zip(point, direction, strict=True)]
            for param, array in zip(params, moved[len(arrays) :], strict=True):
                param.array = array
            results = _as_tuple(func(*_variables(moved[: len(arrays)])))
            return [None if y is None else y.array for y in results]

        # A kink matters once it moves the slope by a part of the tolerances.
        smoothness = (atol * eps / 100, rtol) if detect_nondifferentiable else None
        try:
            numeric = _Slope(weights, eps, smoothness).of(outputs_at)
        finally:
            for param, array in zip(params, point[len(arrays) :], strict=True):
                param.array = array

    pairs = zip(gradients, direction, strict=True)
    analytic = sum(float((_wide(g.array) * d).sum()) for g, d in pairs if g is not None)
    if math.isnan(numeric) and math.isnan(analytic):
        warnings.warn("check_backward compared NaN with NaN", RuntimeWarning, stacklevel=2)
    elif not numpy.isclose(numeric, analytic, rtol, atol):
        shown = {"inputs": point, "grad_outputs": weights, "directions": direction}
        lines = [
            f"check_backward failed (eps={eps} atol={atol} rtol={rtol})",
            f"gradients (numeric):  {numeric}",
            f"gradients (backward): {analytic}",
            *(f"{name}[{i}]:\n{x}" for name, group in shown.items() for i, x in enumerate(group)),
        ]
        raise AssertionError("\n".join(lines))


def check_double_backward(
    func: Callable[..., Any],
    x_data: Any,
    y_grad: Any,
    x_grad_grad: Any,
    params: Any = (),
    params_grad_grad: Any = (),
    eps: float = 1e-3,
    atol: float = 1e-4,
    rtol: float = 1e-3,
    no_grads: Sequence[bool] | None = None,
    dtype: DTypeSpec = None,
    detect_nondifferentiable: bool = False,
) -> None:
    """`check_backward` of the function from the inputs and `y_grad` to the first gradients.

    `x_grad_grad` has an array for each input, or for each that gets a gradient, and
    `params_grad_grad` has one for each parameter.
    """
    arrays, params = _as_tuple(x_data), _as_tuple(params)
    count = len(arrays)
    weights = () if y_grad is None else _as_tuple(y_grad)
    if no_grads is not None and len(no_grads) == count:
        no_grads = [*no_grads, *(not _is_float(w) for w in weights)]
    is_checked = _checked_inputs((*arrays, *weights), no_grads)[:count]

    second_weights = _as_tuple(x_grad_grad)
    if len(second_weights) == count:
        second_weights = tuple(w for w, ok in zip(second_weights, is_checked, strict=True) if ok)

    def first_gradients(*inputs: Any) -> list[Variable | None]:
        xs, seeds = inputs[:count], inputs[count:]
        outputs = _as_tuple(func(*xs))
        if y_grad is None:
            seeds = _variables(_output_gradients(outputs, None))
        else:
            _require_matching(outputs, seeds, compares_dtypes=False)
        found = _gradients(outputs, seeds, [*xs, *params], keeps_graph=True)
        return [g for g, ok in zip(found, is_checked + [True] * len(params), strict=True) if ok]

    try:
        check_backward(
            first_gradients,
            (*arrays, *weights),
            (*second_weights, *_as_tuple(params_grad_grad)),
            params,
            eps=eps,
            atol=atol,
            rtol=rtol,
            no_grads=no_grads,
            dtype=dtype,
            detect_nondifferentiable=detect_nondifferentiable,
        )
    except AssertionError as failure:
        raise AssertionError(
            "check_double_backward failed. Below, the inputs are `x_data` and then `y_grad`, "
            f"and the outputs are the first gradients.\n{failure}"
        ) from failure


def _as_tuple(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, list | tuple) else (values,)


def _is_float(array: NdArray | None) -> bool:
    return array is not None and array.dtype.kind == "f"


def _wide(array: Any) -> NdArray:
    return numpy.array(_to_cpu(array), numpy.float64)


def _snapshot(outputs: Sequence[Any]) -> list[NdArray | None]:
    """Copies, since an output may be a view of the input that is about to move."""
    return [None if y is None else numpy.array(_to_cpu(catena.as_array(y))) for y in outputs]


def _describe(arrays: Sequence[Any]) -> str:
    return ", ".join("None" if x is None else f"{x.shape}:{x.dtype}" for x in arrays)


def _variables(arrays: Sequence[NdArray | None]) -> tuple[Any, ...]:
    return tuple(None if x is None else Variable(x, requires_grad=_is_float(x)) for x in arrays)


def _checked_inputs(arrays: Sequence[Any], no_grads: Sequence[bool] | None) -> list[bool]:
    for x in arrays:
        if not (x is None or backend.is_array(x)):
            raise TypeError(f"a gradient check takes arrays, not {type(x)}")
    if no_grads is None:
        no_grads = [False] * len(arrays)
    if len(no_grads) != len(arrays):
        raise ValueError(f"`no_grads` has {len(no_grads)} items for {len(arrays)} inputs")
    return [_is_float(x) and not skips for x, skips in zip(arrays, no_grads, strict=True)]


def _output_gradients(outputs: Sequence[Any], y_grad: Any) -> tuple[NdArray | None, ...]:
    for y in outputs:
        if not (y is None or isinstance(y, Variable)):
            raise TypeError(f"the function must return variables, but gave a {type(y).__name__}")
    if y_grad is not None:
        _require_matching(outputs, _as_tuple(y_grad), compares_dtypes=True)
        return _as_tuple(y_grad)
    if len(outputs) != 1 or outputs[0] is None or outputs[0].size != 1:
        raise ValueError(
            "`y_grad` may be None only for a loss, with one output of one element. "
            f"The outputs are {_describe(outputs)}"
        )
    return (outputs[0].xp.ones_like(outputs[0].array),)


def _require_matching(outputs: Sequence[Any], seeds: Sequence[Any], compares_dtypes: bool) -> None:
    def differ(y: Any, seed: Any) -> bool:
        if y is None or seed is None:
            return False
        return y.shape != seed.shape or (compares_dtypes and y.dtype != seed.dtype)

    if len(outputs) != len(seeds) or any(map(differ, outputs, seeds)):
        raise ValueError(
            "the outputs and their gradients do not match\n"
            f"Outputs:   {_describe(outputs)}\nGradients: {_describe(seeds)}"
        )


def _gradients(
    outputs: Sequence[Any], seeds: Sequence[Any], leaves: Sequence[Any], keeps_graph: bool
) -> list[Variable | None]:
    """One pass as training would make it. It leaves no gradient in `leaves`."""
    pairs = [
        # An output may keep its dtype when the finite difference widens the inputs.
        (y, seed if seed.dtype == y.dtype else catena.functions.cast(seed, y.dtype))
        for y, seed in zip(outputs, seeds, strict=True)
        if y is not None and seed is not None and y.requires_grad
    ]
    present = [leaf for leaf in leaves if leaf is not None]
    for leaf in present:
        leaf.cleargrad()
    catena.backward(
        [y for y, _ in pairs], [seed for _, seed in pairs], enable_double_backprop=keeps_graph
    )
    found = [None if leaf is None else leaf.grad_var for leaf in leaves]
    for leaf in present:
        leaf.cleargrad()
    return found


def _random_direction(point: Sequence[Any], is_checked: Sequence[bool]) -> list[NdArray | None]:
    """A vector of length 1. No element is near 0, where it would hide a wrong gradient."""

    def draw(shape: tuple[int, ...]) -> NdArray:
        values = numpy.random.uniform(-1, 1, shape)
        return values + numpy.copysign(0.25, values)

    parts = [draw(x.shape) if ok else None for x, ok in zip(point, is_checked, strict=True)]
    length = math.sqrt(sum((part**2).sum() for part in parts if part is not None))
    return [None if part is None else part / (length or 1) for part in parts]


def _moved(x: NdArray | None, direction: NdArray | None, step: float, dtype: DTypeSpec) -> Any:
    if x is None or not _is_float(x):
        return x
    values = _wide(x) if direction is None else _wide(x) + step * direction
    moved = numpy.array(values, x.dtype if dtype is None else dtype, order="C")
    return backend.get_device_from_array(x).send(moved)
