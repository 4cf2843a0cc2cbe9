"""What the ImageNet models share: their files, their images, and their named layers."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

import numpy

import catena
from catena import functions as F
from catena.configuration import get_dtype, no_backprop_mode, using_config
from catena.errors import ArgumentError, FileError, UnavailableError
from catena.link import Chain
from catena.links._weights import refuse_keywords
from catena.utils import imgproc

if TYPE_CHECKING:
    from catena.types import NdArray, Operand
    from catena.variable import Variable

Stages = dict[str, list[Callable[..., Any]]]
ImageSize = tuple[int, int] | None
Weights = str | os.PathLike[str] | None

has_pillow = importlib.util.find_spec("PIL") is not None


def centered_bgr(image: Any, size: ImageSize, mean: Sequence[float]) -> NdArray:
    """An image as (3, height, width), blue first, less the mean colour."""
    if not has_pillow:
        raise ImportError("preparing an image needs Pillow: pip install pillow")
    from PIL import Image

    if isinstance(image, numpy.ndarray):
        if image.ndim == 3 and len(image) in (1, 3):
            image = image[0] if len(image) == 1 else image.transpose(1, 2, 0)
        image = Image.fromarray(image.astype(numpy.uint8))
    image = image.convert("RGB")
    dtype = get_dtype()
    pixels = numpy.asarray(image.resize(size) if size else image, dtype)
    return (pixels[..., ::-1] - numpy.array(mean, dtype)).transpose(2, 0, 1)


def find_weights(given: Weights, file_name: str) -> Weights:
    """The file to load, if any. "auto" is the one of this name under the data set root."""
    if given != "auto":
        return given
    path = os.path.join(catena.dataset.get_dataset_root(), "pfnet", "chainer", "models", file_name)
    if not os.path.exists(path):
        raise FileError(
            f"{path} is missing, and Catena does not convert Caffe's models. Put the file that "
            "Chainer converted there, or pass its path or None as pretrained_model"
        )
    return path


class ImageNetModel(Chain):
    """A network of named layers, any of which can be its output."""

    _prepare: ClassVar[Any]
    _feature_layer = "pool5"
    # The layers that do not follow the one before, and what they follow.
    _branches: ClassVar[Mapping[str, str]] = {}

    def _load(self, path: Weights) -> None:
        if path:
            catena.serializers.load_npz(path, self)

    @property
    def functions(self) -> Stages:
        """Each layer's name, and the links and functions that it applies in turn."""
        raise NotImplementedError

    @property
    def available_layers(self) -> list[str]:
        """The names of its layers."""
        return list(self.functions)

    @classmethod
    def convert_caffemodel_to_npz(
        cls, path_caffemodel: object, path_npz: object, n_layers: int | None = None
    ) -> NoReturn:
        """Raises. Convert the model with Chainer, and pass the npz file as `pretrained_model`."""
        raise UnavailableError(f"Making {path_npz} from Caffe's model (supply Chainer's npz file)")

    def forward(
        self, x: Operand, layers: Iterable[str] | None = None, **removed: Any
    ) -> dict[str, Variable]:
        """The outputs of these layers, by default "prob", for a batch of prepared images."""
        refuse_keywords(self, removed)
        stages, wanted = self.functions, {"prob"} if layers is None else set(layers)
        if unknown := wanted - stages.keys():
            raise ArgumentError(f"{type(self).__name__} has no layer {min(unknown)!r}")
        needed = {self._branches.get(name, name) for name in wanted}
        outputs: dict[str, Variable] = {}
        for name, steps in stages.items():
            if name in self._branches:
                if name in wanted:
                    outputs[name] = _apply(steps, outputs[self._branches[name]])
            elif not needed <= outputs.keys():
                x = _apply(steps, x)
                if name in needed:
                    outputs[name] = x
        return {name: output for name, output in outputs.items() if name in wanted}

    def _batch_of(self, images: Iterable[Any], size: ImageSize) -> NdArray:
        return numpy.stack([self._prepare(image, size) for image in images])

    def extract(
        self,
        images: Iterable[Any],
        layers: Iterable[str] | None = None,
        size: ImageSize = (224, 224),
        **removed: Any,
    ) -> dict[str, Variable]:
        """The outputs of these layers, by default the last features, for images to prepare.

        It follows `config.train`, which should be false.
        """
        refuse_keywords(self, removed)
        x = self.device.send(self._batch_of(images, size))
        return self(x, layers=[self._feature_layer] if layers is None else layers)

    def predict(self, images: Iterable[Any], oversample: bool = True) -> Variable:
        """The classes' probabilities, for the centre of each image or as a mean of 10 crops."""
        whole = self._batch_of(images, (256, 256))
        crops = imgproc.oversample(whole, (224, 224)) if oversample else whole[..., 16:-16, 16:-16]
        with no_backprop_mode(), using_config("train", False):
            y = self(self.device.send(crops), layers=["prob"])["prob"]
            return F.mean(y.reshape(len(whole), 10, -1), 1) if oversample else y


def _apply(steps: Iterable[Callable[..., Any]], x: Operand) -> Variable:
    for step in steps:
        x = step(x)
    return x
