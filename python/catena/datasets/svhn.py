"""SVHN: digits of house numbers, cut from street photographs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets._public import Arrays, cached_arrays, labeled, read_download, scaled

if TYPE_CHECKING:
    from catena.types import DTypeSpec

_ADDRESS = "http://ufldl.stanford.edu/housenumbers"


def _download(part: str) -> Arrays:
    try:
        from scipy.io import loadmat
    except ImportError as error:
        raise RuntimeError("get_svhn needs SciPy to read its files: pip install scipy") from error
    content = read_download(f"{_ADDRESS}/{part}_32x32.mat", loadmat)
    return dict(x=content["X"].astype(numpy.uint8), y=content["y"].astype(numpy.uint8))


def get_svhn(
    withlabel: bool = True,
    scale: float = 1.0,
    dtype: DTypeSpec = None,
    label_dtype: DTypeSpec = numpy.int32,
    add_extra: bool = False,
) -> tuple[Any, ...]:
    """The training and test sets, and with `add_extra` the large extra set.

    Images have shape (3, 32, 32) and pixels from 0 to `scale`. A label is the digit shown.
    """

    def part(name: str) -> Any:
        arrays = cached_arrays("svhn", f"{name}.npz", lambda: _download(name))
        images = scaled(arrays["x"].transpose(3, 2, 0, 1), scale, dtype)
        # The files call the digit 0 class 10.
        return labeled(images, arrays["y"].ravel() % 10, withlabel, label_dtype)

    return tuple(map(part, ["train", "test", "extra"] if add_extra else ["train", "test"]))
