"""Old-style functions, whose gradient is written on arrays and so has the first order only."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.configuration import config, force_backprop_mode, no_backprop_mode
from catena.function_hook import FunctionHook
from catena.function_node import FunctionNode
from catena.variable import Variable, _constant

if TYPE_CHECKING:
    from catena.types import NdArray

    Arrays = tuple[NdArray, ...]

__all__ = ["Function", "FunctionAdapter", "force_backprop_mode", "no_backprop_mode"]


class FunctionAdapter(FunctionNode):
    """The node of one call of a `Function`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._local_function_hooks = function._hooks
        function._node = weakref.ref(self)

    @property
    def label(self) -> str:
        return self.function.label

    @property
    def _impl_name(self) -> str:
        return type(self.function).__name__

    def _checks_types(self) -> bool:
        return type(self.function).check_type_forward is not Function.check_type_forward

    def check_type_forward(self, in_types: Any) -> None:
        self.function.check_type_forward(in_types)

    def forward(self, inputs: Arrays) -> Arrays:
        self.retain_inputs(range(len(inputs)))
        return self.function.forward(inputs)

    def backward(
        self, target_input_indexes: tuple[int, ...], grad_outputs: tuple[Any, ...]
    ) -> Sequence[Variable | None]:
        # The function may have been called again since.
        self.function._node = weakref.ref(self)
        count = len(self._given or ())
        arrays = self.function.backward(
            tuple(map(self._kept_inputs.get, range(count))),
            tuple(None if grad is None else grad.array for grad in grad_outputs),
        )
        if len(arrays) != count:
            raise ValueError(f"{self.label} returned {len(arrays)} gradients for {count} inputs")
        gradients = [
            None if array is None else _constant(_as_array(array))
            for array in (arrays[index] for index in target_input_indexes)
        ]
        if not config.enable_backprop:
            return gradients
        sources = [*self.get_retained_inputs(), *grad_outputs]
        return [_NoSecondOrder.after(self.label, grad, sources) for grad in gradients]


def _as_array(value: Any) -> NdArray:
    return numpy.array(value) if isinstance(value, numpy.generic) else value


class _NoSecondOrder(FunctionNode):
    """Marks an old-style function's gradient, so that differentiating it raises."""

    def __init__(self, name: str) -> None:
        self._name = name

    @staticmethod
    def after(name: str, grad: Variable | None, sources: list[Any]) -> Variable | None:
        if grad is None:
            return None
        return _NoSecondOrder(name).apply([grad, *(x for x in sources if x is not None)])[0]

    def forward(self, inputs: Arrays) -> Arrays:
        return inputs[:1]

    def backward(self, target_input_indexes: Any, grad_outputs: Any) -> Any:
        raise RuntimeError(f"cannot go backward twice through {self._name}: make it a FunctionNode")


class Function:
    """A function whose `forward` and `backward` are both written on arrays.

    Call the object with variables or arrays. It retains all inputs unless it says otherwise.
    """

    _node: weakref.ref[FunctionAdapter] | None = None
    _hooks: OrderedDict[str, FunctionHook] | None = None

    def __call__(self, *inputs: Variable | NdArray) -> Any:
        outputs = FunctionAdapter(self).apply(inputs)
        return outputs[0] if len(outputs) == 1 else outputs

    @property
    def node(self) -> FunctionAdapter:
        """The node of its latest call."""
        return (self._node and self._node()) or FunctionAdapter(self)

    @property
    def label(self) -> str:
        """Its name in graphs and messages."""
        return type(self).__name__

    @property
    def inputs(self) -> Any:
        """The nodes of its inputs."""
        return self.node.inputs

    @property
    def outputs(self) -> Any:
        """As `FunctionNode.outputs`."""
        return self.node.outputs

    @property
    def rank(self) -> int:
        """The highest rank among its inputs."""
        return self.node.rank

    @property
    def stack(self) -> Any:
        """In debug mode, where it was called."""
        return self.node.stack

    @property
    def output_data(self) -> Any:
        """The array of each retained output, and None for each other."""
        return self.node.output_data

    def check_type_forward(self, in_types: Any) -> None:
        """Refuses bad inputs, with `utils.type_check.expect`."""

    def forward(self, inputs: Arrays) -> Arrays:
        """Computes the outputs. By default it calls `forward_cpu` or `forward_gpu`."""
        on_gpu = any(map(backend.is_gpu_array, inputs))
        return self.forward_gpu(inputs) if on_gpu else self.forward_cpu(inputs)

    def forward_cpu(self, inputs: Arrays) -> Arrays:
        """`forward` for NumPy's arrays."""
        raise NotImplementedError(f"{self.label} has no forward_cpu")

    def forward_gpu(self, inputs: Arrays) -> Arrays:
        """`forward` for CuPy's arrays."""
        raise NotImplementedError(f"{self.label} has no forward_gpu")

    def backward(self, inputs: Arrays, grad_outputs: Arrays) -> Arrays:
        """An array or None for each input. By default it calls `backward_cpu` or `backward_gpu`."""
        on_gpu = any(map(backend.is_gpu_array, (*inputs, *grad_outputs)))
        return (self.backward_gpu if on_gpu else self.backward_cpu)(inputs, grad_outputs)

    def backward_cpu(self, inputs: Arrays, grad_outputs: Arrays) -> Arrays:
        """`backward` for NumPy's arrays."""
        return (None,) * len(inputs)

    def backward_gpu(self, inputs: Arrays, grad_outputs: Arrays) -> Arrays:
        """`backward` for CuPy's arrays."""
        return (None,) * len(inputs)

    def retain_inputs(self, indexes: Iterable[int]) -> None:
        """In `forward`: keeps only these inputs, so that `backward` gets None for the others."""
        self.node.retain_inputs(indexes)

    def retain_outputs(self, indexes: Iterable[int], retain_after_backward: bool = False) -> None:
        """In `forward`: keeps these outputs in `output_data`."""
        self.node.retain_outputs(indexes)

    def unchain(self) -> None:
        """Leaves the graph: its outputs forget it."""
        self.node.unchain()

    @property
    def local_function_hooks(self) -> OrderedDict[str, FunctionHook]:
        """The hooks of this function alone, by name."""
        if self._hooks is None:
            self._hooks = self.node.local_function_hooks
        return self._hooks

    def add_hook(self, hook: FunctionHook, name: str | None = None) -> None:
        """Registers a hook under a name, by default its own."""
        node = self.node
        node._local_function_hooks = self.local_function_hooks
        node.add_hook(hook, name)

    def delete_hook(self, name: str) -> None:
        """Removes the hook of this name."""
        self.node.delete_hook(name)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in self.__dict__.items() if key != "_node"}
