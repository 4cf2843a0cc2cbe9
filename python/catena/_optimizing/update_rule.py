"""What updates one parameter."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy

import catena
from catena import _core, backend
from catena._core import ops
from catena._optimizing import gradients, replay
from catena._optimizing.hook_table import HookTable
from catena._optimizing.hyperparameter import Hyperparameter
from catena.errors import UnavailableError
from catena.variable import Parameter, Variable

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer

# As the C++ library names it. Chainer's files lack it.
_MASTER_KEY = "fp32_value"


class UpdateRule:
    """Updates one parameter from its gradient, and keeps the state that this needs.

    A subclass overrides `init_state`, and `update_core` or `update_core_cpu` and `update_core_gpu`.
    `t` counts its updates, the current one included. It does nothing unless `enabled`.
    """

    is_elementwise = False
    t = replay.Count()
    _t = 0
    _state: dict[str, Any] | None = None
    _uses_fp32 = False
    # A parameter that was never initialised has a count in a file, but no state.
    _awaits_shape = False
    # The values of a parameter of a half type, in float32.
    _master: Variable | None = None
    # Where GradientNoise keeps its number for a plan to read.
    _noise_deviation: Variable | None = None

    def __init__(self, parent_hyperparam: Hyperparameter | None = None) -> None:
        self.enabled = True
        self.hyperparam = Hyperparameter(parent_hyperparam)
        self._hooks = HookTable()

    @property
    def state(self) -> Any:
        """Its arrays and numbers by name, or None before the first update."""
        return self._state

    def add_hook(
        self, hook: Callable[..., Any], name: str | None = None, timing: str = "auto"
    ) -> None:
        """Has `hook(rule, param)` called before ("pre") or after ("post") each update.

        By default the name and the timing are the hook's own.
        """
        self._hooks.add(hook, name, timing)

    def remove_hook(self, name: str) -> None:
        """Removes the hook of this name."""
        del self._hooks[name]

    def use_fp32_update(self, flag: bool = True) -> None:
        """Makes it update a float32 copy of a float16 parameter, so that small steps add up."""
        self._uses_fp32 = flag
        if not flag:
            self._master = None

    def update(self, param: Variable) -> None:
        """Counts, and runs the hooks and `update_core`."""
        replay.watch(self, type(self)._describe)
        if not self.enabled:
            return
        replay.refuse_in_step(
            type(self).__name__,
            "the rule is written in Python",
            "use a built-in optimizer, or update between the steps",
        )
        self.t += 1
        target = self._begin(param)
        self.update_core(target)
        self._finish(param, target)

    def update_core(self, param: Variable) -> None:
        """Changes the parameter's array in place, by the method for its device."""
        device = param.device
        with device.create_context():
            (self.update_core_cpu if device == backend.CPU else self.update_core_gpu)(param)

    def update_core_cpu(self, param: Variable) -> None:
        """`update_core` on NumPy's arrays."""
        raise NotImplementedError(f"{type(self).__name__} has no update_core_cpu")

    def update_core_gpu(self, param: Variable) -> None:
        """`update_core` on CuPy's arrays."""
        raise NotImplementedError(f"{type(self).__name__} has no update_core_gpu")

    def update_core_chainerx(self, param: Variable) -> NoReturn:
        """Raises, since Catena has no ChainerX."""
        raise UnavailableError("ChainerX")

    def init_state(self, param: Variable) -> None:
        """Fills `state`, before the first update. Its arrays follow the parameter's device."""

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads `t` and the state."""
        if isinstance(serializer, catena.Deserializer):
            self._load(serializer)
            return
        serializer("t", self.t)
        for name, value in (self.state or {}).items():
            serializer(name, value)
        if self._master is not None:
            serializer(_MASTER_KEY, self._master.array)

    def _load(self, source: AbstractSerializer) -> None:
        self.t = int(source("t", self.t))
        if self._state is None:
            self._load_first_state(source)
        else:
            loaded = {name: source(name, value) for name, value in self.state.items()}
            if any(loaded[name] is None and old is not None for name, old in self.state.items()):
                self._reset()
            else:
                self.state.update(loaded)
        if self._uses_fp32:
            old = None if self._master is None else self._master.array
            values = load_optional(source, _MASTER_KEY, old)
            if values is not old:
                self._master = None if values is None else lasting_variable(values)

    def _serialize_for(self, param: Variable, serializer: AbstractSerializer, path: str) -> None:
        """`serialize`, by a caller that knows the parameter."""
        self._awaits_shape = not param._has_array
        self.serialize(serializer)

    def _load_first_state(self, source: AbstractSerializer) -> None:
        # Only `init_state` knows the names, and the parameter may have no shape yet.
        self._start(Variable(numpy.zeros(1, numpy.float32), grad=numpy.zeros(1, numpy.float32)))
        names = list(self.state)
        self._reset()
        may_lack_state = not self.enabled or self.t == 0 or self._awaits_shape
        loaded = {
            name: load_optional(source, name) if may_lack_state else source(name, None)
            for name in names
        }
        # Without names, `init_state` may still have other work to do on the real parameter.
        if loaded and all(value is not None for value in loaded.values()):
            self._state = {}
            self.state.update(loaded)

    def _reset(self) -> None:
        self._state = None

    def _start(self, param: Variable) -> None:
        self._state = {}
        try:
            with param.device.create_context():
                self.init_state(param)
        except BaseException:
            self._reset()
            raise

    def _prepare(self, param: Variable) -> None:
        """Makes the state, or brings it to the parameter's device."""
        if self._state is None:
            self._start(param)
        state, device = self.state, param.device
        for name, value in state.items():
            if backend.is_array(value) and not device.is_array_supported(value):
                state[name] = device.send(value)

    def _begin(self, param: Variable) -> Variable:
        """All that comes before `update_core`. Returns the variable to update."""
        target = self._in_float32(param) if self._uses_fp32 else param
        if param._has_array:
            self._pass_gradient(param, target)
            self._prepare(target)
        for hook in self._hooks.due("pre"):
            hook(self, target)
        return target

    def _finish(self, param: Variable, target: Variable) -> None:
        for hook in self._hooks.due("post"):
            hook(self, target)
        if target is not param and param._has_array:
            ops.assign(param, target)
            target._grad_var = None

    @staticmethod
    def _pass_gradient(param: Variable, target: Variable) -> None:
        grad, scale = param._grad_var, param._loss_scale
        if grad is None or (scale is None and target is param):
            return
        true_grad = gradients.unscaled(grad, scale)
        if scale is not None:
            param._grad_var = ops.cast(true_grad, param.dtype)
            param._loss_scale = None
        if target is not param:
            target._grad_var = true_grad

    def _in_float32(self, param: Variable) -> Variable:
        if not param._has_array:
            dtype = getattr(getattr(param, "initializer", None), "dtype", None)
            if dtype is None or not gradients.is_half(param.dtype):
                return param
            return Parameter(catena.initializers.NaN(numpy.float32))
        if not gradients.is_half(param.dtype):
            return param
        master, index = self._master, param._device_index
        if master is None or master.shape != param.shape:
            master = _core.run_once(lambda: gradients.widened(param))
        elif master._device_index != index:
            master = _core.run_once(lambda: ops.transfer(self._master, index))
        # Inside a plan a constant cannot hold a gradient.
        master.requires_grad = True
        self._master = master
        # Where something else has written to the parameter, its new value counts.
        current, exact = gradients.widened(param), ops.detach(master)
        change = current - gradients.widened(ops.cast(exact, param.dtype))
        ops.assign(master, ops.where(ops.cast(change, numpy.bool_), current, exact))
        return master

    def _describe(self) -> Hashable:
        """What a plan depends on."""
        hooks = self._hooks.describe() if self._hooks else None
        return self.enabled, self._uses_fp32, id(self._master), hooks


def load_optional(source: AbstractSerializer, key: str, value: Any = None) -> Any:
    """What the deserializer returns, or the value itself if the file lacks the key."""
    try:
        return source(key, value)
    except KeyError:
        return value


def lasting_variable(array: Any) -> Variable:
    """A constant over the array, which a plan uses in place."""
    variable = Variable(requires_grad=False)
    _core.set_lasting_array(variable, array)
    return variable
