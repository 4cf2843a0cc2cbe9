"""Variables: arrays that remember how they were computed."""

from __future__ import annotations

import copy
import warnings
import weakref
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeGuard

import numpy

import catena
from catena import _core, _graph, backend, configuration
from catena._core import ops
from catena._graph import VariableNode

if TYPE_CHECKING:
    from catena.function_node import FunctionNode
    from catena.types import DeviceSpec, NdArray, ShapeSpec

__all__ = ["Parameter", "Variable", "VariableNode", "as_array", "as_variable"]


class Variable(_core.VariableBase):
    """An array, which it shares, and its place in the graph.

    It gets a gradient unless `requires_grad` is false or the array is not of floats.
    """

    # NumPy and CuPy leave `array + variable` to the variable.
    __array_priority__ = 200
    __hash__ = None  # type: ignore[assignment]
    layout = None
    _name: str | None = None
    _loss_scale: float | None = None
    # The FunctionNode that made a variable without a gradient, which the graph does not know.
    _constant_creator: FunctionNode | None = None

    def __init__(
        self,
        data: NdArray | None = None,
        *,
        name: str | None = None,
        grad: NdArray | None = None,
        requires_grad: bool = True,
        layout: str | None = None,
        **removed: Any,
    ) -> None:
        if "volatile" in removed:
            raise ValueError("`volatile` is gone: compute inside `no_backprop_mode()` instead")
        if removed:
            raise TypeError(f"Variable() got unexpected keyword argument(s) {', '.join(removed)}")
        # Such data has its channels last, and a variable has them on axis 1.
        self.array = data if layout is None or data is None else data.transpose(0, 3, 1, 2)
        self.requires_grad = requires_grad
        if name is not None:
            self.name = name
        if grad is not None:
            self.grad = grad

    # What it is.

    @property
    def name(self) -> str | None:
        """Its name in graphs and printouts."""
        return self._name

    @name.setter
    def name(self, name: str | None) -> None:
        self._name = name
        _core.list_variable(self)

    @property
    def label(self) -> str:
        """Its shape and dtype, as a graph shows them."""
        return _graph.label_of(self.shape, self.dtype)

    @property
    def raw_array(self) -> NdArray:
        """The same as `array`."""
        return self.array

    @property
    def device(self) -> backend.Device:
        """Where its array is."""
        index = self._device_index
        if index is None:
            return backend.get_device_from_array(self.array)
        return backend.device_at(index)

    @property
    def xp(self) -> Any:
        """`numpy` or `cupy`, or None without an array."""
        return self.device.xp if self._has_array else None

    def item(self) -> Any:
        """Its only element, as a Python number."""
        return backend.CPU.send(self.array).item()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __repr__(self) -> str:
        return self._describe(", ")

    def __str__(self) -> str:
        return self._describe(" ")

    def _describe(self, separator: str) -> str:
        prefix = f"variable {self.name}(" if self.name else "variable("
        if not self._has_array:
            return f"{prefix}None)"
        array = backend.CPU.send(self.array)
        if separator != " " and array.size == 0 and array.shape != (0,):
            return f"{prefix}[], shape={array.shape})"
        return f"{prefix}{numpy.array2string(array, separator=separator, prefix=prefix)})"

    def summary(self) -> str:
        """Its name in angle brackets, or its address."""
        return f"<variable {self.name}>" if self.name else f"<variable at {id(self):#x}>"

    def debug_print(self) -> str:
        """Its device, shape and dtype, and the mean and deviation of its values and gradient."""

        def moments(array: NdArray | None) -> str:
            if array is None:
                return "None"
            if not array.any() and array is self.grad:
                return "0"
            return f"mean={float(array.mean()):.8f}, std={float(array.std()):.8f}"

        array = self.array
        facts = {
            "device": None if array is None else getattr(self.device, "device", "CPU"),
            "backend": type(array),
            "shape": getattr(array, "shape", None),
            "dtype": getattr(array, "dtype", None),
            "statistics": moments(array),
            "grad": moments(self.grad),
        }
        return "\n".join([self.summary(), *(f"- {key}: {fact}" for key, fact in facts.items())])

    def _refuse_comparison(self, other: object = None) -> NoReturn:
        raise TypeError("a Variable has no truth value and no order: compare its `array`")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _refuse_comparison

    # Functions as methods.

    def __pos__(self) -> Self:
        return self

    def as_layout(self, layout: str | None) -> Self:
        """Itself, since the library chooses the order in memory."""
        return self

    @property
    def T(self) -> Variable:
        """It with its axes reversed."""
        return ops.transpose(self, None)

    def reshape(self, *shape: Any) -> Variable:
        """`functions.reshape`, with a tuple or with separate lengths."""
        return ops.reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> Variable:
        """`functions.transpose`, with a tuple or with separate axes."""
        return ops.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def mean(self, axis: Any = None, *, weights: Any = None, keepdims: bool = False) -> Variable:
        """`functions.average`."""
        return catena.functions.average(self, axis, weights, keepdims)

    # Its gradient.

    @property
    def grad_var(self) -> Variable | None:
        """The gradient, with its graph after a pass with `enable_double_backprop`."""
        return self._grad_var

    @grad_var.setter
    def grad_var(self, grad: Variable | None) -> None:
        if grad is not None and self._has_array and grad._has_array:
            for trait, error in ("device", TypeError), ("dtype", TypeError), ("shape", ValueError):
                given, own = getattr(grad, trait), getattr(self, trait)
                if given != own:
                    raise error(f"the gradient has the {trait} {given}, but its variable {own}")
        if grad is None:
            self._loss_scale = None
        self._grad_var = grad

    @property
    def grad(self) -> NdArray | None:
        """The gradient's array, or None. Backward passes add to it."""
        grad = self.grad_var
        return None if grad is None else grad.array

    @grad.setter
    def grad(self, grad: NdArray | None) -> None:
        self.grad_var = None if grad is None else Variable(grad, requires_grad=self.requires_grad)

    def cleargrad(self) -> None:
        """Leaves it without a gradient, which is not the same as zeros."""
        self._grad_var = self._loss_scale = None

    def zerograd(self) -> None:
        """Gives it a gradient of zeros. `cleargrad` is faster."""
        warnings.warn("`cleargrad` replaces the deprecated `zerograd`", DeprecationWarning, 2)
        self._loss_scale = None
        if not self._has_array:
            return
        grad = self._grad_var
        if grad is None or grad.creator_node is not None:
            self.grad_var = ops.full_like(self, 0, self.dtype)
        else:
            ops.assign(grad, ops.full((), 0, self.dtype, self._device_index))

    def addgrad(self, var: Variable) -> None:
        """Adds another variable's gradient, from any device, to this one's."""
        added = var.grad_var
        if added is None:
            return
        if not self._has_array:
            self._take_shape(var.shape)
        added = ops.copy(ops.copy(added, self._device_index), None)
        own = self.grad_var
        self.grad_var = added if own is None else own + added

    def copydata(self, var: Variable) -> None:
        """Copies another variable's values, from any device, into this one's array."""
        if not var._has_array:
            if not self._has_array:
                return
            var._take_shape(self.shape)
        elif not self._has_array:
            self._take_shape(var.shape)
        ops.assign(self, var)

    def _take_shape(self, shape: tuple[int, ...]) -> None:
        raise RuntimeError("a variable without an array cannot take values or gradients")

    # The graph.

    @property
    def node(self) -> VariableNode:
        """Its place in the graph, which does not keep its array."""
        return _graph.node_of(self)

    @property
    def creator_node(self) -> FunctionNode | None:
        """The function call that made it."""
        return self.node.creator_node

    @creator_node.setter
    def creator_node(self, creator: None) -> None:
        self.node.creator_node = creator

    @property
    def creator(self) -> Any:
        """The same, or the old-style `Function` behind it."""
        return self.node.creator

    @creator.setter
    def creator(self, creator: None) -> None:
        self.node.creator_node = creator

    @property
    def rank(self) -> int:
        """The number of functions on the longest path that leads to it."""
        return self.node.rank

    def retain_data(self) -> None:
        """Lets its `node` keep the array."""
        self._kept_node = self.node
        self._kept_node._data = self.array

    def backward(
        self,
        retain_grad: bool = False,
        enable_double_backprop: bool = False,
        loss_scale: float | None = None,
    ) -> None:
        """Adds to the gradient of every leaf that it depends on.

        It starts from its own `grad`, or from 1 if it has one element. With `retain_grad`
        intermediate results keep theirs too. Gradients come out `loss_scale` times as large, and an
        optimizer divides them by that.
        """
        if loss_scale is not None:
            seed = self.grad_var
            if seed is None and self.size == 1:
                self.grad_var = ops.full_like(self, loss_scale, self.dtype)
            _graph.mark_loss_scale([self], loss_scale)
        _core.backward(self, bool(retain_grad), bool(enable_double_backprop))

    def unchain(self) -> None:
        """Forgets its creator, which makes it a leaf."""
        self.node.unchain()

    def unchain_backward(self) -> None:
        """Unchains it and all before it, as truncated backpropagation needs."""
        self.__dict__.pop("_constant_creator", None)
        _core.unchain_backward(self)

    # Devices, copies and exchange.

    def to_device(self, device: DeviceSpec) -> None:
        """Moves its array and its gradient. It leaves the graph if the device is another."""
        target = backend.get_device(device)
        if not self._has_array or target == self.device:
            return
        grad = self._grad_var
        if self._device_index is None:
            self.array = target.send(self.array)
        else:
            _core.take_value(self, ops.transfer(self, target._index))
        if grad is not None:
            self._grad_var = ops.transfer(grad, target._index)

    def to_cpu(self) -> None:
        """`to_device` of the CPU."""
        self.to_device(backend.CPU)

    def to_gpu(self, device: Any = None) -> None:
        """`to_device` of a GPU, by default CuPy's current one."""
        self.to_device(backend.gpu_or_current(device))

    def to_intel64(self) -> NoReturn:
        """Raises, since Catena has no iDeep."""
        raise catena.errors.UnavailableError("iDeep")

    def to_chx(self) -> NoReturn:
        """Raises, since Catena has no ChainerX."""
        raise catena.errors.UnavailableError("ChainerX")

    def from_chx(self) -> None:
        """Does nothing, since no variable is of ChainerX."""

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __getstate__(self) -> dict[str, Any]:
        grad = self._grad_var
        kept = {key: value for key, value in self.__dict__.items() if key not in _TRANSIENT}
        # In this order each finds what it needs.
        own = {"array": self.array, "requires_grad": self.requires_grad, "name": self.name}
        return {**own, "_grad_var": None if grad is None else _constant(grad.array), **kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for key, value in state.items():
            setattr(self, key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (type(self),), self.__getstate__()

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self.__reduce__()


# What ties a variable to its graph, which no copy has.
_TRANSIENT = frozenset(("_constant_creator", "_constant_node", "_kept_node", "_twins"))
_core.set_result_type(Variable)


def _blank(kind: type[Variable]) -> Variable:
    return kind.__new__(kind)


def _constant(array: NdArray | None) -> Variable:
    variable = Variable.__new__(Variable)
    variable.array = array
    return variable


def as_variable(obj: Variable | NdArray | None) -> Variable:
    """A variable as it is, or an array as a variable that gets no gradient."""
    return obj if isinstance(obj, Variable) else _constant(obj)


def as_array(obj: Variable | NdArray) -> NdArray:
    """A variable's array, or an array as it is."""
    return obj.array if isinstance(obj, Variable) else obj


class Parameter(Variable):
    """A variable that a link owns and an optimizer updates.

    `initializer` is an array to share, or what fills the array once `shape` is known. Until its
    first `cleargrad` or backward pass, its gradient reads as NaN.
    """

    initializer: Any = None
    update_rule: Any = None
    _initial_device: backend.Device = backend.CPU
    # The value of a gradient that is made only if it is asked for.
    _pending_grad: float | None = None
    # Copies that were made before it had an array, and will share it.
    _twins: list[weakref.ref[Parameter]] | None = None

    def __init__(
        self,
        initializer: Any = None,
        shape: ShapeSpec | None = None,
        name: str | None = None,
        *,
        layout: str | None = None,
    ) -> None:
        super().__init__(name=name)
        _core.list_variable(self)
        is_array = backend.is_array(initializer)
        if is_array and layout is not None:
            initializer = Variable(initializer, layout=layout).array
        if is_array and shape is None:
            _core.set_lasting_array(self, initializer)
            self.initializer = initializer
            return
        self.initializer = catena.initializers._get_initializer(
            catena.initializers.NaN() if initializer is None else initializer
        )
        self._pending_grad = numpy.nan
        if is_array:
            self._initial_device = backend.get_device_from_array(initializer)
        if shape is not None:
            self.initialize(shape)

    @property
    def is_initialized(self) -> bool:
        """Whether it has an array. Unlike `array is None`, this works inside `static_graph`."""
        return self._has_array

    @property
    def dtype(self) -> numpy.dtype[Any]:
        """The type of its elements, or of those that its initializer will make."""
        if self._has_array:
            return super().dtype
        if getattr(self.initializer, "dtype", None) is None:
            raise RuntimeError("this parameter has no dtype until it is initialized")
        return configuration.get_dtype(self.initializer.dtype)

    @property
    def device(self) -> backend.Device:
        """Where its array is, or will be."""
        return super().device if self._has_array else self._initial_device

    def initialize(self, shape: ShapeSpec) -> None:
        """Gives it a new array of this shape from its initializer."""
        _core.run_once(lambda: self._fill(shape))
        self._serve_twins()

    def _serve_twins(self) -> None:
        for twin in filter(_is_waiting, (ref() for ref in self._twins or ())):
            _core.take_value(twin, self)
        self.__dict__.pop("_twins", None)

    def _fill(self, shape: ShapeSpec) -> None:
        initializer = catena.initializers._get_initializer(self.initializer)
        device = self.device
        values = catena.initializers.generate_array(initializer, shape, device.xp, device=device)
        self._grad_var = None
        _core.set_lasting_array(self, values)
        if self._device_index is not None:
            # The library's own memory is aligned for its kernels.
            _core.take_value(self, ops.copy(ops.detach(self), None))

    _take_shape = initialize

    @property
    def grad_var(self) -> Variable | None:
        """The gradient, with its graph after a pass with `enable_double_backprop`."""
        if self._pending_grad is not None and self._has_array:
            if self._grad_var is None:
                self._grad_var = ops.full_like(self, self._pending_grad, self.dtype)
            self._pending_grad = None
        return self._grad_var

    @grad_var.setter
    def grad_var(self, grad: Variable | None) -> None:
        Variable.grad_var.__set__(self, grad)  # type: ignore[attr-defined]
        self._pending_grad = None

    def cleargrad(self) -> None:
        """Leaves it without a gradient, also once it is initialised."""
        self._grad_var = self._pending_grad = self._loss_scale = None

    def zerograd(self) -> None:
        """Gives it a gradient of zeros, also once it is initialised."""
        super().zerograd()
        self._pending_grad = None if self._has_array else 0.0

    def to_device(self, device: DeviceSpec) -> None:
        """Moves its array and its gradient, or sets where they will be made."""
        self._initial_device = backend.get_device(device)
        super().to_device(device)

    def update(self) -> None:
        """Runs its update rule, if it has one."""
        if self.update_rule is not None:
            self.update_rule.update(self)

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        twin.__setstate__(copy.copy(self.__getstate__()))
        if not self._has_array:
            self._twins = twin._twins = self._twins or [weakref.ref(self)]
            self._twins.append(weakref.ref(twin))
        return twin


def _is_waiting(twin: Parameter | None) -> TypeGuard[Parameter]:
    return twin is not None and not twin._has_array
