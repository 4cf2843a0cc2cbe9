"""Decorators for tests that depend on chance."""

import contextlib
import functools
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from typing import Any

from catena.testing.attr import Decorator


@contextlib.contextmanager
def _fresh(case: Any) -> Iterator[Any]:
    """Another object of the test's class, set up anew so that it draws other data."""
    if not isinstance(case, unittest.TestCase):
        yield case
        return
    twin = type(case)(case._testMethodName)
    try:
        twin.setUp()
        try:
            yield twin
        finally:
            twin.tearDown()
    finally:
        twin.doCleanups()


def _failure_of(trial: Callable[[], None]) -> str | None:
    # pytest's skips and failures are not of the class Exception.
    pytest = sys.modules.get("pytest")
    skips = (pytest.skip.Exception,) if pytest else ()
    failures = (Exception, pytest.fail.Exception) if pytest else (Exception,)
    try:
        trial()
    except unittest.SkipTest:
        raise
    except skips as skip:
        raise unittest.SkipTest(str(skip)) from None
    except failures:
        return traceback.format_exc()
    return None


def repeat_with_success_at_least(times: int, min_success: int) -> Decorator:
    """The method must pass `min_success` of up to `times` runs, each with its own `setUp`."""
    assert times >= min_success, f"{times} runs cannot give {min_success} successes"

    def decorate(method: Callable[..., Any]) -> Callable[..., None]:
        @functools.wraps(method)
        def repeated(self: object, *args: Any, **kwargs: Any) -> None:
            failures: list[str] = []
            successes = 0

            def trial() -> None:
                with (
                    _fresh(self) if successes or failures else contextlib.nullcontext(self) as case
                ):
                    method(case, *args, **kwargs)

            while successes < min_success:
                if (failure := _failure_of(trial)) is None:
                    successes += 1
                    continue
                failures.append(failure)
                if len(failures) > times - min_success:
                    raise AssertionError(
                        f"{len(failures)} runs failed and {successes} passed, but {min_success} of "
                        f"{times} must pass.\n\nThe first error message:\n{failures[0]}"
                    )

        return repeated

    return decorate


def repeat(times: int) -> Decorator:
    """The method must pass this many runs."""
    return repeat_with_success_at_least(times, times)


def retry(times: int) -> Decorator:
    """The method must pass one of up to this many runs."""
    return repeat_with_success_at_least(times, 1)
