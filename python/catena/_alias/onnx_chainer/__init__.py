"""Chainer's converter to ONNX, which Catena does not have."""

from typing import Any, NoReturn

from catena.errors import UnavailableError


def export(*args: Any, **kwargs: Any) -> NoReturn:
    """Raises."""
    raise UnavailableError("The ONNX converter (onnx_chainer)")


export_testcase = export
