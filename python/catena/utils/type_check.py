"""What `check_type_forward` uses to refuse inputs.

A check first runs on the arrays themselves, which is "light mode". Only if that fails does it run
again, on named expressions, to say which condition did not hold.
"""

from __future__ import annotations

import contextlib
import math
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.errors import InvalidType
from catena.utils._expressions import (
    Atom,
    BinaryOperator,
    BoolBinaryOperator,
    Call,
    Constant,
    Expr,
    GetAttr,
    GetItem,
    Testable,
    UnaryOperator,
    Variable,
    value_of,
)

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray, Shape

__all__ = [
    "Atom", "BinaryOperator", "BoolBinaryOperator", "Call", "Constant", "Expr", "GetAttr",
    "GetItem", "InvalidType", "LightMode", "LightTypeInfoTuple", "Testable", "TypeInfo",
    "TypeInfoTuple", "UnaryOperator", "Variable", "eval", "expect", "expect_broadcast_shapes",
    "get_function_check_context", "get_light_types", "get_types", "in_light_mode", "light_mode",
    "make_variable", "prod", "run_check", "same_types",
]  # fmt: skip


class _Mode(threading.local):
    is_light = False


_mode = _Mode()


class LightMode:
    """A scope in which this thread's checks work on plain values."""

    def __enter__(self) -> None:
        _mode.is_light = True

    def __exit__(self, *error: object) -> None:
        _mode.is_light = False


light_mode = LightMode()


def in_light_mode() -> bool:
    """Whether this thread's checks work on plain values now."""
    return _mode.is_light


class TypeInfo:
    """The shape and dtype of an array, without its values."""

    def __init__(self, shape: Shape, dtype: DTypeSpec) -> None:
        self.shape, self.dtype, self.ndim = shape, dtype, len(shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)


class LightTypeInfoTuple(tuple[Any, ...]):
    """A function's inputs in light mode."""

    def size(self) -> int:
        """The number of inputs."""
        return len(self)


class TypeInfoTuple(tuple[Any, ...]):
    """A function's inputs as expressions."""

    name = "in_types"

    def size(self) -> Expr:
        """The number of inputs, as an expression."""
        return Variable(len(self), f"{self.name}.size")


def get_light_types(data: Sequence[NdArray], *, shapes: Any = None) -> LightTypeInfoTuple:
    """What a check gets in light mode. `shapes` stand in for those of the arrays."""
    if shapes is None:
        return LightTypeInfoTuple(data)
    return LightTypeInfoTuple(
        x if x is None or shape is None else TypeInfo(shape, x.dtype)
        for x, shape in zip(data, shapes, strict=True)
    )


def get_types(
    data: tuple[NdArray, ...], name: str, accept_none: bool, *, shapes: Any = None
) -> TypeInfoTuple:
    """Expressions named `name[0]`, `name[1]`, ... for the shapes and dtypes of arrays."""
    assert isinstance(data, tuple), f"data must be a tuple of arrays, not {type(data)}"

    def describe(x: Any) -> TypeInfo | None:
        if x is None:
            return TypeInfo((), None) if accept_none else None
        return TypeInfo(x.shape, x.dtype)

    infos = map(describe, get_light_types(data, shapes=shapes))
    types = TypeInfoTuple(Variable(info, f"{name}[{index}]") for index, info in enumerate(infos))
    types.name = name
    return types


@contextlib.contextmanager
def get_function_check_context(f: Any) -> Iterator[None]:
    """A scope that puts the function's label into the message of an `InvalidType`."""
    try:
        yield
    except InvalidType as error:
        error.args = (f"\nInvalid operation is performed in: {f.label} (Forward)\n\n{error}",)
        raise


def run_check(function: Any, arrays: tuple[NdArray, ...]) -> None:
    """Runs a function's `check_type_forward` for these inputs."""
    was_light = _mode.is_light
    _mode.is_light = True
    try:
        function.check_type_forward(LightTypeInfoTuple(arrays))
    except Exception as failure:
        # Not only InvalidType: in `expect(x.ndim == 2, x.shape[1] == 3)` the index fails first.
        _mode.is_light = False
        with get_function_check_context(function):
            raise (_explain(function, arrays) or failure) from failure.__cause__
    finally:
        _mode.is_light = was_light


def _explain(function: Any, arrays: tuple[NdArray, ...]) -> InvalidType | None:
    """None if the check cannot run on expressions, as when it branches on one."""
    with contextlib.suppress(Exception):
        try:
            function.check_type_forward(get_types(arrays, "in_types", False))
        except InvalidType as refusal:
            return refusal
    return None


def expect(*bool_exprs: Any) -> None:
    """Raises `InvalidType` for the first condition that does not hold."""
    for condition in bool_exprs:
        if condition is True:
            continue
        if isinstance(condition, Testable):
            condition.expect()
        elif not value_of(condition):
            is_named = isinstance(condition, Expr)
            raise InvalidType(str(condition) if is_named else "every condition holds", "False")


def expect_broadcast_shapes(*shape_types: Any) -> None:
    """Raises `InvalidType` unless the shapes can be broadcast together."""
    shapes = value_of(shape_types)
    try:
        numpy.broadcast_shapes(*shapes)
    except ValueError:
        lines = [f"{term} = {shape}" for term, shape in zip(shape_types, shapes, strict=True)]
        message = "\n".join(["these shapes do not broadcast together:", *lines])
        raise InvalidType("", "", message) from None


def _argname(in_types: Sequence[Any], names: Sequence[str]) -> None:
    """Expects one input for each name, and calls them so in messages."""
    if len(in_types) != len(names):
        wanted, given = f"{len(names)} argument(s)", f"{len(in_types)} argument(s)"
        message = f"Invalid number of arguments\nExpect: {wanted}\nActual: {given}"
        raise InvalidType(wanted, given, message)
    if not _mode.is_light:
        for term, name in zip(in_types, names, strict=True):
            if isinstance(term, Variable):
                term.name = name


def eval(exp: Any) -> Any:
    """The value of an expression. In light mode it is one already."""
    return exp if _mode.is_light else value_of(exp)


def make_variable(value: Any, name: str) -> Any:
    """The value under a name for messages. In light mode, the value itself."""
    return value if _mode.is_light else Variable(value, name)


def prod(xs: Any) -> Any:
    """The product of a shape's lengths, as an expression outside light mode."""
    return make_variable(math.prod, "prod")(xs)


def same_types(*arrays: Any) -> bool:
    """Whether all are NumPy's arrays, or all CuPy's."""
    return all(map(backend.is_array, arrays)) and backend.is_arrays_compatible(arrays)
