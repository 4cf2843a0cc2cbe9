"""Crops of images, for the predictions of vision models."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy


def oversample(images: Iterable[Any], crop_dims: Sequence[int]) -> Any:
    """Ten crops of each (channels, height, width) image: four corners and the centre, then those
    five mirrored."""
    height, width = crop_dims
    crops = []
    for image in images:
        bottom, right = image.shape[1] - height, image.shape[2] - width
        if min(bottom, right) < 0:
            raise ValueError(f"a crop of {height} by {width} does not fit into {image.shape}")
        origins = (0, 0), (0, right), (bottom, 0), (bottom, right), (bottom // 2, right // 2)
        five = [image[:, y : y + height, x : x + width] for y, x in origins]
        crops += five + [crop[:, :, ::-1] for crop in five]
    return numpy.stack(crops)
