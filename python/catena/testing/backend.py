"""Running the same tests on several devices."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from catena import backend
from catena.configuration import using_config
from catena.errors import UnavailableError
from catena.testing import attr
from catena.testing._variants import multiply

_SETTINGS = ("use_cudnn", "cudnn_deterministic", "autotune", "cudnn_fast_batch_normalization")
_KEYS = ("use_chainerx", "chainerx_device", "use_cuda", "cuda_device", *_SETTINGS, "use_ideep")


class BackendConfig:
    """A device and settings, from a dict such as `{"use_cuda": True}`. `with` turns them on."""

    use_chainerx = False
    chainerx_device: str | None = None
    use_cuda = False
    cuda_device: int | None = None
    use_cudnn = "never"
    cudnn_deterministic = False
    autotune = False
    cudnn_fast_batch_normalization = False
    use_ideep = "never"

    def __init__(self, params: dict[str, Any]) -> None:
        if not isinstance(params, dict):
            raise TypeError(f"BackendConfig takes a dict, not a {type(params).__name__}")
        if unknown := params.keys() - _KEYS:
            raise ValueError(f"Parameter {min(unknown)} is not defined")
        vars(self).update(params)
        if self.use_cuda and self.cuda_device is None:
            self.cuda_device = 0
        self._scopes: list[contextlib.ExitStack] = []

    @property
    def device(self) -> backend.Device:
        """Where the test's arrays belong."""
        if self.use_chainerx or self.use_ideep != "never":
            raise UnavailableError("ChainerX" if self.use_chainerx else "iDeep")
        return backend.get_device(self.cuda_device) if self.use_cuda else backend.CPU

    @property
    def xp(self) -> Any:
        """The device's array module."""
        return self.device.xp

    def get_array(self, np_array: Any) -> Any:
        """An array, None, or a list or tuple of them on the device."""
        return self.device.send(np_array)

    def get_func_str(self) -> str:
        """Its part of a test's name."""
        values = (getattr(self, key) for key in _KEYS)
        words = (str(value).lower() if isinstance(value, bool) else value for value in values)
        return "__".join(f"{key}_{word}" for key, word in zip(_KEYS, words, strict=True))

    def get_pytest_marks(self) -> list[attr.Decorator]:
        """The decorators of `attr` that say what it needs."""
        needs = (
            (self.use_chainerx, attr.chainerx),
            (self.use_ideep != "never", attr.ideep),
            (self.use_cuda, attr.multi_gpu((self.cuda_device or 0) + 1)),
            (self.use_cuda and self.use_cudnn != "never", attr.cudnn),
        )
        return [mark for is_needed, mark in needs if is_needed]

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as scope:
            scope.enter_context(backend.using_device(self.device))
            for name in _SETTINGS:
                scope.enter_context(using_config(name, getattr(self, name)))
            self._scopes.append(scope.pop_all())
        return self

    def __exit__(self, *error: object) -> None:
        self._scopes.pop().close()

    def __repr__(self) -> str:
        return f"<BackendConfig {' '.join(f'{key}={getattr(self, key)!r}' for key in _KEYS)}>"


def inject_backend_tests(
    method_names: Sequence[str] | None, params: Sequence[dict[str, Any]]
) -> Callable[[type], type]:
    """A decorator that replaces a class with one subclass for each dict of `BackendConfig`.

    The named methods, by default all tests, get that object as their first argument.
    """
    if isinstance(method_names, str):
        raise TypeError("method_names must be None or a list of names")
    if not isinstance(params, list | tuple):
        raise TypeError("inject_backend_tests takes a list with one dict for each back end")

    def describe(base: type) -> Iterator[tuple[str, dict[str, Any]]]:
        tests = [name for name in dir(base) if name.startswith("test_")]
        names = tests if method_names is None else method_names
        methods = {name: getattr(base, name) for name in names if callable(getattr(base, name))}
        for settings in params:
            bound = {name: _bind(method, settings) for name, method in methods.items()}
            yield BackendConfig(settings).get_func_str(), bound

    return lambda target: multiply(target, describe)


def _bind(method: Callable[..., Any], settings: dict[str, Any]) -> Callable[..., Any]:
    def call(self: object, *args: Any, **kwargs: Any) -> Any:
        return method(self, BackendConfig(settings), *args, **kwargs)

    test: Any = functools.wraps(method)(call)
    # Or pytest would look for a fixture with the name of the argument.
    signature = inspect.signature(method)
    parameters = list(signature.parameters.values())
    test.__signature__ = signature.replace(parameters=parameters[:1] + parameters[2:])
    for mark in BackendConfig(settings).get_pytest_marks():
        test = mark(test)
    return test
