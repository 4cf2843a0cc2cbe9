"""Rules whose arithmetic is the C++ library's, and their update of many parameters in one call."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Hashable, Sequence
from typing import Any, ClassVar

import numpy

from catena import _core, backend
from catena._core import ops
from catena._optimizing import gradients, replay
from catena._optimizing.hyperparameter import Hyperparameter
from catena._optimizing.update_rule import UpdateRule, lasting_variable
from catena.errors import ShapeError
from catena.serializer import AbstractSerializer, Deserializer
from catena.variable import Parameter, Variable

_editions = itertools.count()


class LibraryRule(UpdateRule):
    """The base of the built-in rules.

    The state is kept as variables, which the library reads at no cost. Once `state` has been asked
    for, its arrays are the truth, and the variables follow them.
    """

    is_elementwise = True
    # The library's name for the rule, and its settings in the library's order.
    _formula: ClassVar[str]
    _defaults: ClassVar[dict[str, Any]]
    _initial_state: ClassVar[dict[str, float]] = {}
    # A rule in which one of these is replaced must be run by itself.
    _steps: ClassVar[tuple[str, ...]] = (
        "update", "update_core", "update_core_cpu", "update_core_gpu",
    )  # fmt: skip
    _own_steps: ClassVar[list[Any]] = []
    # Numbers that the library takes after the hyperparameters.
    _more_settings: tuple[float, ...] = ()
    # The values of `state` that the variables stand for, or None while nobody has seen it.
    _shown: tuple[Any, ...] | None = None
    _device_index: int | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_formula" in vars(cls):
            cls._own_steps = [getattr(cls, name) for name in cls._steps]

    def __init__(self, parent_hyperparam: Hyperparameter | None, **settings: Any) -> None:
        if parent_hyperparam is None:
            parent_hyperparam = Hyperparameter()
            parent_hyperparam._own.update(self._defaults)
        super().__init__(parent_hyperparam)
        given = {name: value for name, value in settings.items() if value is not None}
        self.hyperparam._own.update(given)
        self._bind({})

    @property
    def state(self) -> Any:
        """Its arrays by name, which may be written or replaced, or None before the first update."""
        if self._shown is None and self._state is not None:
            self._state.update({name: each.array for name, each in self._variables.items()})
            self._shown = tuple(self._state.values())
        return self._state

    def init_state(self, param: Variable) -> None:
        """Makes the state. That of a half type is float32, where small squares do not underflow."""
        dtype = numpy.float32 if gradients.is_half(param.dtype) else param.dtype
        initial = self._state_to_make()
        fresh = _core.run_once(
            lambda: {name: ops.full_like(param, value, dtype) for name, value in initial.items()}
        )
        if self._state is None:
            self._state = {}
        if self._shown is None:
            self._bind(fresh, param._device_index)
        else:
            self._state.update({name: each.array for name, each in fresh.items()})

    def update(self, param: Variable) -> None:
        """Counts, runs the hooks, and updates the parameter."""
        if not (_core.is_recording() and self.enabled and _is_as_built(self)):
            return super().update(param)
        replay.watch(self, LibraryRule._describe)
        return _run_together([self], [param])

    def update_core_cpu(self, param: Variable) -> None:
        """Applies the library's formula, unless the parameter has no gradient."""
        grad = param._grad_var
        if grad is not None and param._has_array:
            self._prepare(param)
            _core.update([self._turn(param)], [grad])

    def update_core_gpu(self, param: Variable) -> None:
        """The same as `update_core_cpu`, since the library serves both."""
        LibraryRule.update_core_cpu(self, param)

    def _serialize_for(self, param: Variable, serializer: AbstractSerializer, path: str) -> None:
        super()._serialize_for(param, serializer, path)
        if not (isinstance(serializer, Deserializer) and param._has_array and self.state):
            return
        for name in self._state_to_make().keys() & self.state.keys():
            array = self.state[name]
            if not _is_floating(array) or array.shape != param.shape:
                misfit = f"{array.dtype} of shape {array.shape} does not fit {param.shape}"
                raise ShapeError(f"cannot load the state {path}/{name}: {misfit}")

    def _state_to_make(self) -> dict[str, float]:
        return self._initial_state

    def _turn(self, param: Variable) -> Any:
        return _turns_of([self], [param])[0]

    def _bind(self, variables: dict[str, Variable], device_index: int | None = None) -> None:
        self._variables = variables
        self._device_index = device_index
        self._edition = next(_editions)

    def _reset(self) -> None:
        self._state = self._shown = None
        self._bind({})

    def _is_stale(self) -> bool:
        """Whether an array of `state` was added, removed or replaced."""
        state, shown = self._state, self._shown
        if state is None or shown is None:
            return False
        return len(state) != len(shown) or not all(map(operator.is_, state.values(), shown))

    def _prepare(self, param: Variable) -> None:
        index = param._device_index
        if self._state is None:
            self._start(param)
        if self._device_index == index and not self._is_stale():
            return
        if self._shown is None:
            old = self._variables.items()
            moved = _core.run_once(lambda: {name: ops.transfer(each, index) for name, each in old})
            self._bind(moved, index)
            return
        super()._prepare(param)
        arrays = [(name, value) for name, value in self.state.items() if _is_floating(value)]
        self._bind({name: lasting_variable(value) for name, value in arrays}, index)
        self._shown = tuple(self.state.values())

    def _describe(self) -> Hashable:
        return super()._describe(), self._edition, self._is_stale()


