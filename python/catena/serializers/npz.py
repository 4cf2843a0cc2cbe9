"""State as arrays under keys such as "hidden/W", in a dict or an npz file."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy

from catena import _load_journal
from catena.serializer import Deserializer, Serializer
from catena.serializers import _files
from catena.serializers._archive import Archive, write_archive
from catena.serializers._values import restored, stored_form

if TYPE_CHECKING:
    from catena.types import NdArray

_NameTest = str | Callable[[str], bool]
IgnoredNames = _NameTest | Iterable[_NameTest] | None


class DictionarySerializer(Serializer):
    """Puts NumPy arrays into the dict `target`, with `path` before each key. It copies none."""

    def __init__(self, target: dict[str, NdArray] | None = None, path: str = "") -> None:
        self.target = {} if target is None else target
        self.path = path

    def __getitem__(self, key: str) -> Self:
        return _below(self, key)

    def __call__(self, key: str, value: Any) -> Any:
        name = self.path + key.lstrip("/")
        self.target[name] = stored_form(value, name)
        return value


class NpzDeserializer(Deserializer):
    """Loads from a dict of arrays or from what `numpy.load` gives, with `path` before each key.

    It leaves a value alone if its key is missing and `strict` is false, or if `ignore_names` has
    it: that is a key, a function that tests one, or a list of both.
    """

    def __init__(
        self,
        npz: Mapping[str, NdArray],
        path: str = "",
        strict: bool = True,
        ignore_names: IgnoredNames = None,
    ) -> None:
        self.npz = npz
        self.path = path
        self.strict = strict
        self.ignore_names = [] if ignore_names is None else ignore_names
        # Without pickle, NumPy's reader refuses the None of a parameter that had no array.
        is_careful = isinstance(npz, numpy.lib.npyio.NpzFile) and not npz.allow_pickle
        self._arrays = Archive(npz.zip) if is_careful else npz  # type: ignore[attr-defined]

    def __getitem__(self, key: str) -> Self:
        return _below(self, key)

    def __call__(self, key: str, value: Any) -> Any:
        return _load_journal.answer(key, value, self._lookup)

    def _lookup(self, key: str, value: Any) -> Any:
        name = self.path + key.lstrip("/")
        if self._ignores(name):
            return value
        if name in self._arrays:
            return restored(numpy.asarray(self._arrays[name]), value, name)
        if self.strict:
            raise KeyError(f"{name} is not a file in the archive{self._hint(name)}")
        return value

    def load(self, obj: Any) -> None:
        """Loads an object. If that fails, it takes back what it has changed."""
        _load_journal.load_whole(self, obj)

    def _ignores(self, name: str) -> bool:
        tests = self.ignore_names
        if isinstance(tests, str) or callable(tests):
            tests = [tests]
        for test in tests:
            if not (isinstance(test, str) or callable(test)):
                raise ValueError(f"ignore_names takes strings and functions, not {type(test)}")
        return any(test(name) if callable(test) else test == name for test in tests)

    def _hint(self, name: str) -> str:
        longer = next((key for key in self._arrays if key.endswith(f"/{name}")), None)
        return f". With path={longer.removesuffix(name)!r} it would be found" if longer else ""


def _below(parent: Any, key: str) -> Any:
    child = copy.copy(parent)
    child.path = f"{parent.path}{key.strip('/')}/"
    return child


def serialize(obj: Any) -> dict[str, NdArray]:
    """The state of an object as a dict of arrays."""
    serializer = DictionarySerializer()
    serializer.save(obj)
    return serializer.target


def _arrays_of(obj: Any) -> dict[str, NdArray]:
    if isinstance(obj, dict):
        return {key: stored_form(value, key) for key, value in obj.items()}
    return serialize(obj)


def save_npz(file: _files.File, obj: Any, compression: bool = True) -> None:
    """Saves an object, or a dict from `serialize`, to a path as it is or to a file object."""
    arrays = _arrays_of(obj)
    with _files.writing(file) as stream:
        write_archive(stream, arrays, compression)


def load_npz(
    file: _files.File,
    obj: Any,
    path: str = "",
    strict: bool = True,
    ignore_names: IgnoredNames = None,
) -> None:
    """Loads an object in place, with the options of `NpzDeserializer`. Nothing is unpickled."""
    with _files.reading(file) as stream:
        NpzDeserializer(Archive.of_stream(stream), path, strict, ignore_names).load(obj)
