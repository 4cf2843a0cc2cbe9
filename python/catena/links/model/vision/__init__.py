"""Classifiers of ImageNet, which also serve as extractors of features."""

from catena.links.model.vision import googlenet, resnet, vgg

__all__ = ["googlenet", "resnet", "vgg"]
