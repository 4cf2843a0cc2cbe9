"""The networks of Oxford's Visual Geometry Group."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from catena import functions as F
from catena import initializers
from catena.errors import ArgumentError
from catena.links._convolution import Convolution2D
from catena.links._dense import Linear
from catena.links.model.vision import _pretrained
from catena.links.model.vision._pretrained import ImageNetModel, ImageSize, Stages, Weights

if TYPE_CHECKING:
    from catena.types import NdArray

available = _pretrained.has_pillow
_WIDTHS = 64, 128, 256, 512, 512
_DEPTHS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


def prepare(image: Any, size: ImageSize = (224, 224)) -> NdArray:
    """A PIL image or an array of RGB or grey as VGG's input. A `size` of None keeps its own."""
    return _pretrained.centered_bgr(image, size, (103.939, 116.779, 123.68))


class VGGLayers(ImageNetModel):
    """VGG with 16 or 19 layers.

    `pretrained_model` is the path of an npz file, None for random weights, or "auto" for
    `pfnet/chainer/models/VGG_ILSVRC_16_layers.npz`, or 19, under the data set root.
    """

    _prepare = staticmethod(prepare)
    _feature_layer = "fc7"

    def __init__(self, pretrained_model: Weights = "auto", n_layers: int = 16) -> None:
        super().__init__()
        if n_layers not in _DEPTHS:
            raise ArgumentError(f"VGGLayers: n_layers is {n_layers}, not 16 or 19")
        path = _pretrained.find_weights(pretrained_model, f"VGG_ILSVRC_{n_layers}_layers.npz")
        start = 0 if path else initializers.Normal(0.01)
        self._depths = _DEPTHS[n_layers]
        convolution = functools.partial(Convolution2D, ksize=3, pad=1, initialW=start)
        blocks = list(zip(self._blocks(), _WIDTHS, strict=True))
        channels = 3
        for names, width in blocks:
            for name in names[:3]:
                self.add_link(name, convolution(channels, width))
                channels = width
        with self.init_scope():
            self.fc6 = Linear(channels * 7 * 7, 4096, initialW=start)
            self.fc7 = Linear(4096, 4096, initialW=start)
            self.fc8 = Linear(4096, 1000, initialW=start)
        # The three that only VGG19 has come last, for a seed to give Chainer's values.
        for names, width in blocks:
            for name in names[3:]:
                self.add_link(name, convolution(width, width))
        self._load(path)

    def _blocks(self) -> Iterator[list[str]]:
        for block, depth in enumerate(self._depths, 1):
            yield [f"conv{block}_{place}" for place in range(1, depth + 1)]

    @property
    def functions(self) -> Stages:
        """Each layer's name, and the links and functions that it applies in turn."""
        stages: Stages = {}
        for block, names in enumerate(self._blocks(), 1):
            stages |= {name: [self[name], F.relu] for name in names}
            stages[f"pool{block}"] = [functools.partial(F.max_pooling_2d, ksize=2)]
        stages |= {name: [self[name], F.relu, F.dropout] for name in ("fc6", "fc7")}
        return stages | {"fc8": [self.fc8], "prob": [F.softmax]}


class VGG16Layers(VGGLayers):
    """`VGGLayers` with 16 layers."""

    def __init__(self, pretrained_model: Weights = "auto") -> None:
        super().__init__(pretrained_model, 16)


class VGG19Layers(VGGLayers):
    """`VGGLayers` with 19 layers."""

    def __init__(self, pretrained_model: Weights = "auto") -> None:
        super().__init__(pretrained_model, 19)
