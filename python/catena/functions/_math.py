"""Elementwise mathematics. Shapes broadcast, and outside its domain a function gives NaN."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.variable import as_variable

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "absolute", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh",
    "bias", "ceil", "clip", "cos", "cosh", "digamma", "erf", "erfc", "erfcinv", "erfcx", "erfinv",
    "exp", "expm1", "fix", "floor", "fmod", "hypot", "identity", "lgamma", "linear_interpolate",
    "log", "log10", "log1p", "log2", "log_ndtr", "maximum", "minimum", "ndtr", "ndtri", "polygamma",
    "round", "rsqrt", "scale", "sign", "sin", "sinh", "sqrt", "square", "tan", "zeta",
]  # fmt: skip


def add(*xs: Operand) -> Variable:
    """The sum of one or more variables. Of two, the second may be a constant, as with `+`."""
    if len(xs) == 2:
        return ops.add(as_variable(xs[0]), xs[1])
    return ops.add_all(xs)


def identity(*inputs: Operand) -> Any:
    """New variables with the same arrays: one for one input, else a tuple."""
    outputs: Any = ops.identity(inputs) if inputs else ()
    return outputs[0] if len(outputs) == 1 else outputs


def bias(x: Operand, y: Operand, axis: int = 1) -> Variable:
    """`x + y`, where y's axes meet those of x from `axis` on."""
    return ops.bias(x, y, axis)


def scale(x: Operand, y: Operand, axis: int = 1) -> Variable:
    """`x * y`, where y's axes meet those of x from `axis` on."""
    return ops.scale(x, y, axis)


def linear_interpolate(p: Operand, x: Operand, y: Operand) -> Variable:
    """`p * x + (1 - p) * y`."""
    return ops.linear_interpolate(p, x, y)


def maximum(x1: Operand, x2: Operand) -> Variable:
    """The larger of each pair. NaN on either side gives NaN, and a tie's gradient goes to x1."""
    return ops.maximum(x1, x2)


def minimum(x1: Operand, x2: Operand) -> Variable:
    """The smaller of each pair. NaN on either side gives NaN, and a tie's gradient goes to x1."""
    return ops.minimum(x1, x2)


def clip(x: Operand, x_min: float | None, x_max: float | None) -> Variable:
    """x limited to a range, of which one end may be None. The slope at the ends is 1."""
    return ops.clip(x, x_min, x_max)


def fmod(x: Operand, divisor: Operand) -> Variable:
    """The remainder of `x / divisor`, with the sign of x."""
    return ops.fmod(x, divisor)


def absolute(x: Operand) -> Variable:
    """`abs(x)`. The slope at 0 is 0."""
    return ops.absolute(x)


def sign(x: Operand) -> Variable:
    """-1, 0 or 1, without a gradient."""
    return ops.sign(x)


def floor(x: Operand) -> Variable:
    """Rounds down, without a gradient."""
    return ops.floor(x)


def ceil(x: Operand) -> Variable:
    """Rounds up, without a gradient."""
    return ops.ceil(x)


def fix(x: Operand) -> Variable:
    """Rounds toward 0, without a gradient."""
    return ops.fix(x)


def round(x: Operand) -> Variable:
    """Rounds to the nearest whole number and a half to the even one, without a gradient."""
    return ops.round(x)


def square(x: Operand) -> Variable:
    """`x * x`."""
    return ops.square(x)


def sqrt(x: Operand) -> Variable:
    """The square root."""
    return ops.sqrt(x)


def rsqrt(x: Operand) -> Variable:
    """`1 / sqrt(x)`."""
    return ops.rsqrt(x)


def hypot(x1: Operand, x2: Operand) -> Variable:
    """`sqrt(x1 * x1 + x2 * x2)`, where the squares need not fit the dtype."""
    return ops.hypot(x1, x2)


def exp(x: Operand) -> Variable:
    """e to the power x."""
    return ops.exp(x)


