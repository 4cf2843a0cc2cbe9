"""GoogLeNet."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from catena import functions as F
from catena import initializers
from catena.links._convolution import Convolution2D
from catena.links._convolution_variants import Inception
from catena.links._dense import Linear
from catena.links.model.vision import _pretrained
from catena.links.model.vision._pretrained import ImageNetModel, ImageSize, Stages, Weights

if TYPE_CHECKING:
    from catena.types import NdArray

available = _pretrained.has_pillow
# The arguments of each Inception.
_BLOCKS = {
    "3a": (192, 64, 96, 128, 16, 32, 32),
    "3b": (256, 128, 128, 192, 32, 96, 64),
    "4a": (480, 192, 96, 208, 16, 48, 64),
    "4b": (512, 160, 112, 224, 24, 64, 64),
    "4c": (512, 128, 128, 256, 24, 64, 64),
    "4d": (512, 112, 144, 288, 32, 64, 64),
    "4e": (528, 256, 160, 320, 32, 128, 128),
    "5a": (832, 256, 160, 320, 32, 128, 128),
    "5b": (832, 384, 192, 384, 48, 128, 128),
}


def prepare(image: Any, size: ImageSize = (224, 224)) -> NdArray:
    """A PIL image or an array of RGB or grey as GoogLeNet's input. None as `size` keeps its own."""
    return _pretrained.centered_bgr(image, size, (104, 117, 123))


class GoogLeNet(ImageNetModel):
    """GoogLeNet, with its two auxiliary classifiers as the layers "loss1_fc2" and "loss2_fc2".

    `pretrained_model` is the path of an npz file, None for random weights, or "auto" for
    `pfnet/chainer/models/bvlc_googlenet.npz` under the data set root.
    """

    _prepare = staticmethod(prepare)
    _branches: ClassVar[Mapping[str, str]] = {
        "loss1_fc2": "inception_4a",
        "loss2_fc2": "inception_4d",
    }

    def __init__(self, pretrained_model: Weights = "auto") -> None:
        super().__init__()
        path = _pretrained.find_weights(pretrained_model, "bvlc_googlenet.npz")
        start = 0 if path else initializers.LeCunUniform()
        conv, linear = partial(Convolution2D, initialW=start), partial(Linear, initialW=start)
        self.add_link("conv1", conv(3, 64, 7, 2, 3))
        self.add_link("conv2_reduce", conv(64, 64, 1))
        self.add_link("conv2", conv(64, 192, 3, pad=1))
        for block, channels in _BLOCKS.items():
            self.add_link(f"inc{block}", Inception(*channels))
        self.add_link("loss3_fc", linear(1024, 1000))
        for head, inputs in ("loss1", 512), ("loss2", 528):
            self.add_link(f"{head}_conv", conv(inputs, 128, 1))
            self.add_link(f"{head}_fc1", linear(2048, 1024))
            self.add_link(f"{head}_fc2", linear(1024, 1000))
        self._load(path)

    @property
    def functions(self) -> Stages:
        """Each layer's name, and the links and functions that it applies in turn."""
        halve = partial(F.max_pooling_2d, ksize=3, stride=2)
        normalize = partial(F.local_response_normalization, n=5, k=1, alpha=2e-5)
        stages: Stages = {
            "conv1": [self["conv1"], F.relu],
            "pool1": [halve, normalize],
            "conv2_reduce": [self["conv2_reduce"], F.relu],
            "conv2": [self["conv2"], F.relu, normalize],
        }
        for block in _BLOCKS:
            if block.endswith("a"):
                stages[f"pool{int(block[0]) - 1}"] = [halve]
            stages[f"inception_{block}"] = [self[f"inc{block}"]]
        stages["pool5"] = [partial(F.average_pooling_2d, ksize=7, stride=1)]
        stages["loss3_fc"] = [partial(F.dropout, ratio=0.4), self["loss3_fc"]]
        stages["prob"] = [F.softmax]
        shrink = partial(F.average_pooling_2d, ksize=5, stride=3)
        for head in "loss1", "loss2":
            conv, hidden, last = (self[f"{head}_{part}"] for part in ("conv", "fc1", "fc2"))
            stages[f"{head}_fc2"] = [shrink, conv, F.relu, hidden, F.relu, last]
        return stages
