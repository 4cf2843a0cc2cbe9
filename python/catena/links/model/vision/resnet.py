"""Residual networks."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from catena import functions as F
from catena import initializers
from catena.errors import ArgumentError
from catena.link import Chain
from catena.links._convolution import Convolution2D
from catena.links._dense import Linear
from catena.links._normalization import BatchNormalization
from catena.links.model.vision import _pretrained
from catena.links.model.vision._pretrained import ImageNetModel, ImageSize, Stages, Weights

if TYPE_CHECKING:
    from catena.types import InitializerSpec, NdArray, Operand
    from catena.variable import Variable

available = _pretrained.has_pillow
_DEPTHS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}


def prepare(image: Any, size: ImageSize = (224, 224)) -> NdArray:
    """A PIL image or an array of RGB or grey as ResNet's input. A `size` of None keeps its own."""
    return _pretrained.centered_bgr(image, size, (103.063, 115.903, 123.152))


class _Bottleneck(Chain):
    """Numbered pairs of a convolution and a normalisation. The first three are the residual."""

    def __init__(self, initialW: InitializerSpec, *layers: tuple[int, int, int, int]) -> None:
        super().__init__()
        for number, (inputs, outputs, ksize, stride) in enumerate(layers, 1):
            conv = Convolution2D(inputs, outputs, ksize, stride, ksize // 2, True, initialW)
            self.add_link(f"conv{number}", conv)
            self.add_link(f"bn{number}", BatchNormalization(outputs))

    def _pair(self, number: int, x: Operand) -> Variable:
        return self[f"bn{number}"](self[f"conv{number}"](x))

    def _residual(self, x: Operand) -> Variable:
        return self._pair(3, F.relu(self._pair(2, F.relu(self._pair(1, x)))))


class BottleneckA(_Bottleneck):
    """A residual unit that changes the shape, with a convolution as its shortcut.

    The stride is in its first convolution, or with `downsample_fb` in the 3x3 one.
    """

    def __init__(
        self,
        in_channels: int,
        mid_channels: int,
        out_channels: int,
        stride: int = 2,
        initialW: InitializerSpec = None,
        downsample_fb: bool = False,
    ) -> None:
        super().__init__(
            initialW,
            (in_channels, mid_channels, 1, 1 if downsample_fb else stride),
            (mid_channels, mid_channels, 3, stride if downsample_fb else 1),
            (mid_channels, out_channels, 1, 1),
            (in_channels, out_channels, 1, stride),
        )

    def forward(self, x: Operand) -> Variable:
        """x is (batch, in_channels, height, width)."""
        return F.relu(self._residual(x) + self._pair(4, x))


class BottleneckB(_Bottleneck):
    """A residual unit that keeps the shape."""

    def __init__(
        self, in_channels: int, mid_channels: int, initialW: InitializerSpec = None
    ) -> None:
        super().__init__(
            initialW,
            (in_channels, mid_channels, 1, 1),
            (mid_channels, mid_channels, 3, 1),
            (mid_channels, in_channels, 1, 1),
        )

    def forward(self, x: Operand) -> Variable:
        """x is (batch, in_channels, height, width)."""
        return F.relu(self._residual(x) + x)


class BuildingBlock(Chain):
    """`n_layers` residual units: a `BottleneckA` named `a`, then `BottleneckB`s `b1`, `b2`, ..."""

    def __init__(
        self,
        n_layers: int,
        in_channels: int,
        mid_channels: int,
        out_channels: int,
        stride: int,
        initialW: InitializerSpec = None,
        downsample_fb: bool = False,
    ) -> None:
        super().__init__()
        channels = in_channels, mid_channels, out_channels
        self._units = ["a", *(f"b{number}" for number in range(1, n_layers))]
        self.add_link("a", BottleneckA(*channels, stride, initialW, downsample_fb))
        for name in self._units[1:]:
            self.add_link(name, BottleneckB(out_channels, mid_channels, initialW))

    def forward(self, x: Operand) -> Variable:
        """x is (batch, in_channels, height, width)."""
        for name in self._units:
            x = self[name](x)
        return x


class ResNetLayers(ImageNetModel):
    """ResNet with 50, 101 or 152 layers. `downsample_fb` is as for `BottleneckA`.

    `pretrained_model` is the path of an npz file, None for random weights, or "auto" for
    `pfnet/chainer/models/ResNet-50-model.npz`, or 101 or 152, under the data set root.
    """

    _prepare = staticmethod(prepare)

    def __init__(
        self, pretrained_model: Weights, n_layers: int, downsample_fb: bool = False
    ) -> None:
        super().__init__()
        if n_layers not in _DEPTHS:
            raise ArgumentError(f"ResNetLayers: n_layers is {n_layers}, not 50, 101 or 152")
        path = _pretrained.find_weights(pretrained_model, f"ResNet-{n_layers}-model.npz")
        start = 0 if path else initializers.HeNormal()
        self.add_link("conv1", Convolution2D(3, 64, 7, 2, 3, initialW=start))
        self.add_link("bn1", BatchNormalization(64))
        channels = 64
        for level, depth in enumerate(_DEPTHS[n_layers]):
            narrow, stride = 64 << level, 2 if level else 1
            block = BuildingBlock(depth, channels, narrow, 4 * narrow, stride, start, downsample_fb)
            self.add_link(f"res{level + 2}", block)
            channels = 4 * narrow
        self.add_link("fc6", Linear(channels, 1000))
        self._load(path)

    @property
    def functions(self) -> Stages:
        """Each layer's name, and the links and functions that it applies in turn."""
        return {
            "conv1": [self["conv1"], self["bn1"], F.relu],
            "pool1": [functools.partial(F.max_pooling_2d, ksize=3, stride=2)],
            **{name: [self[name]] for name in ("res2", "res3", "res4", "res5")},
            "pool5": [functools.partial(F.mean, axis=(2, 3))],
            "fc6": [self["fc6"]],
            "prob": [F.softmax],
        }


class ResNet50Layers(ResNetLayers):
    """`ResNetLayers` with 50 layers."""

    def __init__(self, pretrained_model: Weights = "auto", downsample_fb: bool = False) -> None:
        super().__init__(pretrained_model, 50, downsample_fb)


class ResNet101Layers(ResNetLayers):
    """`ResNetLayers` with 101 layers."""

    def __init__(self, pretrained_model: Weights = "auto", downsample_fb: bool = False) -> None:
        super().__init__(pretrained_model, 101, downsample_fb)


class ResNet152Layers(ResNetLayers):
    """`ResNetLayers` with 152 layers."""

    def __init__(self, pretrained_model: Weights = "auto", downsample_fb: bool = False) -> None:
        super().__init__(pretrained_model, 152, downsample_fb)