def expm1(x: Operand) -> Variable:
    """`exp(x) - 1`, accurate near 0."""
    return ops.expm1(x)


def log(x: Operand) -> Variable:
    """The natural logarithm."""
    return ops.log(x)


def log1p(x: Operand) -> Variable:
    """`log(1 + x)`, accurate near 0."""
    return ops.log1p(x)


def log2(x: Operand) -> Variable:
    """The logarithm to base 2."""
    return ops.log2(x)


def log10(x: Operand) -> Variable:
    """The logarithm to base 10."""
    return ops.log10(x)


def sin(x: Operand) -> Variable:
    """The sine of an angle in radians."""
    return ops.sin(x)


def cos(x: Operand) -> Variable:
    """The cosine of an angle in radians."""
    return ops.cos(x)


def tan(x: Operand) -> Variable:
    """The tangent of an angle in radians."""
    return ops.tan(x)


def arcsin(x: Operand) -> Variable:
    """The inverse of `sin`, from -pi/2 to pi/2."""
    return ops.arcsin(x)


def arccos(x: Operand) -> Variable:
    """The inverse of `cos`, from 0 to pi."""
    return ops.arccos(x)


def arctan(x: Operand) -> Variable:
    """The inverse of `tan`, from -pi/2 to pi/2."""
    return ops.arctan(x)


def arctan2(x1: Operand, x2: Operand) -> Variable:
    """The angle of the point (x2, x1), from -pi to pi. At the origin the gradients are 0."""
    return ops.arctan2(x1, x2)


def sinh(x: Operand) -> Variable:
    """The hyperbolic sine."""
    return ops.sinh(x)


def cosh(x: Operand) -> Variable:
    """The hyperbolic cosine."""
    return ops.cosh(x)


def arcsinh(x: Operand) -> Variable:
    """The inverse of `sinh`."""
    return ops.arcsinh(x)


def arccosh(x: Operand) -> Variable:
    """The inverse of `cosh`, for x from 1."""
    return ops.arccosh(x)


def arctanh(x: Operand) -> Variable:
    """The inverse of `tanh`, for x from -1 to 1."""
    return ops.arctanh(x)


def erf(x: Operand) -> Variable:
    """The error function."""
    return ops.erf(x)


def erfc(x: Operand) -> Variable:
    """`1 - erf(x)`, accurate for large x."""
    return ops.erfc(x)


def erfcx(x: Operand) -> Variable:
    """`exp(x * x) * erfc(x)`, which does not underflow."""
    return ops.erfcx(x)


def erfinv(x: Operand) -> Variable:
    """The inverse of `erf`, for x from -1 to 1."""
    return ops.erfinv(x)


def erfcinv(x: Operand) -> Variable:
    """The inverse of `erfc`, for x from 0 to 2."""
    return ops.erfcinv(x)


def ndtr(x: Operand) -> Variable:
    """The probability that a standard normal variable is under x."""
    return ops.ndtr(x)


def log_ndtr(x: Operand) -> Variable:
    """`log(ndtr(x))`, accurate in both tails."""
    return ops.log_ndtr(x)


def ndtri(x: Operand) -> Variable:
    """The inverse of `ndtr`, for x from 0 to 1."""
    return ops.ndtri(x)


def lgamma(x: Operand) -> Variable:
    """`log(abs(gamma(x)))`."""
    return ops.lgamma(x)


def digamma(x: Operand) -> Variable:
    """The derivative of `lgamma`."""
    return ops.digamma(x)


def polygamma(n: Operand, x: Operand) -> Variable:
    """The n-th derivative of `digamma`. n is an integer or an array of them."""
    return ops.polygamma(n, x)


def zeta(x: Operand, q: Operand) -> Variable:
    """Hurwitz's zeta function: the sum of `(q + k) ** -x` over k from 0. Only q has a gradient."""
    return ops.zeta(x, q)
