"""Passing an object's state to another through a file."""

import os
from collections.abc import Callable
from typing import Any

import catena


def save_and_load(
    src: Any, dst: Any, filename: str, saver: Callable[..., Any], loader: Callable[..., Any]
) -> None:
    """Saves `src` under this name in a temporary folder, and loads that into `dst`."""
    with catena.utils.tempdir() as folder:
        path = os.path.join(folder, filename)
        saver(path, src)
        loader(path, dst)


def save_and_load_npz(src: Any, dst: Any) -> None:
    """`save_and_load` in NPZ."""
    save_and_load(src, dst, "state.npz", catena.serializers.save_npz, catena.serializers.load_npz)


def save_and_load_hdf5(src: Any, dst: Any) -> None:
    """`save_and_load` in HDF5."""
    save_and_load(src, dst, "state.h5", catena.serializers.save_hdf5, catena.serializers.load_hdf5)
