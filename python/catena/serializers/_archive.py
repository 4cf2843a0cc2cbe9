"""The npz format without pickle, but for the object array None that marks a missing value."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy
from numpy.lib import format as npy

from catena.serializers._files import name_of, parsing
from catena.types import NdArray

if TYPE_CHECKING:
    import zipfile

# `numpy.ndarray((), "O")`. NumPy's own pickle names a module that older versions do not have.
_PICKLED_NONE = b"\x80\x02cnumpy\nndarray\n)X\x01\0\0\0O\x86R."
# NumPy's pickle ends with the list of the elements, here [None].
_NUMPYS_NONE = re.compile(rb".{,240}\](\x94|q.)?Nat(\x94|q.)?b\.", re.DOTALL)


def write_archive(stream: IO[bytes], arrays: Mapping[str, NdArray], compression: bool) -> None:
    import zipfile

    method = zipfile.ZIP_DEFLATED if compression else zipfile.ZIP_STORED
    # Weights hardly shrink, and the higher levels take longer to find that out.
    with zipfile.ZipFile(stream, "w", method, compresslevel=1) as archive:
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                if array.dtype.hasobject:
                    npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                    member.write(_PICKLED_NONE)
                else:
                    npy.write_array(member, array, allow_pickle=False)


class Archive(Mapping[str, NdArray]):
    """The arrays of a zip file, each read and checked when it is asked for."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._zip = archive
        self._members = {name.removesuffix(".npy"): name for name in archive.namelist()}

    @classmethod
    def of_stream(cls, stream: IO[bytes]) -> Archive:
        import zipfile

        with parsing(f"{name_of(stream)} as an npz archive"):
            archive = zipfile.ZipFile(stream)
            # This compares the two copies of each name, lest a damaged one pass for a missing key.
            for member in archive.infolist():
                archive.open(member).close()
        return cls(archive)

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __getitem__(self, key: str) -> NdArray:
        member = self._members[key]
        with parsing(f"{key!r} of {self._zip.filename or 'the file'}"):
            # Reading all of it first verifies the checksum before the header is believed.
            return _parse(self._zip.read(member))


def _parse(data: bytes) -> NdArray:
    stream = io.BytesIO(data)
    read_header: Any = npy.read_array_header_2_0
    if npy.read_magic(stream) == (1, 0):
        read_header = npy.read_array_header_1_0
    shape, is_fortran, dtype = read_header(stream)
    body = memoryview(data)[stream.tell() :]
    if dtype.hasobject:
        if shape != () or not (body == _PICKLED_NONE or _NUMPYS_NONE.fullmatch(body)):
            raise ValueError("it holds pickled objects, which are not read")
        return numpy.array(None)
    if math.prod(shape) * dtype.itemsize != len(body):
        raise ValueError(f"it has {len(body)} bytes for {dtype} of shape {shape}")
    return numpy.ndarray(shape, dtype, body, order="F" if is_fortran else "C").copy()
