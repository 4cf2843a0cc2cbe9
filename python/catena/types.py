"""Names for annotations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

# An array of NumPy or of CuPy, which need not be installed.
NdArray = Any
# A Variable or such an array.
Operand = Any
Shape = tuple[int, ...]
ShapeSpec = int | Sequence[int]
DTypeSpec = Any
DeviceSpec = Any
InitializerSpec = Any
ScalarValue = Any
Xp = Any

__all__ = [
    "TYPE_CHECKING", "DTypeSpec", "DeviceSpec", "InitializerSpec", "NdArray", "Operand",
    "ScalarValue", "Shape", "ShapeSpec", "Xp",
]  # fmt: skip
