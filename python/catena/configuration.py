"""Settings: `global_config` for the process, and `config` for one thread on top of it."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, Self, TextIO

import numpy

from catena import _core


class _Mixed16:
    """float16 values with float32 statistics in the normalisations."""

    dtype = numpy.dtype(numpy.float16)

    def __repr__(self) -> str:
        return "dtype('mixed16')"

    def __reduce__(self) -> str:
        return "mixed16"


mixed16 = _Mixed16()


def _show(config: object, names: set[str], file: TextIO | None) -> None:
    width = max(map(len, names), default=0)
    for name in sorted(names):
        (file or sys.stdout).write(f"{name:{width}} {getattr(config, name)}\n")


class GlobalConfig:
    """Settings as attributes, which every thread sees unless it has its own."""

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__[name] = value
        _core.note_global_settings()

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no setting {name!r}")

    def show(self, file: TextIO | None = None) -> None:
        """Prints the settings, sorted by name."""
        _show(self, set(self.__dict__), file)


class LocalConfig:
    """Settings of the calling thread. One that it has not set is that of `global_config`."""

    def __init__(self, global_config: GlobalConfig) -> None:
        self.__dict__.update(_global=global_config, _local=threading.local())

    def __getattr__(self, name: str) -> Any:
        own = self._local.__dict__
        return own[name] if name in own else getattr(self._global, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._announce(name, value)
        setattr(self._local, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._local, name)
        self._announce(name, getattr(self._global, name, None))

    def __dir__(self) -> list[str]:
        return sorted({*self._local.__dict__, *self._global.__dict__})

    def show(self, file: TextIO | None = None) -> None:
        """Prints the settings that hold on this thread, sorted by name."""
        _show(self, set(dir(self)), file)

    def _announce(self, name: str, value: Any) -> None:
        if self is config and name in _LIBRARY_SETTERS:
            _LIBRARY_SETTERS[name](value)


def get_dtype(dtype: Any = None, map_mixed16: Any = None) -> numpy.dtype[Any]:
    """The dtype as NumPy's, by default `config.dtype`. `mixed16` is `map_mixed16` or float16."""
    if dtype is None:
        dtype = config.dtype
    if dtype is mixed16:
        dtype = mixed16.dtype if map_mixed16 is None else map_mixed16
    return numpy.dtype(dtype)


_LIBRARY_SETTERS: dict[str, Callable[[Any], None]] = {
    "train": _core.set_train,
    "enable_backprop": _core.set_enable_backprop,
    "debug": _core.set_debug,
    "tf32": _core.set_tf32,
    "cudnn_deterministic": _core.set_deterministic,
    "in_recomputing": _core.set_in_recomputing,
    "dtype": lambda dtype: _core.set_dtype(get_dtype(dtype)),
    "product_dtype": _core.set_product_dtype,
}


def _push_settings() -> None:
    for name, setter in _LIBRARY_SETTERS.items():
        setter(getattr(config, name))


def _flag(variable: str, default: bool) -> bool:
    return bool(int(os.environ.get(variable, default)))


def _default_dtype() -> Any:
    name = os.environ.get("CHAINER_DTYPE", "float32")
    if name not in ("float16", "float32", "float64", "mixed16"):
        raise TypeError(f"CHAINER_DTYPE is {name!r}, not float16, float32, float64 or mixed16")
    return mixed16 if name == "mixed16" else numpy.dtype(name)


global_config = GlobalConfig()
global_config.__dict__.update(
    train=True,
    enable_backprop=True,
    debug=_flag("CHAINER_DEBUG", False),
    dtype=_default_dtype(),
    type_check=_flag("CHAINER_TYPE_CHECK", True),
    keep_graph_on_report=_flag("CHAINER_KEEP_GRAPH_ON_REPORT", False),
    cudnn_deterministic=False,
    in_recomputing=False,
    tf32=False,
    product_dtype=None,
    refuse_changed_values=False,
    use_static_graph=True,
    # Chainer programs set these. Catena makes those choices by itself.
    autotune=False,
    compute_mode=None,
    cudnn_fast_batch_normalization=False,
    lazy_grad_sum=False,
    schedule_func=None,
    use_cudnn=os.environ.get("CHAINER_USE_CUDNN", "auto"),
    use_cudnn_tensor_core="auto",
    use_ideep="never",
    warn_nondeterministic=False,
)
config = LocalConfig(global_config)

_UNSET = object()


class using_config(contextlib.ContextDecorator):
    """Changes one setting of this thread for a `with` block, or for each call of a function."""

    def __init__(self, name: str, value: Any, config: LocalConfig = config) -> None:
        self._name, self._value, self._config = name, value, config

    def _recreate_cm(self) -> Self:
        return type(self)(self._name, self._value, self._config)

    def __enter__(self) -> None:
        self._before = self._config._local.__dict__.get(self._name, _UNSET)
        setattr(self._config, self._name, self._value)

    def __exit__(self, *error: object) -> None:
        if self._before is _UNSET:
            delattr(self._config, self._name)
        else:
            setattr(self._config, self._name, self._before)


def no_backprop_mode() -> using_config:
    """A scope in which functions record no graph. `config.train` stays as it is."""
    return using_config("enable_backprop", False)


def force_backprop_mode() -> using_config:
    """A scope that records the graph again, inside `no_backprop_mode`."""
    return using_config("enable_backprop", True)


def mixed_precision(dtype: Any = "bfloat16") -> using_config:
    """A scope in which products and convolutions of float32 variables run in this half type."""
    return using_config("product_dtype", dtype)


def is_debug() -> bool:
    """Whether functions check their results for NaN."""
    return bool(config.debug)


def set_debug(debug: bool) -> None:
    """Turns debug mode on or off for this thread."""
    config.debug = debug


class DebugMode(using_config):
    """The older spelling of `using_config("debug", debug)`."""

    def __init__(self, debug: bool) -> None:
        super().__init__("debug", debug)

    def _recreate_cm(self) -> Self:
        return type(self)(self._value)


def get_compute_mode() -> Any:
    """`config.compute_mode`, which has no effect."""
    return config.compute_mode
