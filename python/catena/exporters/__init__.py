"""Chainer's converters to other frameworks, which Catena leaves out."""

from catena.exporters import caffe

__all__ = ["caffe"]
