"""The base of all links: parameters with the computation that uses them."""

from __future__ import annotations

import contextlib
import copy
import numbers
import warnings
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy

import catena
from catena import _load_journal, backend, initializers
from catena.device_resident import DeviceResident, DeviceResidentsVisitor
from catena.link_hook import LinkCall, LinkHook, _call_with_hooks, _open_blocks
from catena.serializer import AbstractSerializer, Deserializer
from catena.variable import Parameter, Variable

if TYPE_CHECKING:
    from catena.sequential import Sequential
    from catena.types import DTypeSpec, InitializerSpec, ShapeSpec


class Link(DeviceResident):
    """A layer. A subclass assigns its parameters inside `init_scope` and defines `forward`.

    Each keyword argument adds a parameter of that shape, or of a pair of shape and dtype.
    """

    name: str | None
    forward: Any
    _within_init_scope = False
    _local_link_hooks: OrderedDict[str, LinkHook] | None = None
    # Whether `__init__` has run, and neither a hook nor another base class has a part in a call.
    _calls_forward_alone = False

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._params: set[str] = set()
        self._persistent: set[str] = set()
        self._calls_forward_alone = self._local_link_hooks is None and not self._mixed_in_call()
        self.name = None
        for name, spec in params.items():
            is_pair = isinstance(spec, tuple) and len(spec) == 2
            has_dtype = is_pair and not isinstance(spec[1], numbers.Integral)
            self.add_param(name, *(spec if has_dtype else (spec,)))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs `forward`, between the hooks if there are any."""
        if self._calls_forward_alone and not _open_blocks:
            return self.forward(*args, **kwargs)
        self._require_init()
        forward = self._mixed_in_call() or self.forward
        return _call_with_hooks(LinkCall(self, args, kwargs), forward, self._local_link_hooks or {})

    def _mixed_in_call(self) -> Any:
        return getattr(super(), "__call__", None)  # noqa: B004

    def _require_init(self) -> None:
        if "_params" not in self.__dict__:
            raise RuntimeError("Link.__init__() has not been called.")

    @classmethod
    def from_params(cls, *args: Any, **kwargs: Any) -> Self:
        """Makes a link around parameters that exist, in the subclasses that can."""
        raise NotImplementedError(f"{cls.__name__} has no from_params")

    # Registration.

    @property
    def within_init_scope(self) -> bool:
        """Whether an assignment registers now."""
        return self._within_init_scope

    @contextlib.contextmanager
    def init_scope(self) -> Iterator[None]:
        """A scope in which assigning a parameter, or a link to a `Chain`, registers it."""
        self._require_init()
        was_inside, self._within_init_scope = self._within_init_scope, True
        try:
            yield
        finally:
            self._within_init_scope = was_inside

    def __setattr__(self, name: str, value: Any) -> None:
        if self._within_init_scope:
            self._register(name, value)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name)
        self._unregister(name)

    def _register(self, name: str, value: object) -> None:
        if isinstance(value, Parameter):
            value.name = name
            if self._device != backend.CPU:
                value.to_device(self._device)
            self._unregister(name)
            self._params.add(name)

    def _unregister(self, name: str) -> None:
        self._params.discard(name)
        self._persistent.discard(name)

    def _require_free(self, name: str, role: str) -> None:
        self._require_init()
        if name in self.__dict__:
            raise AttributeError(f"cannot register a new {role} {name}: attribute exists")

    def add_param(
        self,
        name: str,
        shape: ShapeSpec | None = None,
        dtype: DTypeSpec = numpy.float32,
        initializer: InitializerSpec = None,
    ) -> None:
        """Adds a parameter. Without an initializer it is of `dtype`, and filled with NaN."""
        self._require_free(name, "parameter")
        param = Parameter(initializers.NaN(dtype) if initializer is None else initializer, shape)
        with self.init_scope():
            setattr(self, name, param)

    def add_persistent(self, name: str, value: Any) -> None:
        """Adds an attribute that is saved, loaded and moved with the link, but not trained."""
        self._require_free(name, "persistent value")
        self.__dict__[name] = value
        self.register_persistent(name)

    def register_persistent(self, name: str) -> None:
        """Makes an attribute that exists a persistent value."""
        self._require_init()
        if not hasattr(self, name):
            raise AttributeError(f"cannot make {name} a persistent value: no such attribute")
        self._unregister(name)
        self._persistent.add(name)

    # The tree. Its order is the link's own parameters by name, then its children.

    def _child_links(self) -> Sequence[Link]:
        return ()

    def _child_keys(self) -> Iterable[Any]:
        return ()

    def _named_children(self) -> Iterator[tuple[str, Link]]:
        return zip(map(str, self._child_keys()), self._child_links(), strict=True)

    def children(self) -> Iterator[Link]:
        """The links directly below it."""
        yield from self._child_links()

    def params(self, include_uninit: bool = True) -> Iterator[Parameter]:
        """All parameters in the tree, if asked only those that have an array."""
        own = self.__dict__
        for name in sorted(self._params):
            if include_uninit or own[name]._has_array:
                yield own[name]
        for child in self._child_links():
            yield from child.params(include_uninit)

    def namedparams(self, include_uninit: bool = True) -> Iterator[tuple[str, Parameter]]:
        """The same with their paths, such as "/hidden/W"."""
        own = self.__dict__
        for name in sorted(self._params):
            if include_uninit or own[name]._has_array:
                yield f"/{name}", own[name]
        for name, child in self._named_children():
            for path, param in child.namedparams(include_uninit):
                yield f"/{name}{path}", param

    def links(self, skipself: bool = False) -> Iterator[Link]:
        """All links in the tree, each before its children."""
        if not skipself:
            yield self
        for child in self._child_links():
            yield from child.links()

    def namedlinks(self, skipself: bool = False) -> Iterator[tuple[str, Link]]:
        """The same with their paths. Its own is "/"."""
        if not skipself:
            yield "/", self
        for name, child in self._named_children():
            for path, link in child.namedlinks():
                yield f"/{name}{path.removesuffix('/')}", link

    def count_params(self) -> int:
        """The number of elements in all parameters. It warns of each that has no array yet."""
        count = 0
        for path, param in self.namedparams():
            if param.is_initialized:
                count += param.size
            else:
                warnings.warn(f"{path} has no array yet, and is not counted", stacklevel=2)
        return count

    # Gradients and updates.

    def cleargrads(self) -> None:
        """Leaves all parameters without a gradient, ready for a backward pass."""
        for param in self.params():
            param.cleargrad()

    def zerograds(self) -> None:
        """Gives all parameters a gradient of zeros. `cleargrads` is faster."""
        warnings.warn("zerograds is deprecated. Use cleargrads.", DeprecationWarning, stacklevel=1)
        for param in self.params():
            param.zerograd()

    def addgrads(self, link: Link) -> None:
        """Adds the gradients of a link of the same structure, from any device."""
        for name in self._params:
            self.__dict__[name].addgrad(link.__dict__[name])
        for child, other in self._paired_children(link):
            child.addgrads(other)

    def _paired_children(self, link: Link) -> list[tuple[Link, Link]]:
        others = dict(link._named_children())
        return [(child, others[name]) for name, child in self._named_children()]

    def _update_rules(self) -> list[Any]:
        return [param.update_rule for param in self.params() if param.update_rule is not None]

    def enable_update(self) -> None:
        """Lets the optimizer that is set up change all parameters."""
        for rule in self._update_rules():
            rule.enabled = True

    def disable_update(self) -> None:
        """Freezes all parameters. It has an effect only after the optimizer's `setup`."""
        for rule in self._update_rules():
            rule.enabled = False

    @property
    def update_enabled(self) -> bool:
        """Whether an optimizer will change any parameter."""
        return any(rule.enabled for rule in self._update_rules())

    # Copies.

    def copy(self, mode: str = "share") -> Self:
        """A copy of the tree, with new parameters.

        With "share" they use the same arrays and have gradients of their own. With "copy" all is
        duplicated, and with "init" the initializers then draw new values.
        """
        if mode == "share":
            return self._sharing_copy()
        if mode not in ("copy", "init"):
            raise ValueError(f"mode is {mode!r}, not 'share', 'copy' or 'init'")
        kept = self._kept_by_copies()
        if mode == "init":
            # A duplicate of an initializer's generator would give every copy the same values.
            kept += [getattr(param.initializer, "rng", None) for param in self.params()]
        twin = copy.deepcopy(self, {id(part): part for part in kept})
        if mode == "init":
            for param in twin.params(include_uninit=False):
                if callable(param.initializer):
                    param.initialize(param.shape)
        return twin

    def _kept_by_copies(self) -> list[Any]:
        return []

    def _sharing_copy(self) -> Self:
        twin = copy.copy(self)
        twin.name = None
        twin._params, twin._persistent = set(self._params), set(self._persistent)
        twin._local_link_hooks = copy.copy(self._local_link_hooks)
        for name in self._params:
            param = twin.__dict__[name] = copy.copy(self.__dict__[name])
            param.cleargrad()
        return twin

    def repeat(self, n_repeat: int, mode: str = "init") -> Sequential:
        """A `Sequential` of this many copies."""
        return catena.Sequential(*(self.copy(mode) for _ in range(n_repeat)))

    def copyparams(self, link: Link, copy_persistent: bool = True) -> None:
        """Takes the values of a link of the same structure, from any device."""
        own, given = self.__dict__, link.__dict__
        for name in sorted(self._params):
            own[name].copydata(given[name])
        for name in self._persistent if copy_persistent else ():
            if backend.is_array(own[name]) and backend.is_array(given[name]):
                backend.copyto(own[name], given[name])
            else:
                value = copy.deepcopy(given[name])
                own[name] = self._device.send(value) if backend.is_array(value) else value
        for child, other in self._paired_children(link):
            child.copyparams(other, copy_persistent)

    # Devices and files.

    def device_resident_accept(self, visitor: DeviceResidentsVisitor) -> None:
        """Shows the visitor its parameters, its persistent arrays and its children."""
        super().device_resident_accept(visitor)
        own = self.__dict__
        for name in sorted(self._params | self._persistent):
            if isinstance(own.get(name), Variable):
                visitor.visit_variable(own[name])
            elif backend.is_array(own.get(name)):
                own[name] = visitor.visit_array(own[name])
        for child in self._child_links():
            child.device_resident_accept(visitor)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the parameters and persistent values of the tree."""
        own = self.__dict__
        earlier = {name: own[name] for name in self._persistent}
        _load_journal.on_failure(lambda: own.update(earlier))
        for name in sorted(self._params) + sorted(self._persistent):
            value = own[name]
            if isinstance(value, Variable):
                _load_journal.serialize_variable(serializer, name, value)
            else:
                loaded = serializer(name, value)
                is_new_array = loaded is not value and backend.is_array(loaded)
                own[name] = self._device.send(loaded) if is_new_array else loaded
        if self._local_link_hooks and isinstance(serializer, Deserializer):
            for hook in self._local_link_hooks.values():
                hook._load_late_state(self, serializer)
        for name, child in self._named_children():
            child.serialize(serializer[name])

    # Hooks.

    @property
    def local_link_hooks(self) -> OrderedDict[str, LinkHook]:
        """The hooks of this link alone, by name."""
        if self._local_link_hooks is None:
            self._local_link_hooks = OrderedDict()
            self._calls_forward_alone = False
        return self._local_link_hooks

    def add_hook(self, hook: LinkHook, name: str | None = None) -> Self:
        """Registers a hook under a name, by default its own, and returns the link."""
        if not isinstance(hook, LinkHook):
            raise TypeError(f"a link's hook must be a LinkHook, not {type(hook)}")
        name = hook.name if name is None else name
        if name in self.local_link_hooks:
            raise KeyError(f"Hook {name} already exists")
        hook.added(self)
        self.local_link_hooks[name] = hook
        return self

    def delete_hook(self, name: str) -> None:
        """Removes the hook of this name."""
        if name not in self.local_link_hooks:
            raise KeyError(f"Hook {name} does not exist")
        self.local_link_hooks.pop(name).deleted(self)

    # Printing.

    @property
    def printable_specs(self) -> Iterator[tuple[str, Any]]:
        """The names and values that `str` shows."""
        return iter(())

    def __str__(self) -> str:
        specs = ", ".join(f"{name}={value}" for name, value in self.printable_specs)
        return f"{type(self).__name__}({specs})"
