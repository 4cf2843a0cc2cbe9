"""`static_graph`: a whole step as one optimised plan."""

from __future__ import annotations

import functools
import itertools
import os
import sys
import threading
import types
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy

import catena
from catena import _core, backend
from catena.errors import RecordingError
from catena.variable import Variable, as_variable

if TYPE_CHECKING:
    from catena.types import NdArray

# Where the arrays lie in a nest of containers, and what else it holds.
Outline = Hashable
_ARRAY = "array"
_PLAIN = (type(None), bool, int, float, str, numpy.dtype)
# Far more than any step keeps plans for.
_MOST_OUTLINES = 4096


def _take_apart(value: Any, arrays: list[Any]) -> Outline:
    kind: Any = type(value)
    if isinstance(value, Variable | numpy.generic) or backend.is_array(value):
        arrays.append(value)
        return _ARRAY
    if isinstance(value, _PLAIN):
        # NaN equals nothing, and 0.0 equals -0.0.
        return kind, value.hex() if isinstance(value, float) else value
    if isinstance(value, list | tuple):
        return kind, tuple([_take_apart(item, arrays) for item in value])
    if kind is dict:
        return dict, tuple([(key, _take_apart(item, arrays)) for key, item in value.items()])
    raise RecordingError(
        "static_graph: a step takes and returns variables, arrays, numbers, strings, and tuples, "
        f"lists and dicts of them, but not a {kind.__name__}. Let the step capture it"
    )


def _put_together(outline: Any, arrays: Iterator[Variable]) -> Any:
    if outline == _ARRAY:
        return next(arrays)
    kind, content = outline
    if issubclass(kind, _PLAIN):
        return float.fromhex(content) if issubclass(kind, float) else content
    if kind is dict:
        return {key: _put_together(item, arrays) for key, item in content}
    items = [_put_together(item, arrays) for item in content]
    return kind(*items) if hasattr(kind, "_fields") else kind(items)


def _as_variable(value: Any) -> Variable:
    return as_variable(numpy.asarray(value) if isinstance(value, numpy.generic) else value)


def _is_chainers_use(args: tuple[Any, ...]) -> bool:
    """Chainer wants a link first, and lets gradients through, which a plan's border would stop."""
    return bool(args) and isinstance(args[0], catena.Link)


class _ForeignArrays:
    """The arrays of NumPy and CuPy that a step meets while it is recorded.

    One that it writes to, or that was there in its run before too, is captured: the plan uses it in
    place. Any other was made in the step, and becomes data of the plan.
    """

    def __init__(self) -> None:
        self._captured: dict[Hashable, Variable] = {}
        self._met: weakref.WeakValueDictionary[int, NdArray] = weakref.WeakValueDictionary()
        self._met_before = self._met

    def start_run(self) -> None:
        self._met_before, self._met = self._met, weakref.WeakValueDictionary()

    def adopt(self, array: NdArray, is_written: bool) -> Variable:
        whole = array
        while backend.is_array(whole.base):
            whole = whole.base
        device = backend.get_device_from_array(array)
        address = array.ctypes.data if device == backend.CPU else array.data.ptr
        key = address, array.shape, array.strides, array.dtype
        if key not in self._captured and (is_written or id(whole) in self._met_before):
            self._captured[key] = _core.share_array(array)
        self._met[id(whole)] = whole
        if key in self._captured:
            return self._captured[key]
        values = array if device == backend.CPU else array.get()
        return _core.copy_as_host_data(numpy.array(values, order="C"), device._index)


class _CarriedValues:
    """The attributes that a step carries. Between its calls their objects have them."""

    def __init__(self) -> None:
        self._states: dict[tuple[int, str], tuple[weakref.ref[Any], _core.CarriedState]] = {}

    def state_of(self, owner: object, name: str) -> _core.CarriedState:
        key = id(owner), name
        if key not in self._states or self._states[key][0]() is not owner:
            self._states[key] = weakref.ref(owner), _core.CarriedState()
            self._states[key][1].start_from(vars(owner).get(name))
        return self._states[key][1]

    def _each(self) -> Iterator[tuple[dict[str, Any], str, _core.CarriedState]]:
        for (_, name), (ref, state) in self._states.items():
            if (owner := ref()) is not None:
                yield vars(owner), name, state

    def take(self) -> None:
        for attributes, name, state in self._each():
            state.start_from(attributes.get(name))

    def cut_graphs(self) -> None:
        for _, _, state in self._each():
            if (value := state.get()) is not None:
                state.start_from(_core.ops.detach(value))

    def hand_back(self) -> None:
        for attributes, name, state in self._each():
            attributes[name] = state.get()


class _Recording(threading.local):
    arrays: _ForeignArrays | None = None
    carried: _CarriedValues | None = None


_recording = _Recording()


def adopt(array: NdArray, is_written: bool) -> Variable:
    if _recording.arrays is None:
        return _core.share_array(array)
    return _recording.arrays.adopt(array, is_written)


