"""MNIST: handwritten digits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets._public import mnist_like

if TYPE_CHECKING:
    from catena.types import DTypeSpec

# A mirror, since the authors' own site no longer serves the files.
_ADDRESS = "https://ossci-datasets.s3.amazonaws.com/mnist"


def get_mnist(
    withlabel: bool = True,
    ndim: int = 1,
    scale: float = 1.0,
    dtype: DTypeSpec = None,
    label_dtype: DTypeSpec = numpy.int32,
    rgb_format: bool = False,
) -> tuple[Any, Any]:
    """The training and test sets: pairs (image, label), or without labels an array of images.

    Pixels go from 0 to `scale`. `ndim` 1, 2 and 3 give images of shape (784,), (28, 28) and
    (1, 28, 28). `rgb_format` makes the last (3, 28, 28).
    """
    return mnist_like("mnist", _ADDRESS, withlabel, ndim, scale, dtype, label_dtype, rgb_format)
