"""State as HDF5 groups and datasets, through h5py."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy

from catena import _load_journal
from catena.serializer import Deserializer, Serializer
from catena.serializers import _files
from catena.serializers._values import is_none, restored, stored_form

if TYPE_CHECKING:
    from catena.types import NdArray


def _h5py() -> Any:
    try:
        import h5py
    except ImportError as error:
        raise RuntimeError("HDF5 files need h5py: pip install h5py") from error
    return h5py


def __getattr__(name: str) -> bool:
    # Programs ask this before they choose a format.
    if name != "_available":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return bool(_h5py())
    except RuntimeError:
        return False


class HDF5Serializer(Serializer):
    """Writes into an `h5py.Group`. `compression` is gzip's level, or None."""

    def __init__(self, group: Any, compression: Any = 4) -> None:
        _h5py()
        self.group = group
        self.compression = compression

    def __getitem__(self, key: str) -> HDF5Serializer:
        return HDF5Serializer(self.group.require_group(key.lstrip("/")), self.compression)

    def __call__(self, key: str, value: Any) -> Any:
        data = stored_form(value, key)
        filters = {}
        if is_none(data):
            data = _h5py().Empty("f")
        elif data.dtype.kind == "U":
            data = data.astype(_h5py().string_dtype())
        elif data.size > 1:
            filters = {"compression": self.compression, "fletcher32": True}
        self.group.create_dataset(key.lstrip("/"), data=data, **filters)
        return value


class HDF5Deserializer(Deserializer):
    """Loads from an `h5py.Group`. If `strict` is false it leaves a missing key's value alone."""

    def __init__(self, group: Any, strict: bool = True) -> None:
        _h5py()
        self.group = group
        self.strict = strict

    def __getitem__(self, key: str) -> HDF5Deserializer:
        return HDF5Deserializer(self._find(key), self.strict)

    def __call__(self, key: str, value: Any) -> Any:
        return _load_journal.answer(key, value, self._lookup)

    def _lookup(self, key: str, value: Any) -> Any:
        dataset = self._find(key)
        if dataset is not None:
            return restored(_read(dataset), value, dataset.name)
        if self.strict:
            place = "a group that is missing" if self.group is None else self.group.name
            raise KeyError(f"there is no {key} in {place}")
        return value

    def load(self, obj: Any) -> None:
        """Loads an object. If that fails, it takes back what it has changed."""
        _load_journal.load_whole(self, obj)

    def _find(self, key: str) -> Any:
        name = key.lstrip("/")
        with _files.parsing(f"{name!r} of the HDF5 file"):
            # Not `get`, which takes a damaged member for a missing one.
            is_there = self.group is not None and name in self.group
            return self.group[name] if is_there else None


def _read(dataset: Any) -> NdArray:
    with _files.parsing(f"{dataset.name!r} of the HDF5 file"):
        if dataset.shape is None:
            return numpy.array(None)
        if dataset.dtype.hasobject:
            return numpy.asarray(dataset.asstr("utf-8")[()], str)
        return numpy.asarray(dataset[()])


def save_hdf5(filename: _files.File, obj: Any, compression: Any = 4) -> None:
    """Saves an object, or a dict from `npz.serialize`, to a path or a file object."""
    # The HDF5 library does not recover from a failed write, so it writes to memory.
    image = io.BytesIO()
    with _h5py().File(image, "w") as root:
        serializer = HDF5Serializer(root, compression)
        if isinstance(obj, dict):
            for key, value in obj.items():
                serializer(key, value)
        else:
            serializer.save(obj)
    with _files.writing(filename) as stream:
        stream.write(image.getbuffer())


def load_hdf5(filename: _files.File, obj: Any) -> None:
    """Loads an object in place from a path or a file object."""
    h5py = _h5py()
    with _files.reading(filename) as stream:
        with _files.parsing(f"{_files.name_of(stream)} as HDF5"):
            root = h5py.File(stream, "r")
        with root:
            HDF5Deserializer(root).load(obj)