class CarriedState:
    """An attribute that one call of a model leaves for the next: `h = CarriedState()` in its class.

    It holds a variable or None. Unlike a plain attribute it works under `static_graph`, where it
    leaves each step without its graph.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if _recording.carried is None:
            return instance.__dict__.get(self._name)
        return _recording.carried.state_of(instance, self._name).get()

    def __set__(self, instance: Any, value: Any) -> None:
        if _recording.carried is None:
            instance.__dict__[self._name] = value
        else:
            _recording.carried.state_of(instance, self._name).set(value)


class StaticGraph:
    """What `static_graph` returns. Calls from several threads take turns."""

    def __init__(
        self, function: Callable[..., Any], verify: bool, tolerance: float, max_plans: int
    ) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._options = bool(verify), float(tolerance), max_plans
        self._plans = _core.Plans(*self._options)
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        # For each outline of arguments: its number, and the outlines of results that it has had.
        self._outlines: dict[Outline, tuple[int, list[Outline]]] = {}
        self._foreign = _ForeignArrays()
        self._carried = _CarriedValues()
        self._name = getattr(function, "__name__", "")
        _graphs.add(self)

    def _recover_from_fork(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            # Its thread is gone, and may have left the plans in a state that cannot be destroyed.
            _abandoned.append(self._plans)
            self._lock, self._plans = threading.RLock(), _core.Plans(*self._options)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        method = types.MethodType(self._function, instance)
        if _is_chainers_use((instance,)):
            return method
        key = f"_static_graph_{self._name}"
        # A copy of an object has the original's step.
        if key not in vars(instance) or vars(instance)[key]._function.__self__ is not instance:
            vars(instance)[key] = StaticGraph(method, *self._options)
        return vars(instance)[key]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _core.is_recording() or _recording.carried is not None or _is_chainers_use(args):
            return self._function(*args, **kwargs)
        arrays: list[Any] = []
        outline = _take_apart((args, kwargs), arrays)
        with self._lock:
            if outline not in self._outlines:
                if len(self._outlines) == _MOST_OUTLINES:
                    del self._outlines[next(iter(self._outlines))]
                self._outlines[outline] = next(self._numbers), []
            number, endings = self._outlines[outline]
            body = functools.partial(self._record, outline, endings)
            self._carried.take()
            results: Sequence[Variable]
            if catena.config.use_static_graph:
                results, (ending,) = self._plans.run(body, arrays, (number,))
            else:
                results, (ending,) = body([_as_variable(each) for each in arrays], ())
                self._carried.cut_graphs()
            self._carried.hand_back()
        result, observation = _put_together(endings[ending], iter(results))
        if observation:
            catena.report(observation)
        return result

    def _record(
        self, outline: Outline, endings: list[Outline], arrays: Sequence[Variable], words: object
    ) -> tuple[list[Any], tuple[int]]:
        args, kwargs = _put_together(outline, iter(arrays))
        observation: dict[str, Any] = {}
        self._foreign.start_run()
        _recording.arrays, _recording.carried = self._foreign, self._carried
        try:
            with _catching_reports(observation):
                result = self._function(*args, **kwargs)
            results: list[Any] = []
            ending = _take_apart((result, observation), results)
            results = [_core.ops.detach(each) for each in results]
        finally:
            _recording.arrays = _recording.carried = None
        if ending not in endings:
            endings.append(ending)
        return results, (endings.index(ending),)

    def plan(self) -> str:
        """The plan that ran last, with a line for each task."""
        with self._lock:
            return self._plans.describe()

    def statistics(self) -> dict[str, float]:
        """Counts of calls, plans and tasks, and the size of the arena."""
        with self._lock:
            return self._plans.statistics()

    def reset(self) -> None:
        """Drops all plans, so that the next call sees captured values anew."""
        with self._lock:
            self._plans.reset()
            self._foreign = _ForeignArrays()

    def __reduce__(self) -> str | tuple[Any, ...]:
        if getattr(sys.modules.get(self.__module__), self._name, None) is self:
            return self._name
        return StaticGraph, (self._function, *self._options)


_graphs: weakref.WeakSet[StaticGraph] = weakref.WeakSet()
_abandoned: list[_core.Plans] = []


def _recover_all_from_fork() -> None:
    for graph in _graphs:
        graph._recover_from_fork()


os.register_at_fork(after_in_child=_recover_all_from_fork)


def _catching_reports(observation: dict[str, Any]) -> Any:
    try:
        reporter = catena.get_current_reporter()
    except IndexError:
        return backend.CPU.create_context()
    return reporter.scope(observation)


def static_graph(
    function: Callable[..., Any] | None = None,
    *,
    verify: bool = False,
    tolerance: float = 1e-3,
    max_plans: int = 32,
    force_test_define_by_run: bool = False,
    minimize_cache_size: bool = False,
    verbosity_level: int = 0,
    enable_double_backprop: bool = False,
) -> Any:
    """Makes a function, usually a whole training step, run as one optimised plan.

    The function runs only to be recorded, so the numbers that it captures and the branches that it
    takes stay as they were then: pass what changes as an array. Arrays reach it as variables, and
    its results have no graph. `verify` also runs the function at each call, and compares. While
    `config.use_static_graph` is False, each call runs the function itself, and no plan.

    On a method of a link, where Chainer has it, it leaves the method as it is, so that gradients
    pass. `static_graph(link.method)` does make plans. The last four options are Chainer's, and have
    no effect.
    """
    wrap = functools.partial(StaticGraph, verify=verify, tolerance=tolerance, max_plans=max_plans)
    return wrap if function is None else wrap(function)


def static_code(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Chainer's mark for code that must run at each call. Inside a plan it cannot, and raises."""
    if function is None:
        return static_code

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        if _core.is_recording():
            raise RecordingError(f"static_code: a replay would not run {function.__name__}")
        return function(*args, **kwargs)

    return run
