"""Fashion-MNIST: pictures of clothes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy

from catena.datasets._public import mnist_like

if TYPE_CHECKING:
    from catena.types import DTypeSpec

_ADDRESS = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com"


def get_fashion_mnist(
    withlabel: bool = True,
    ndim: int = 1,
    scale: float = 1.0,
    dtype: DTypeSpec = None,
    label_dtype: DTypeSpec = numpy.int32,
    rgb_format: bool = False,
) -> tuple[Any, Any]:
    """The training and test sets, in the forms that `get_mnist` gives."""
    return mnist_like(
        "fashion-mnist", _ADDRESS, withlabel, ndim, scale, dtype, label_dtype, rgb_format
    )


def get_fashion_mnist_labels() -> list[str]:
    """The name of each class."""
    return "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot".split(",")
