"""Tests that draw the same random numbers in every run."""

import functools
import inspect
import os
import sys
import unittest
from collections.abc import Callable
from typing import Any

import numpy

from catena.backends import cuda
from catena.testing._variants import variants_of
from catena.testing.attr import Decorator

_SEED = 100
# For each `do_setup` that is open, what undoes it.
_restorers: list[list[Callable[[], None]]] = []


def do_setup(deterministic: bool = True) -> None:
    """Seeds NumPy, and CuPy if it is in use, until `do_teardown`.

    Inside another such pair it does nothing, so that each run of `condition.retry` differs.
    """
    undo: list[Callable[[], None]] = []
    if not _restorers:
        seed = _SEED if deterministic else None
        undo.append(functools.partial(numpy.random.set_state, numpy.random.get_state()))
        numpy.random.seed(seed)
        if "cupy" in sys.modules and cuda.available and cuda.cupy.is_available():
            gpu = cuda.cupy.random
            undo.append(functools.partial(gpu.set_random_state, gpu.get_random_state()))
            gpu.set_random_state(gpu.RandomState(seed))
    _restorers.append(undo)


def do_teardown() -> None:
    """Gives the generators back the states that they had before `do_setup`."""
    if not _restorers:
        raise RuntimeError("do_teardown has no do_setup before it")
    for restore in _restorers.pop():
        restore()


def generate_seed() -> int:
    """A seed for a generator of your own. Under `fix_random` it is the same in every run."""
    return int(numpy.random.randint(2**31 - 1))


def fix_random(*, setup_method: str = "setUp", teardown_method: str = "tearDown") -> Decorator:
    """A decorator for a test or a class of tests, whose setup is then seeded too.

    `CHAINER_TEST_RANDOM_NONDETERMINISTIC=1` makes the seed random.
    """

    def decorate(target: Any) -> Any:
        if not isinstance(target, type):
            return _seeded_function(target)
        for cls in variants_of(target):
            _seed_class(cls, setup_method, teardown_method)
        return target

    return decorate


def _begin() -> None:
    do_setup(not int(os.environ.get("CHAINER_TEST_RANDOM_NONDETERMINISTIC", 0)))


def _seeded_function(test: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(test)
    def seeded(*args: Any, **kwargs: Any) -> Any:
        _begin()
        try:
            return test(*args, **kwargs)
        finally:
            do_teardown()

    return seeded


def _hook(cls: type, name: str) -> Callable[[Any, object], Any]:
    """The class's setup or teardown. pytest gives the test to one that has an argument for it."""
    hook: Callable[..., Any] = getattr(cls, name, lambda self: None)
    if len(inspect.signature(hook).parameters) > 1:
        return lambda self, method: hook(self) if method is None else hook(self, method)
    return lambda self, method: hook(self)


def _seed_class(cls: type, setup_name: str, teardown_name: str) -> None:
    is_unittest = issubclass(cls, unittest.TestCase)
    if not is_unittest and (setup_name, teardown_name) == ("setUp", "tearDown"):
        setup_name, teardown_name = "setup_method", "teardown_method"
    setup, teardown = (_hook(cls, name) for name in (setup_name, teardown_name))

    def seeded_setup(self: Any, method: object = None) -> None:
        _begin()
        try:
            setup(self, method)
        except BaseException:
            do_teardown()
            raise
        if is_unittest:
            # A cleanup runs even if a subclass replaces `tearDown`.
            self.addCleanup(do_teardown)

    def restoring_teardown(self: Any, method: object = None) -> None:
        try:
            teardown(self, method)
        finally:
            do_teardown()

    setattr(cls, setup_name, seeded_setup)
    if not is_unittest:
        setattr(cls, teardown_name, restoring_teardown)
