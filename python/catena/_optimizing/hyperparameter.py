"""The settings of optimizers and their rules."""

from __future__ import annotations

from typing import Any

from catena._optimizing import replay


class Hyperparameter:
    """Settings as attributes. One that it lacks is its parent's, and follows changes there."""

    _own: dict[str, Any]
    _parent: Hyperparameter | None

    def __init__(self, parent: Hyperparameter | None = None) -> None:
        self._own = {}
        self._parent = parent

    @property
    def parent(self) -> Hyperparameter | None:
        """Where it finds what it lacks."""
        return self._parent

    def get_dict(self) -> dict[str, Any]:
        """All settings by name, the inherited ones too."""
        replay.watch(self, repr)
        return dict(self._merged())

    def _merged(self) -> dict[str, Any]:
        """The same, for code that each replay runs again. The result must not be changed."""
        if self._parent is None:
            return self._own
        inherited = self._parent._merged()
        return inherited | self._own if self._own else inherited

    def __getattr__(self, name: str) -> Any:
        if name in ("_own", "_parent") or name not in (settings := self._merged()):
            raise AttributeError(f"there is no hyperparameter {name!r}")
        replay.watch(self, repr)
        return settings[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or hasattr(type(self), name):
            super().__setattr__(name, value)
            return
        replay.refuse_in_step("Hyperparameter", f"a replay would not set {name}")
        self._own[name] = value

    def __delattr__(self, name: str) -> None:
        if name not in self._own:
            super().__delattr__(name)
            return
        replay.refuse_in_step("Hyperparameter", f"a replay would not delete {name}")
        del self._own[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._merged()]

    def __getstate__(self) -> dict[str, Any]:
        # Even a shallow copy has settings of its own.
        return vars(self) | {"_own": dict(self._own)}

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in sorted(self._merged().items()))
        return f"Hyperparameter({settings})"


class HyperparameterProxy:
    """An attribute of an optimizer's class that stands for one of its `hyperparam`."""

    def __init__(self, attr_name: str) -> None:
        self._setting = attr_name
        self.__doc__ = f"The same as `hyperparam.{attr_name}`."

    def __get__(self, optimizer: Any, owner: type | None = None) -> Any:
        return self if optimizer is None else getattr(optimizer.hyperparam, self._setting)

    def __set__(self, optimizer: Any, value: Any) -> None:
        setattr(optimizer.hyperparam, self._setting, value)
