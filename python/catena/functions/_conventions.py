"""Chainer's conventions that several families of functions share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy

from catena import _core
from catena._core import ops
from catena.configuration import config
from catena.errors import DtypeError, ShapeError

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

    # One size for all spatial axes, or a size for each.
    Sizes = int | Sequence[int]

_SETTING_FOR_KEYWORD = {
    "train": "train",
    "use_cudnn": "use_cudnn",
    "deterministic": "cudnn_deterministic",
}


def refuse_keywords(function: str, keywords: Mapping[str, object]) -> NoReturn:
    """ValueError for a keyword of Chainer 1 that became a setting, and TypeError for another."""
    for keyword, setting in _SETTING_FOR_KEYWORD.items():
        if keyword in keywords:
            advice = f"Use using_config({setting!r}, value)"
            raise ValueError(f"{function}: `{keyword}` is gone. {advice}")
    raise TypeError(f"{function}() got unexpected keyword argument(s) {', '.join(keywords)}")


def require_spatial_axes(function: str, x: Operand, count: int) -> None:
    """Refuses an x that is not (batch, channels) and so many more axes."""
    shape = getattr(x, "shape", None)
    if shape is not None and len(shape) != count + 2:
        raise ShapeError(f"{function}: x must have {count + 2} axes, but has the shape {shape}")


def widened(operands: Sequence[Operand]) -> list[Operand] | None:
    """Floats of several dtypes in the widest of them, or None if that is not what they are."""
    dtypes: set[Any] = {getattr(each, "dtype", None) for each in operands if each is not None}
    if len(dtypes) < 2 or not all(dtype is not None and dtype.kind == "f" for dtype in dtypes):
        return None
    widest = numpy.result_type(*dtypes)
    return [None if each is None else ops.cast(each, widest) for each in operands]


def call_mixed(op: Callable[..., Variable], operands: Sequence[Operand], *options: Any) -> Variable:
    """Calls an op whose operands may differ in their float dtypes. The result has the first's."""
    try:
        return op(*operands, *options)
    except DtypeError:
        if (wide := widened(operands)) is None:
            raise
    return ops.cast(op(*wide, *options), operands[0].dtype)


def as_plain_result(constant: Variable) -> Any:
    """The array that Chainer returns. `static_graph` can follow only a variable."""
    return constant if _core.is_recording() else constant.array


def seed_dropout(ratio: float) -> None:
    """Takes numbers from NumPy's stream only if something will be dropped."""
    if ratio and config.train:
        _core.follow_numpy_random()