def _is_floating(value: Any) -> bool:
    return backend.is_array(value) and value.dtype.kind not in "biu"


def _has_own_steps(kind: type) -> bool:
    return issubclass(kind, LibraryRule) and kind._own_steps == [
        getattr(kind, name) for name in kind._steps
    ]


def _is_as_built(rule: LibraryRule) -> bool:
    return _has_own_steps(type(rule)) and vars(rule).keys().isdisjoint(rule._steps)


def _turns_of(rules: Sequence[LibraryRule], targets: Sequence[Variable]) -> list[Any]:
    turns = []
    # Neighbours mostly share their settings.
    last_source = last_defaults = None
    settings: tuple[Any, ...] = ()
    for rule, target in zip(rules, targets, strict=True):
        source, defaults = rule.hyperparam, rule._defaults
        if not source._own and source._parent is not None:
            source = source._parent
        if source is not last_source or defaults is not last_defaults:
            last_source, last_defaults = source, defaults
            settings = tuple(map(source._merged().get, defaults, defaults.values()))
        turns.append(
            (rule._formula, settings + rule._more_settings, rule._t, target, rule._variables)
        )
    return turns


def _run_together(rules: Sequence[LibraryRule], params: Sequence[Variable]) -> None:
    replay.count_update(rules)
    ready, targets, grads, unfinished = [], [], [], []
    for rule, param in zip(rules, params, strict=True):
        target = param
        if rule._hooks or rule._uses_fp32 or param._loss_scale is not None:
            target = rule._begin(param)
            unfinished.append((rule, param, target))
        grad = target._grad_var
        if grad is None or not target._has_array:
            continue
        if rule._device_index != target._device_index or rule._shown is not None:
            rule._prepare(target)
        ready.append(rule)
        targets.append(target)
        grads.append(grad)
    if _core.is_recording():
        replay.repeat_turns(_turns_of, ready, targets, grads=grads)
    else:
        _core.update(_turns_of(ready, targets), grads)
    for rule, param, target in unfinished:
        rule._finish(param, target)


def update_parameters(params: Sequence[Parameter]) -> None:
    """Does what `param.update()` does for each, with one call for all built-in rules."""
    rules, gathered = [], []
    last_kind, is_built_in = None, False
    for param in params:
        rule = param.update_rule
        if type(rule) is not last_kind:
            last_kind = type(rule)
            is_built_in = _has_own_steps(last_kind)
        if not (
            is_built_in
            and type(param).update is Parameter.update
            and rule.__dict__.keys().isdisjoint(rule._steps)
        ):
            param.update()
        elif rule.enabled:
            rules.append(rule)
            gathered.append(param)
    _run_together(rules, gathered)
