"""Comparing arrays, and laying them out."""

from typing import Any

from catena import backend
from catena.gradient_check import assert_allclose

__all__ = ["assert_allclose"]


def _as_noncontiguous_array(array: Any) -> Any:
    """A copy that runs backwards and has gaps. It also takes None, a list or a tuple."""
    if isinstance(array, list | tuple):
        return type(array)(map(_as_noncontiguous_array, array))
    if array is None:
        return None
    if array.size <= 1:
        return array.copy()
    with backend.scope_of([array]):
        roomy = (*array.shape[:-1], 2 * array.shape[-1])
        scattered = backend.get_array_module(array).zeros(roomy, array.dtype)[..., ::-2]
        scattered[...] = array
    return scattered
