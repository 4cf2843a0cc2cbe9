"""Requirements, warnings and patches in tests."""

import contextlib
import operator
import re
import unittest
import warnings
from collections.abc import Iterator
from typing import Any

from catena.testing.attr import Decorator, _skipped

_RELATIONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip
_CLAUSE = r"\s*(==|!=|<=?|>=?|~=)\s*(\d[\w.*]*)\s*"


def _release(version: str) -> list[int]:
    """The numbers with which a version starts."""
    return [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]


def _satisfies(version: str, sign: str, bound: str) -> bool:
    have, want = _release(version), _release(bound)
    have += [0] * (len(want) - len(have))
    if sign == "~=":
        return have >= want and have[: len(want) - 1] == want[:-1]
    if bound.endswith("*"):
        return _RELATIONS[sign](have[: len(want)], want)
    return _RELATIONS[sign](have, want + [0] * (len(have) - len(want)))


def _is_met(requirement: str) -> bool:
    from importlib import metadata

    parts = re.fullmatch(rf"\s*([\w.-]+)\s*((?:{_CLAUSE},?)*)", requirement)
    if parts is None:
        raise ValueError(f"{requirement!r} is not a requirement such as 'scipy>=1.0,<2'")
    try:
        version = "7.8.1" if parts[1].lower() == "chainer" else metadata.version(parts[1])
    except metadata.PackageNotFoundError:
        return False
    return all(_satisfies(version, *clause) for clause in re.findall(_CLAUSE, parts[2]))


def with_requires(*requirements: str) -> Decorator:
    """Skips a test unless packages such as `"scipy>=1.0"` are all installed."""
    reason = None if all(map(_is_met, requirements)) else f"requires: {','.join(requirements)}"
    return lambda test: _skipped(test, reason)


def without_requires(*requirements: str) -> Decorator:
    """Skips a test if the packages are all installed."""
    reason = f"requires no {','.join(requirements)}" if all(map(_is_met, requirements)) else None
    return lambda test: _skipped(test, reason)


@contextlib.contextmanager
def assert_warns(expected: Any) -> Iterator[None]:
    """A scope that must give a warning of this class. It shows no warning of any class."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    if not any(issubclass(each.category, expected) for each in caught):
        raise AssertionError(f"{getattr(expected, '__name__', expected)} not triggered")


def patch(target: str, *args: Any, **kwargs: Any) -> Any:
    """`unittest.mock.patch`, with a mock that by default calls what it replaces."""
    import pkgutil
    from unittest import mock

    if not args and not kwargs.keys() & {"new", "new_callable", "wraps"}:
        kwargs["wraps"] = pkgutil.resolve_name(target)
    return mock.patch(target, *args, **kwargs)


def run_module(name: str, file: str) -> None:
    """Runs a file's tests if it is the main program: with pytest, or without it with unittest."""
    if name != "__main__":
        return
    try:
        import pytest
    except ImportError:
        unittest.main()
    else:
        raise SystemExit(pytest.main([file, "-v"]))
