"""All the tests of an elementwise function of one argument, from one decorator."""

from collections.abc import Callable
from typing import Any

import numpy

from catena import gradient_check
from catena.backends import cuda
from catena.testing import attr
from catena.testing._variants import multiply
from catena.testing.parameterized import _named, product
from catena.types import DTypeSpec, NdArray, Shape
from catena.variable import Variable

Options = dict[str, Any]


def _uniform_data(shape: Shape, dtype: DTypeSpec) -> list[NdArray]:
    return [numpy.random.uniform(-1, 1, shape).astype(dtype) for _ in range(3)]


def _default_options(dtype: DTypeSpec) -> tuple[Options, Options]:
    """Those for values and those for gradients."""
    if dtype != numpy.float16:
        return dict(atol=1e-4, rtol=1e-4), dict(atol=1e-4, rtol=1e-4, dtype=numpy.float64)
    coarse = dict.fromkeys(("eps", "atol", "rtol"), 2**-4)
    return dict(atol=2**-10, rtol=2**-10), {**coarse, "dtype": numpy.float64}


def unary_math_function_unittest(
    func: Callable[..., Any],
    func_expected: Callable[..., Any] | None = None,
    label_expected: str | None = None,
    make_data: Callable[..., Any] | None = None,
    is_linear: bool | None = None,
    forward_options: Options | None = None,
    backward_options: Options | None = None,
    double_backward_options: Options | None = None,
) -> Callable[[type], type]:
    """Gives a `TestCase` tests of `func` and its two gradients, in each type of floats.

    `func_expected(x, dtype=...)` is by default NumPy's function of the same name.
    `make_data(shape, dtype)` returns `x`, `gy` and `ggx`. `is_linear` has no effect.
    """
    name = getattr(func, "__name__", type(func).__name__.lower())
    reference: Any = func_expected or getattr(numpy, name, None)
    if reference is None:
        raise ValueError(f"NumPy has no function {name!r}, so `func_expected` is needed")

    class Checks:
        shape: Shape
        dtype: DTypeSpec

        def setUp(self) -> None:
            super().setUp()  # type: ignore[misc]
            self.x, self.gy, self.ggx = (make_data or _uniform_data)(self.shape, self.dtype)
            for_values, for_gradients = _default_options(self.dtype)
            self.forward_options = for_values | (forward_options or {})
            self.backward_options = for_gradients | (backward_options or {})
            self.double_backward_options = for_gradients | (double_backward_options or {})

        def check_forward(self, x_data: NdArray) -> None:
            y = func(Variable(x_data))
            assert y.dtype == x_data.dtype, f"{name} gives {y.dtype} for {x_data.dtype}"
            expected = reference(cuda.to_cpu(x_data), dtype=x_data.dtype)
            gradient_check.assert_allclose(expected, y.array, **self.forward_options)
            if label_expected is not None:
                assert y.creator.label == label_expected, f"the label is {y.creator.label!r}"

        def check_backward(self, *arrays: NdArray) -> None:
            gradient_check.check_backward(func, *arrays, **self.backward_options)

        def check_double_backward(self, *arrays: NdArray) -> None:
            gradient_check.check_double_backward(func, *arrays, **self.double_backward_options)

    for order, check in enumerate(("forward", "backward", "double_backward")):
        setattr(Checks, f"test_{check}_cpu", _test(check, order, cuda.to_cpu))
        setattr(Checks, f"test_{check}_gpu", attr.gpu(_test(check, order, cuda.to_gpu)))

    cases = product({"shape": [(3, 2), ()], "dtype": [numpy.float16, numpy.float32, numpy.float64]})
    return lambda target: multiply(target, lambda _: _named(cases), (Checks,))


def _test(check: str, order: int, send: Callable[[Any], Any]) -> Callable[[Any], None]:
    def test(self: Any) -> None:
        getattr(self, f"check_{check}")(*send([self.x, self.gy, self.ggx][: order + 1]))

    return test
