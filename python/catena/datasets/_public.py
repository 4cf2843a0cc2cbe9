"""What the downloaded data sets share: Chainer's cache of npz files, and the scaling of images."""

from __future__ import annotations

import gzip
import os
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

from catena.configuration import get_dtype
from catena.dataset import download
from catena.datasets._files import naming
from catena.datasets.tuple_dataset import TupleDataset

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray

Arrays = dict[str, Any]
_ADVICE = "If it is damaged, delete it, and it will be made again."


def cache_path(folder: str, name: str) -> str:
    return os.path.join(download.get_dataset_directory(f"pfnet/chainer/{folder}"), name)


def cached_arrays(folder: str, name: str, make: Callable[[], Arrays]) -> Arrays:
    """The arrays of an npz file in the cache, which `make` gives the first time."""

    def create(path: str) -> Arrays:
        arrays = make()
        numpy.savez_compressed(path, **arrays)
        return arrays

    def load(path: str) -> Arrays:
        with naming(f"{path}. {_ADVICE}"), open(path, "rb") as file, numpy.load(file) as arrays:
            return dict(arrays)

    return download.cache_or_load_file(cache_path(folder, name), create, load)


def read_download(url: str, read: Callable[[str], Any]) -> Any:
    """What `read` makes of the file at this address."""
    path = download.cached_download(url)
    with naming(f"{path}, the copy of {url}. {_ADVICE}"):
        return read(path)


def scaled(pixels: NdArray, scale: float, dtype: DTypeSpec) -> NdArray:
    """Bytes as values from 0 to `scale`."""
    images = pixels.astype(get_dtype(dtype), order="C")
    if scale != 255:
        images *= scale / 255
    return images


def labeled(images: NdArray, labels: NdArray, withlabel: bool, label_dtype: DTypeSpec) -> Any:
    return TupleDataset(images, labels.astype(label_dtype)) if withlabel else images


def _read_idx(path: str) -> NdArray:
    with gzip.open(path) as file:
        content = file.read()
    if content[:4] not in (b"\0\0\x08\x01", b"\0\0\x08\x03"):
        raise ValueError("this is not an IDX file of labels or images")
    shape = struct.unpack_from(f">{content[3]}I", content, 4)
    return numpy.frombuffer(content, numpy.uint8, offset=4 + 4 * len(shape)).reshape(shape)


def mnist_like(
    folder: str,
    address: str,
    withlabel: bool,
    ndim: int,
    scale: float,
    dtype: DTypeSpec,
    label_dtype: DTypeSpec,
    rgb_format: bool,
) -> tuple[Any, Any]:
    """The training and test parts of a data set that is published in MNIST's four files."""
    shapes = {1: (784,), 2: (28, 28), 3: (1, 28, 28)}
    if ndim not in shapes:
        raise ValueError(f"ndim must be 1, 2 or 3, not {ndim}")

    def part(name: str, prefix: str) -> Any:
        def make() -> Arrays:
            x = read_download(f"{address}/{prefix}-images-idx3-ubyte.gz", _read_idx)
            y = read_download(f"{address}/{prefix}-labels-idx1-ubyte.gz", _read_idx)
            if x.shape != (len(y), 28, 28):
                raise RuntimeError(f"{address} has {len(y)} labels for images of shape {x.shape}")
            return dict(x=x.reshape(-1, 784), y=y)

        arrays = cached_arrays(folder, name, make)
        pixels = arrays["x"].reshape(-1, *shapes[ndim])
        if rgb_format and ndim == 3:
            pixels = pixels.repeat(3, axis=1)
        return labeled(scaled(pixels, scale, dtype), arrays["y"], withlabel, label_dtype)

    return part("train.npz", "train"), part("test.npz", "t10k")
