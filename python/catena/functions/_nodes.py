"""Some functions as `FunctionNode` classes, for programs that subclass them or give them hooks.

The plain functions are faster, and do not use these.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena.configuration import using_config
from catena.function_node import FunctionNode, _LibraryCall
from catena.variable import Variable, as_variable

if TYPE_CHECKING:
    from catena.types import NdArray

__all__ = ["Cos", "Dropout", "Exp", "Identity", "Log", "ReLU", "Sigmoid", "Sin", "Tan", "Tanh"]


class _StandsForLibraryCalls(type):
    """Hooks pick out a function by its class: `isinstance(function, ReLU)`."""

    def __instancecheck__(cls, instance: object) -> bool:
        if isinstance(instance, _LibraryCall):
            return instance._impl_name == vars(cls).get("_operation")
        return super().__instancecheck__(instance)


class _BuiltIn(FunctionNode, metaclass=_StandsForLibraryCalls):
    _operation: str

    def _compute(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        raise NotImplementedError

    # A subclass may replace either one.
    def forward_cpu(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        return self._compute(inputs)

    def forward_gpu(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        return self._compute(inputs)


class _Unary(_BuiltIn):
    """It retains its input and its output."""

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        raise NotImplementedError

    @property
    def label(self) -> str:
        return self._operation

    def _compute(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        self.retain_inputs((0,))
        self.retain_outputs((0,))
        return (getattr(ops, self._operation)(*inputs).array,)

    def backward(self, indexes: Any, grad_outputs: tuple[Variable, ...]) -> tuple[Variable, ...]:
        (x,), (y,) = self.get_retained_inputs(), self.get_retained_outputs()
        return (self._chain(x, y, grad_outputs[0]),)


class Exp(_Unary):
    """`exp` as a node."""

    _operation = "exp"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy * y


class Log(_Unary):
    """`log` as a node."""

    _operation = "log"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy / x


class Sin(_Unary):
    """`sin` as a node."""

    _operation = "sin"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy * ops.cos(x)


class Cos(_Unary):
    """`cos` as a node."""

    _operation = "cos"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return -gy * ops.sin(x)


class Tan(_Unary):
    """`tan` as a node."""

    _operation = "tan"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy * (1 + y * y)


class Tanh(_Unary):
    """`tanh` as a node."""

    _operation = "tanh"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy * (1 - y * y)


class Sigmoid(_Unary):
    """`sigmoid` as a node."""

    _operation = "sigmoid"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return gy * y * (1 - y)


class ReLU(_Unary):
    """`relu` as a node."""

    _operation = "relu"

    def _chain(self, x: Variable, y: Variable, gy: Variable) -> Variable:
        return ops.where(ops.cast(y, bool), gy, 0)


class Identity(_BuiltIn):
    """`identity` as a node."""

    _operation = "identity"

    def _compute(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        return inputs

    def backward(self, indexes: Any, grad_outputs: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return grad_outputs


class Dropout(_BuiltIn):
    """`dropout` as a node, in test mode too. It draws `mask` once, and uses it for every call."""

    _operation = "dropout"

    def __init__(self, dropout_ratio: float, mask: NdArray | None = None) -> None:
        if not 0 <= dropout_ratio < 1:
            raise ValueError(f"dropout: the ratio must be at least 0 and under 1: {dropout_ratio}")
        self.dropout_ratio = dropout_ratio
        self.mask = mask

    def _compute(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        (x,) = inputs
        if self.mask is None:
            ones = ops.full_like(x, 1, x.dtype)
            with using_config("train", True):
                self.mask = ops.dropout(ones, self.dropout_ratio, None).array
        return ((as_variable(x) * self.mask).array,)

    def backward(self, indexes: Any, grad_outputs: tuple[Variable, ...]) -> tuple[Variable, ...]:
        return (grad_outputs[0] * self.mask,)
