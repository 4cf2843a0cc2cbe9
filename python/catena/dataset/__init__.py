"""What data sets and iterators are built on, and the making of arrays from a batch."""

from typing import TYPE_CHECKING

from catena._lazy import lazy_members
from catena.dataset import convert, dataset_mixin, iterator
from catena.dataset.convert import (
    ConcatWithAsyncTransfer,
    Converter,
    concat_examples,
    converter,
    to_device,
)
from catena.dataset.dataset_mixin import DatasetMixin
from catena.dataset.iterator import Iterator

if TYPE_CHECKING:
    from catena.dataset import download, tabular
    from catena.dataset.download import (
        cache_or_load_file,
        cached_download,
        get_dataset_directory,
        get_dataset_root,
        set_dataset_root,
    )
    from catena.dataset.tabular.tabular_dataset import TabularDataset

__getattr__, __dir__ = lazy_members(
    __name__,
    submodules=["download", "tabular"],
    members={
        "download": """
            cache_or_load_file cached_download get_dataset_directory get_dataset_root
            set_dataset_root
        """,
        "tabular.tabular_dataset": "TabularDataset",
    },
)
__all__ = [
    "ConcatWithAsyncTransfer", "Converter", "DatasetMixin", "Iterator", "TabularDataset",
    "cache_or_load_file", "cached_download", "concat_examples", "convert", "converter", "download",
    "get_dataset_directory", "get_dataset_root", "set_dataset_root", "tabular", "to_device",
]  # fmt: skip
