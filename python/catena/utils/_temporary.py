"""Folders that last for one `with` block."""

import tempfile
from contextlib import AbstractContextManager
from typing import Any


def tempdir(*, ignore_errors: bool = False, **kwargs: Any) -> AbstractContextManager[str]:
    """A scope that gives the path of a new folder, and removes it with all in it at the end.

    The other keywords are `prefix`, `suffix` and `dir`.
    """
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=ignore_errors, **kwargs)
