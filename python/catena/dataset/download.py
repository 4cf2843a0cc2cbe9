"""The folder in which downloads and prepared data sets are kept."""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

_chosen_root: str | None = None


def get_dataset_root() -> str:
    """What `set_dataset_root` set, or else $CHAINER_DATASET_ROOT, or else ~/.chainer/dataset."""
    if _chosen_root is not None:
        return _chosen_root
    return os.environ.get("CHAINER_DATASET_ROOT") or os.path.expanduser("~/.chainer/dataset")


def set_dataset_root(path: str) -> None:
    """Chooses the folder for this process."""
    global _chosen_root
    _chosen_root = path


def get_dataset_directory(dataset_name: str, create_directory: bool = True) -> str:
    """The folder of that name under the root."""
    path = os.path.join(get_dataset_root(), dataset_name)
    if create_directory:
        os.makedirs(path, exist_ok=True)
    return path


def _create_whole(path: str, creator: Callable[[str], Any]) -> Any:
    """The file appears complete or not at all, also when several processes make it at once."""
    folder, name = os.path.split(os.path.abspath(path))
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch:
        # The same name, since writers such as `numpy.savez` go by the suffix.
        draft = os.path.join(scratch, name)
        content = creator(draft)
        descriptor = os.open(draft, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        if not os.path.exists(path):
            os.replace(draft, path)
    return content


def cached_download(url: str) -> str:
    """The path of a copy of the file at this address, which is fetched only the first time."""
    name = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
    path = os.path.join(get_dataset_directory("_dl_cache"), name)
    if not os.path.exists(path):
        import urllib.request

        print(f"Downloading from {url}...", file=sys.stderr, flush=True)
        try:
            _create_whole(path, lambda draft: urllib.request.urlretrieve(url, draft))
        except OSError as error:
            error.add_note(f"Could not download {url}. If you have the file, copy it to {path}")
            raise
    return path


def cache_or_load_file(
    path: str, creator: Callable[[str], Any], loader: Callable[[str], Any]
) -> Any:
    """`loader(path)` if the file exists, and else what `creator` returns.

    `creator` gets a temporary path to write, which becomes `path` once it has returned.
    """
    if os.path.exists(path):
        return loader(path)
    try:
        os.makedirs(get_dataset_root(), exist_ok=True)
    except OSError as error:
        raise RuntimeError(f"cannot create dataset directory: {error}") from error
    return _create_whole(path, creator)
