"""Chainer's conventions that several families of functions share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from catena import _core
from catena.configuration import config
from catena.errors import ShapeError

if TYPE_CHECKING:
    from collections.abc import Sequence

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
            raise ValueError(f"{function}: {keyword} argument is not supported anymore. {advice}")
    raise TypeError(f"{function}() got unexpected keyword argument(s) {', '.join(keywords)}")


def require_spatial_axes(function: str, x: Operand, count: int) -> None:
    """Refuses an x that is not (batch, channels) and so many more axes."""
    shape = getattr(x, "shape", None)
    if shape is not None and len(shape) != count + 2:
        raise ShapeError(f"{function}: x must have {count + 2} axes, but has the shape {shape}")


def as_plain_result(constant: Variable) -> Any:
    """The array that Chainer returns. `static_graph` can follow only a variable."""
    return constant if _core.is_recording() else constant.array


def seed_dropout(ratio: float) -> None:
    """Takes numbers from NumPy's stream only if something will be dropped."""
    if ratio and config.train:
        _core.follow_numpy_random()
