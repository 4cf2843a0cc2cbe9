"""Image files, loose or in zip archives, as arrays of shape (channels, height, width).

Pixels keep their range, such as 0 to 255. A grey image has one channel. One with a palette gives
its colours for a floating dtype, and for an integer dtype its indices, as label maps need.
"""

from __future__ import annotations

import importlib.util
import io
import os
import zipfile
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena.configuration import get_dtype
from catena.dataset.dataset_mixin import DatasetMixin
from catena.datasets._files import Path, SharedFile, naming, open_text
from catena.datasets.concatenated_dataset import ConcatenatedDataset

if TYPE_CHECKING:
    from catena.types import DTypeSpec, NdArray

available = importlib.util.find_spec("PIL") is not None


def _require_pillow() -> None:
    if not available:
        raise ImportError("image datasets need Pillow: pip install pillow")


def _decode(source: Any, name: Path, dtype: numpy.dtype[Any]) -> NdArray:
    from PIL import Image

    with naming(f"the image {name}"), Image.open(source) as file:
        image: Image.Image = file
        if image.mode == "CMYK":
            image = image.convert("RGB")
        elif image.mode == "P" and dtype.kind == "f":
            image = image.convert("RGBA" if "transparency" in image.info else "RGB")
        pixels = numpy.asarray(image).astype(dtype)
    return numpy.atleast_3d(pixels).transpose(2, 0, 1)


def _listed_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    with open_text(path) as file, naming(f"the list {path} as {file.encoding}"):
        lines = [line.strip() for line in file]
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def _labeled_names(path: Path) -> list[tuple[str, int]]:
    pairs = []
    for number, line in _listed_lines(path):
        try:
            name, label = line.rsplit(maxsplit=1)
            pairs.append((name, int(label)))
        except ValueError:
            raise ValueError(
                f"line {number} of {path} must be a path, a space and an integer, not {line!r}"
            ) from None
    return pairs


class ImageDataset(DatasetMixin):
    """Images at paths under `root`. `paths` is a list, or a text file with one on each line."""

    def __init__(
        self, paths: Path | Sequence[Path], root: Path = ".", dtype: DTypeSpec = None
    ) -> None:
        _require_pillow()
        if isinstance(paths, str | os.PathLike):
            paths = [line for _, line in _listed_lines(paths)]
        self._paths, self._root, self._dtype = paths, root, get_dtype(dtype)

    def __len__(self) -> int:
        return len(self._paths)

    def get_example(self, i: int) -> NdArray:
        """The image, read from its file."""
        path = os.path.join(self._root, self._paths[i])
        return _decode(path, path, self._dtype)


class LabeledImageDataset(DatasetMixin):
    """Pairs (image, label). `pairs` is a list of (path, label), or a file of `path label` lines."""

    def __init__(
        self,
        pairs: Path | Sequence[tuple[Path, Any]],
        root: Path = ".",
        dtype: DTypeSpec = None,
        label_dtype: DTypeSpec = numpy.int32,
    ) -> None:
        _require_pillow()
        self._pairs = _labeled_names(pairs) if isinstance(pairs, str | os.PathLike) else pairs
        self._root, self._dtype, self._label_dtype = root, get_dtype(dtype), label_dtype

    def __len__(self) -> int:
        return len(self._pairs)

    def get_example(self, i: int) -> tuple[NdArray, NdArray]:
        """The image, read from its file, and the label as an array."""
        name, label = self._pairs[i]
        path = os.path.join(self._root, name)
        return _decode(path, path, self._dtype), numpy.array(label, self._label_dtype)


def _is_content(name: str) -> bool:
    """Not a folder, nor what macOS and Windows add to an archive unasked."""
    is_litter = name.rpartition("/")[2] in ("", ".DS_Store", "Thumbs.db", "desktop.ini")
    return not is_litter and not name.startswith("__MACOSX/")


class ZippedImageDataset(DatasetMixin):
    """The images in a zip archive, in its order. Nothing is extracted to disk."""

    def __init__(self, zipfilename: Path, dtype: DTypeSpec = None) -> None:
        _require_pillow()
        self._name, self._dtype = zipfilename, get_dtype(dtype)
        with naming(f"the archive {zipfilename}"):
            self._archive = SharedFile(zipfile.ZipFile, zipfilename)
        with self._archive as archive:
            self._paths = list(filter(_is_content, archive.namelist()))

    def __len__(self) -> int:
        return len(self._paths)

    def get_example(self, i_or_filename: int | str) -> NdArray:
        """The image at this index, or of this name."""
        name = i_or_filename if isinstance(i_or_filename, str) else self._paths[i_or_filename]
        with self._archive as archive:
            content = archive.read(name)
        return _decode(io.BytesIO(content), f"{name} in {self._name}", self._dtype)


class MultiZippedImageDataset(ConcatenatedDataset):
    """The images in several zip archives, one archive after another."""

    def __init__(self, zipfilenames: Sequence[Path], dtype: DTypeSpec = None) -> None:
        super().__init__(*(ZippedImageDataset(name, dtype) for name in zipfilenames))


class LabeledZippedImageDataset(DatasetMixin):
    """Pairs (image, label), from a zip archive and a text file of `name label` lines."""

    def __init__(
        self,
        zipfilename: Path,
        labelfilename: Path,
        dtype: DTypeSpec = None,
        label_dtype: DTypeSpec = numpy.int32,
    ) -> None:
        self._images = ZippedImageDataset(zipfilename, dtype)
        self._pairs, self._label_dtype = _labeled_names(labelfilename), label_dtype

    def __len__(self) -> int:
        return len(self._pairs)

    def get_example(self, i: int) -> tuple[NdArray, NdArray]:
        """The image and the label as an array."""
        name, label = self._pairs[i]
        return self._images.get_example(name), numpy.array(label, self._label_dtype)
