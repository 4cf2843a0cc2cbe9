"""The base of differentiable functions that are written in Python."""

from __future__ import annotations

import traceback
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import _core, _graph, backend
from catena.configuration import config, using_config
from catena.function_hook import FunctionHook, get_function_hooks
from catena.variable import Variable, VariableNode, _constant, as_variable

if TYPE_CHECKING:
    from catena.types import NdArray


class FunctionNode:
    """A function with a gradient. One object serves one call of `apply`.

    A subclass writes `forward`, or `forward_cpu` and `forward_gpu`, on arrays. Its `backward` is on
    variables, so it serves every order.
    """

    # Subclasses need not call `__init__`, so the state starts here.
    stack: Any = None
    lazy_grad_sum = False
    is_elementwise = False
    _link: _core.NodeLink | None = None
    _input_indexes_to_retain: Sequence[int] | None = None
    _output_indexes_to_retain: Sequence[int] | None = None
    _local_function_hooks: OrderedDict[str, FunctionHook] | None = None
    # Of each input: a weak reference, its shape, its dtype and whether it wants a gradient.
    _given: Sequence[tuple[Any, ...]] | None = None
    _made: Sequence[weakref.ref[Variable]] | None = None
    _kept_inputs: dict[int, NdArray] = {}
    _kept_outputs: dict[int, NdArray] = {}

    def __call__(self, *args: object, **kwargs: object) -> Any:
        raise RuntimeError(f"{self._impl_name} is a FunctionNode: call its `apply` with a tuple")

    @property
    def label(self) -> str:
        """Its name in graphs and messages."""
        return type(self).__name__

    @property
    def _impl_name(self) -> str:
        return type(self).__name__

    # For subclasses to write.

    def check_type_forward(self, in_types: Any) -> None:
        """Refuses bad inputs, with `utils.type_check.expect`."""

    def forward(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        """Computes the outputs' arrays. By default it calls `forward_cpu` or `forward_gpu`."""
        on_gpu = any(map(backend.is_gpu_array, inputs))
        return self.forward_gpu(inputs) if on_gpu else self.forward_cpu(inputs)

    def forward_cpu(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        """`forward` for NumPy's arrays."""
        raise NotImplementedError(f"{self._impl_name} has no forward_cpu")

    def forward_gpu(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        """`forward` for CuPy's arrays."""
        raise NotImplementedError(f"{self._impl_name} has no forward_gpu")

    def backward(
        self, target_input_indexes: tuple[int, ...], grad_outputs: tuple[Any, ...]
    ) -> Sequence[Variable | None]:
        """Returns a gradient or None for each input, or for each of those that are asked for.

        The gradient of an output that was not used is None.
        """
        return (None,) * len(target_input_indexes)

    def backward_accumulate(
        self,
        target_input_indexes: tuple[int, ...],
        grad_outputs: tuple[Any, ...],
        grad_inputs: tuple[Variable | None, ...],
    ) -> Sequence[Variable | None]:
        """`backward` plus `grad_inputs`. A backward pass gives None for each, and adds itself."""
        found = self._select(
            target_input_indexes, self.backward(target_input_indexes, grad_outputs)
        )
        return tuple(
            new if old is None else old if new is None else new + old
            for new, old in zip(found, grad_inputs, strict=True)
        )

    # For subclasses to call.

    def retain_inputs(self, indexes: Iterable[int]) -> None:
        """In `forward`: keeps these inputs for `get_retained_inputs`."""
        self._input_indexes_to_retain = tuple(indexes)

    def retain_outputs(self, indexes: Iterable[int]) -> None:
        """In `forward`: keeps these outputs for `get_retained_outputs`."""
        self._output_indexes_to_retain = tuple(indexes)

    def get_retained_inputs(self) -> tuple[Variable, ...]:
        """In `backward`: the retained inputs, as variables at their places in the graph."""
        kept, count = self._kept_inputs, len(self._given or ())
        indexes = [index % count for index in self._input_indexes_to_retain or ()]
        return tuple(self._rejoined(kept[index], index) for index in indexes)

    def get_retained_outputs(self) -> tuple[Variable, ...]:
        """In `backward`: the same for the outputs."""
        kept, count = self._kept_outputs, len(self._made or ())
        indexes = [index % count for index in self._output_indexes_to_retain or ()]
        return tuple(self._rejoined(kept[index], ~index) for index in indexes)

    def _rejoined(self, array: NdArray | None, source: int) -> Any:
        if array is None:
            return None
        variable = _constant(array)
        if self._link is not None:
            self._link.rejoin(variable, source)
        return variable

    @property
    def output_data(self) -> tuple[NdArray | None, ...] | None:
        """The array of each retained output, and None for each other."""
        if self._made is None or self._output_indexes_to_retain is None:
            return None
        return tuple(map(self._kept_outputs.get, range(len(self._made))))

    # The call.

    def apply(self, inputs: Iterable[Variable | NdArray]) -> tuple[Variable, ...]:
        """Computes the outputs from variables or arrays, and records the call in the graph."""
        variables = tuple(map(as_variable, inputs))
        arrays = tuple([variable.array for variable in variables])
        if not backend.is_arrays_compatible(arrays):
            kinds = ", ".join(str(type(array)) for array in arrays)
            raise TypeError(f"the inputs of {self.label} are arrays of different kinds: {kinds}")
        is_debug = config.debug
        if is_debug:
            self.stack = traceback.extract_stack()
        if config.type_check and self._checks_types():
            catena.utils.type_check.run_check(self, arrays)

        self._input_indexes_to_retain = self._output_indexes_to_retain = None
        hooks = self._hooks()
        for hook in hooks:
            hook.forward_preprocess(self, arrays)
        with backend.scope_of(arrays):
            results = self.forward(arrays)
        for hook in hooks:
            hook.forward_postprocess(self, arrays)

        results = self._checked_results(results, is_debug)
        outputs = tuple(map(_constant, results))
        if config.enable_backprop:
            self._record(variables, arrays, outputs, results)
        elif any(variable.requires_grad for variable in variables):
            for output in outputs:
                output.requires_grad = True
        return outputs

    def _checks_types(self) -> bool:
        return type(self).check_type_forward is not FunctionNode.check_type_forward

    def _checked_results(self, results: Any, is_debug: bool) -> tuple[NdArray, ...]:
        if not isinstance(results, tuple):
            raise TypeError(
                f"forward output must be a tuple ({self.label})\nActual: {type(results)}"
            )
        # NumPy makes a scalar of what has no axes.
        arrays = tuple([numpy.array(y) if isinstance(y, numpy.generic) else y for y in results])
        if not backend.is_arrays_compatible(arrays) or not all(
            y is None or backend.is_array(y) for y in arrays
        ):
            kinds = ", ".join(str(type(y)) for y in arrays)
            raise TypeError(
                f"{self.label}: forward must return a tuple of arrays of one kind, not {kinds}"
            )
        if is_debug and any(
            y is not None and y.dtype.kind == "f" and (y != y).any() for y in arrays
        ):
            raise catena.errors.NanError(f"a NaN came out of the forward pass of {self.label}")
        return arrays

    def _record(
        self,
        variables: tuple[Variable, ...],
        arrays: tuple[NdArray, ...],
        outputs: tuple[Variable, ...],
        results: tuple[NdArray, ...],
    ) -> None:
        def kept(values: tuple[NdArray, ...], indexes: Sequence[int] | None) -> dict[int, NdArray]:
            places = range(len(values))
            return {places[index]: values[index] for index in indexes or ()}

        self._kept_inputs = kept(arrays, self._input_indexes_to_retain)
        self._kept_outputs = kept(results, self._output_indexes_to_retain)
        self._given = [
            (weakref.ref(x), getattr(a, "shape", None), getattr(a, "dtype", None), x.requires_grad)
            for x, a in zip(variables, arrays, strict=True)
        ]
        self._made = [weakref.ref(y) for y in outputs]
        self._link = _core.record_function(
            self, variables, outputs, self._kept_inputs, self._kept_outputs
        )
        for output in outputs:
            if not output.requires_grad:
                output._constant_creator = self

    def _select(self, indexes: tuple[int, ...], gradients: Any) -> tuple[Any, ...]:
        gradients = tuple(gradients)
        if len(gradients) == len(self._given or ()):
            return tuple(gradients[index] for index in indexes)
        if len(gradients) != len(indexes):
            raise ValueError(
                f"number of gradients returned from backward is incorrect: {self.label} returned "
                f"{len(gradients)} for {len(self._given or ())} inputs"
            )
        return gradients

    def _run_backward(
        self, indexes: tuple[int, ...], grad_outputs: tuple[Any, ...], creates_graph: bool
    ) -> Sequence[Variable | None]:
        """Its turn in the library's backward pass."""
        hooks = self._hooks()
        if hooks:
            in_data = tuple(map(self._kept_inputs.get, range(len(self._given or ()))))
            out_grad = tuple(None if grad is None else grad.array for grad in grad_outputs)
        with using_config("enable_backprop", creates_graph), backend.scope_of(grad_outputs):
            for hook in hooks:
                hook.backward_preprocess(self, in_data, out_grad)
            gradients = self.backward_accumulate(indexes, grad_outputs, (None,) * len(indexes))
            for hook in hooks:
                hook.backward_postprocess(self, in_data, out_grad)
        return [None if grad is not None and _is_blank(grad) else grad for grad in gradients]

    # The graph around it.

    def _creator(self) -> _core.Creator | None:
        return None if self._link is None else self._link.creator()

    @property
    def inputs(self) -> tuple[VariableNode, ...] | None:
        """The nodes of its inputs, once it is in a graph."""
        if self._given is None:
            return None
        creator = self._creator()
        places = creator.inputs() if creator else [None] * len(self._given)
        nodes = []
        for index, (place, (ref, *facts)) in enumerate(zip(places, self._given, strict=True)):
            variable = ref()
            node = _graph.node_at(place) if variable is None else variable.node
            node.shape, node.dtype, node.requires_grad = facts
            node._data = self._kept_inputs.get(index, node._data)
            nodes.append(node)
        return tuple(nodes)

    @property
    def outputs(self) -> tuple[Callable[[], VariableNode | None], ...] | None:
        """For each output, a function that gives its node, or None once the variable is gone."""

        def finder(index: int, ref: weakref.ref[Variable]) -> Callable[[], VariableNode | None]:
            def find() -> VariableNode | None:
                if (variable := ref()) is None:
                    return None
                node = variable.node
                node._data = self._kept_outputs.get(index, node._data)
                return node

            return find

        return (
            None if self._made is None else tuple(finder(*each) for each in enumerate(self._made))
        )

    @property
    def rank(self) -> int:
        """The highest rank among its inputs."""
        creator = self._creator()
        return 0 if creator is None else _graph.rank_of(creator)

    def unchain(self) -> None:
        """Leaves the graph: those of its outputs that are alive forget it."""
        for find in self.outputs or ():
            if (node := find()) is not None:
                node.unchain()
        self._given = self._made = None

    def __getstate__(self) -> dict[str, Any]:
        graph = ("_link", "_given", "_made")
        return {key: value for key, value in self.__dict__.items() if key not in graph}

    # Hooks.

    @property
    def local_function_hooks(self) -> OrderedDict[str, FunctionHook]:
        """The hooks of this function alone, by name."""
        if self._local_function_hooks is None:
            self._local_function_hooks = OrderedDict()
        return self._local_function_hooks

    def add_hook(self, hook: FunctionHook, name: str | None = None) -> None:
        """Registers a hook under a name, by default its own."""
        if not isinstance(hook, FunctionHook):
            raise TypeError(f"a {type(hook).__name__} is not a FunctionHook")
        name = hook.name if name is None else name
        if name in self.local_function_hooks:
            raise KeyError(f"Hook {name} already exists")
        self.local_function_hooks[name] = hook
        hook.added(self)

    def delete_hook(self, name: str) -> None:
        """Removes the hook of this name."""
        if name not in self.local_function_hooks:
            raise KeyError(f"Hook {name} does not exist")
        self.local_function_hooks.pop(name).deleted(self)

    def _hooks(self) -> Sequence[FunctionHook]:
        common, own = get_function_hooks(), self._local_function_hooks
        return list({**common, **(own or {})}.values()) if common or own else ()


def _is_blank(gradient: Any) -> bool:
    return isinstance(gradient, Variable) and not gradient._has_array


class _LibraryCall(FunctionNode):
    """A call of one of the library's functions, as hooks see it."""

    def __init__(self, name: str, label: str) -> None:
        self._name, self._label = name, label

    @property
    def label(self) -> str:
        return self._label

    @property
    def _impl_name(self) -> str:
        return self._name


class _LibraryNode(_LibraryCall):
    """The same in a graph. It knows only those outputs through which it was reached."""

    def __init__(self, creator: _core.Creator) -> None:
        label = creator.label()
        super().__init__(creator.name() or label, label)
        self._node = creator
        self._reached: dict[int, weakref.ref[VariableNode]] = {}
        self._inputs: tuple[VariableNode, ...] | None = None

    def _creator(self) -> _core.Creator:
        return self._node

    @property
    def inputs(self) -> tuple[VariableNode, ...]:
        if self._inputs is None:
            self._inputs = tuple(map(_graph.node_at, self._node.inputs()))
        return self._inputs

    @property
    def outputs(self) -> tuple[Callable[[], VariableNode | None], ...]:
        return tuple(
            self._reached.get(index, type(None)) for index in range(self._node.output_count)
        )

    def backward(self, target_input_indexes: Any, grad_outputs: Any) -> Any:
        raise NotImplementedError(f"{self.label} goes backward only in a pass: use `catena.grad`")


_library_nodes: weakref.WeakValueDictionary[int, _LibraryNode] = weakref.WeakValueDictionary()


def _library_node(creator: _core.Creator, output: VariableNode) -> FunctionNode:
    node = _library_nodes.get(creator.address)
    if node is None:
        node = _library_nodes[creator.address] = _LibraryNode(creator)
    assert output._place is not None
    node._reached[output._place.output] = weakref.ref(output)
    return node


def __getattr__(name: str) -> Any:
    # Chainer has `grad` in this module.
    if name == "grad":
        return catena.grad
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
