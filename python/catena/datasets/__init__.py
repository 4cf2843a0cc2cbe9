"""Data sets: wrappers, readers of files, and the public ones that are downloaded."""

from typing import TYPE_CHECKING

from catena._lazy import lazy_members

if TYPE_CHECKING:
    from catena.datasets.cifar import get_cifar10, get_cifar100
    from catena.datasets.concatenated_dataset import ConcatenatedDataset
    from catena.datasets.dict_dataset import DictDataset
    from catena.datasets.fashion_mnist import get_fashion_mnist, get_fashion_mnist_labels
    from catena.datasets.image_dataset import (
        ImageDataset,
        LabeledImageDataset,
        LabeledZippedImageDataset,
        MultiZippedImageDataset,
        ZippedImageDataset,
    )
    from catena.datasets.kuzushiji_mnist import get_kuzushiji_mnist, get_kuzushiji_mnist_labels
    from catena.datasets.mnist import get_mnist
    from catena.datasets.pickle_dataset import (
        PickleDataset,
        PickleDatasetWriter,
        open_pickle_dataset,
        open_pickle_dataset_writer,
    )
    from catena.datasets.ptb import get_ptb_words, get_ptb_words_vocabulary
    from catena.datasets.sub_dataset import (
        SubDataset,
        get_cross_validation_datasets,
        get_cross_validation_datasets_random,
        split_dataset,
        split_dataset_n,
        split_dataset_n_random,
        split_dataset_random,
    )
    from catena.datasets.svhn import get_svhn
    from catena.datasets.text_dataset import TextDataset
    from catena.datasets.transform_dataset import TransformDataset
    from catena.datasets.tuple_dataset import TupleDataset

_MEMBERS = {
    "cifar": "get_cifar10 get_cifar100",
    "concatenated_dataset": "ConcatenatedDataset",
    "dict_dataset": "DictDataset",
    "fashion_mnist": "get_fashion_mnist get_fashion_mnist_labels",
    "image_dataset": """
        ImageDataset LabeledImageDataset LabeledZippedImageDataset MultiZippedImageDataset
        ZippedImageDataset
    """,
    "kuzushiji_mnist": "get_kuzushiji_mnist get_kuzushiji_mnist_labels",
    "mnist": "get_mnist",
    "pickle_dataset": """
        PickleDataset PickleDatasetWriter open_pickle_dataset open_pickle_dataset_writer
    """,
    "ptb": "get_ptb_words get_ptb_words_vocabulary",
    "sub_dataset": """
        SubDataset get_cross_validation_datasets get_cross_validation_datasets_random split_dataset
        split_dataset_n split_dataset_n_random split_dataset_random
    """,
    "svhn": "get_svhn",
    "text_dataset": "TextDataset",
    "transform_dataset": "TransformDataset",
    "tuple_dataset": "TupleDataset",
}
__getattr__, __dir__ = lazy_members(__name__, submodules=_MEMBERS, members=_MEMBERS)
if not TYPE_CHECKING:
    __all__ = [*_MEMBERS, *" ".join(_MEMBERS.values()).split()]
