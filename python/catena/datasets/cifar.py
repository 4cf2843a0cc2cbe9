"""CIFAR-10 and CIFAR-100: small colour photographs."""

from __future__ import annotations

import pickle
import tarfile
from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets._public import Arrays, cached_arrays, labeled, read_download, scaled

if TYPE_CHECKING:
    from catena.types import DTypeSpec

_ADDRESS = "https://www.cs.toronto.edu/~kriz"
# The folder in each archive, its training files, its test file, and the key of the labels.
_LAYOUTS = {
    10: ("cifar-10-batches-py", [f"data_batch_{i}" for i in range(1, 6)], "test_batch", "labels"),
    100: ("cifar-100-python", ["train"], "test", "fine_labels"),
}


class _ArrayUnpickler(pickle.Unpickler):
    """Makes nothing but arrays, so that a download cannot run code."""

    def find_class(self, module: str, name: str) -> Any:
        reconstruct = numpy.empty(0).__reduce__()[0]
        known = {"_reconstruct": reconstruct, "ndarray": numpy.ndarray, "dtype": numpy.dtype}
        if module.partition(".")[0] != "numpy" or name not in known:
            raise pickle.UnpicklingError(f"a CIFAR archive holds arrays, not {module}.{name}")
        return known[name]


def _read_archive(path: str, classes: int) -> Arrays:
    folder, training_files, test_file, label_key = _LAYOUTS[classes]
    arrays = {}
    with tarfile.open(path) as archive:

        def read(name: str) -> Any:
            file = archive.extractfile(f"{folder}/{name}")
            if file is None:
                raise ValueError(f"{folder}/{name} is not a file")
            return _ArrayUnpickler(file, encoding="latin1").load()

        for part, names in (("train", training_files), ("test", [test_file])):
            batches = [read(name) for name in names]
            labels = numpy.concatenate([batch[label_key] for batch in batches])
            arrays[f"{part}_x"] = numpy.concatenate([batch["data"] for batch in batches])
            arrays[f"{part}_y"] = labels.astype(numpy.uint8)
    return arrays


def _get(classes: int, withlabel: bool, ndim: int, scale: float, dtype: DTypeSpec) -> Any:
    shapes = {1: (3072,), 3: (3, 32, 32)}
    if ndim not in shapes:
        raise ValueError(f"ndim must be 1 or 3, not {ndim}")

    def make() -> Arrays:
        url = f"{_ADDRESS}/cifar-{classes}-python.tar.gz"
        return read_download(url, lambda path: _read_archive(path, classes))

    def part(name: str) -> Any:
        images = scaled(arrays[f"{name}_x"].reshape(-1, *shapes[ndim]), scale, dtype)
        return labeled(images, arrays[f"{name}_y"], withlabel, numpy.int32)

    arrays = cached_arrays("cifar", f"cifar-{classes}.npz", make)
    return part("train"), part("test")


def get_cifar10(
    withlabel: bool = True, ndim: int = 3, scale: float = 1.0, dtype: DTypeSpec = None
) -> tuple[Any, Any]:
    """The training and test sets: pairs (image, label), or without labels an array of images.

    Pixels go from 0 to `scale`. `ndim` 3 and 1 give images of shape (3, 32, 32) and (3072,).
    """
    return _get(10, withlabel, ndim, scale, dtype)


def get_cifar100(
    withlabel: bool = True, ndim: int = 3, scale: float = 1.0, dtype: DTypeSpec = None
) -> tuple[Any, Any]:
    """The same as `get_cifar10` for the set with 100 classes."""
    return _get(100, withlabel, ndim, scale, dtype)
