"""State, or plain arrays, in the safetensors format. The keys are those of npz files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy

from catena import _core
from catena._core import ops
from catena.errors import ArgumentError
from catena.serializers import _files, npz
from catena.serializers._values import is_none
from catena.types import NdArray

if TYPE_CHECKING:
    from catena.types import Operand

# The format has only numbers. Metadata under these prefixes stands for the other values.
_UNSET = "catena.unset:"
_TEXT = "catena.text:"


def write_safetensors(
    file: _files.File, arrays: Mapping[str, Operand], metadata: Mapping[str, str] | None = None
) -> None:
    """Writes arrays or variables by name, and text as metadata, to a path or a file object."""
    contents = dict(arrays), dict(metadata or {})
    if _files.is_path(file):
        _core.save_safetensors(os.fsencode(file), *contents)  # type: ignore[arg-type]
        return
    import shutil

    with _scratch_path() as path:
        _core.save_safetensors(path, *contents)
        with open(path, "rb") as written:
            shutil.copyfileobj(written, file)  # type: ignore[arg-type]


def read_safetensors(file: _files.File) -> tuple[dict[str, NdArray], dict[str, str]]:
    """The NumPy arrays of a file by name, and its metadata. bfloat16 is read as float32."""
    with _path_of(file) as path:
        # A missing file raises what it does everywhere else in Python.
        os.stat(os.fsdecode(path))
        variables = _core.load_safetensors(path)
        metadata = _core.load_safetensors_metadata(path)
    return {name: _numpy_array(variable) for name, variable in variables.items()}, metadata


def save_safetensors(
    file: _files.File, obj: Any, metadata: Mapping[str, str] | None = None
) -> None:
    """Saves an object, or a dict from `npz.serialize`, with text of the caller's as metadata."""
    arrays, notes = {}, dict(metadata or {})
    for key in notes:
        if str(key).startswith((_UNSET, _TEXT)):
            raise ArgumentError(f"the metadata key {key!r} is reserved")
    for key, array in npz._arrays_of(obj).items():
        if is_none(array):
            notes[_UNSET + key] = ""
        elif array.dtype.kind == "U" and array.shape == ():
            notes[_TEXT + key] = str(array)
        else:
            arrays[key] = array
    write_safetensors(file, arrays, notes)


def load_safetensors(
    file: _files.File,
    obj: Any,
    path: str = "",
    strict: bool = True,
    ignore_names: npz.IgnoredNames = None,
) -> None:
    """Loads an object in place, as `load_npz` does. Keys may have dots too: "hidden.W"."""
    arrays, metadata = read_safetensors(file)
    for key, text in metadata.items():
        if key.startswith(_UNSET):
            arrays[key.removeprefix(_UNSET)] = numpy.array(None)
        elif key.startswith(_TEXT):
            arrays[key.removeprefix(_TEXT)] = numpy.array(text)
    npz.NpzDeserializer(_WithDots(arrays), path, strict, ignore_names).load(obj)


class _WithDots(dict[str, NdArray]):
    def __contains__(self, key: Any) -> bool:
        return super().__contains__(key) or super().__contains__(key.replace("/", "."))

    def __missing__(self, key: str) -> NdArray:
        return self.get(key.replace("/", "."))


def _numpy_array(variable: Any) -> NdArray:
    # Without ml_dtypes, NumPy has no such dtype to give.
    with contextlib.suppress(TypeError):
        if variable.dtype.name != "bfloat16":
            return variable.array
    return ops.cast(variable, numpy.float32).array


@contextlib.contextmanager
def _scratch_path() -> Iterator[bytes]:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yield os.fsencode(os.path.join(folder, "stream.safetensors"))


@contextlib.contextmanager
def _path_of(file: Any) -> Iterator[bytes]:
    if _files.is_path(file):
        yield os.fsencode(file)
        return
    import shutil

    with _scratch_path() as path:
        with open(path, "wb") as copy:
            shutil.copyfileobj(file, copy)
        yield path
