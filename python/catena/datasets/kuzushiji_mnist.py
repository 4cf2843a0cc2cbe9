"""Kuzushiji-MNIST: cursive Japanese characters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets._public import mnist_like

if TYPE_CHECKING:
    from catena.types import DTypeSpec

_ADDRESS = "http://codh.rois.ac.jp/kmnist/dataset/kmnist"


def get_kuzushiji_mnist(
    withlabel: bool = True,
    ndim: int = 1,
    scale: float = 1.0,
    dtype: DTypeSpec = None,
    label_dtype: DTypeSpec = numpy.int32,
    rgb_format: bool = False,
) -> tuple[Any, Any]:
    """The training and test sets, in the forms that `get_mnist` gives."""
    return mnist_like(
        "kuzushiji_mnist", _ADDRESS, withlabel, ndim, scale, dtype, label_dtype, rgb_format
    )


def get_kuzushiji_mnist_labels() -> list[tuple[str, str]]:
    """Each class in Latin letters and in hiragana."""
    return list(zip("o ki su tsu na ha ma ya re wo".split(), "おきすつなはまやれを", strict=True))
