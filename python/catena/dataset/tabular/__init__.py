"""Data sets of rows and named columns."""

from catena.dataset.tabular.delegate_dataset import DelegateDataset
from catena.dataset.tabular.from_data import from_data
