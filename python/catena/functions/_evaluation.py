"""Measures of a model's quality. They have no gradient."""

from __future__ import annotations

from typing import TYPE_CHECKING

from catena._core import ops
from catena.variable import as_array

if TYPE_CHECKING:
    from catena.types import Operand
    from catena.variable import Variable

__all__ = [
    "accuracy", "binary_accuracy", "classification_summary", "f1_score", "precision", "r2_score",
    "recall",
]  # fmt: skip


def accuracy(y: Operand, t: Operand, ignore_label: int | None = None) -> Variable:
    """The fraction of the labels t (batch, ...) that are the argmax of y (batch, classes, ...).

    y may have further axes of length 1, as a convolution leaves them.
    """
    rank = getattr(t, "ndim", 0) + 1
    if getattr(y, "ndim", 0) > rank and set(y.shape[rank:]) == {1}:
        y = ops.reshape(y, y.shape[:rank])
    return ops.accuracy(y, t, ignore_label)


def binary_accuracy(y: Operand, t: Operand) -> Variable:
    """The fraction of the labels t (0, 1, or -1 to ignore) that equal `y >= 0`."""
    return ops.binary_accuracy(y, t)


def classification_summary(
    y: Operand, t: Operand, label_num: int | None = None, beta: float = 1.0, ignore_label: int = -1
) -> tuple[Variable, Variable, Variable, Variable]:
    """The precision, recall, F-beta score and number of labels of each class.

    Without `label_num`, which `static_graph` needs, the classes end with the highest label in t.
    """
    if label_num is None and getattr(t, "size", 0) > 0:
        label_num = max(int(as_array(t).max()), 0) + 1
    return ops.classification_summary(y, t, label_num, beta, ignore_label)


def precision(
    y: Operand, t: Operand, label_num: int | None = None, ignore_label: int = -1
) -> tuple[Variable, Variable]:
    """For each class, the fraction of its predictions that are right, and its number of labels."""
    score, _, _, support = classification_summary(y, t, label_num, 1.0, ignore_label)
    return score, support


def recall(
    y: Operand, t: Operand, label_num: int | None = None, ignore_label: int = -1
) -> tuple[Variable, Variable]:
    """For each class, the fraction of its labels that are predicted, and their number."""
    _, score, _, support = classification_summary(y, t, label_num, 1.0, ignore_label)
    return score, support


def f1_score(
    y: Operand, t: Operand, label_num: int | None = None, ignore_label: int = -1
) -> tuple[Variable, Variable]:
    """For each class, the harmonic mean of precision and recall, and its number of labels."""
    _, _, score, support = classification_summary(y, t, label_num, 1.0, ignore_label)
    return score, support


def r2_score(
    pred: Operand, true: Operand, sample_weight: None = None, multioutput: str = "uniform_average"
) -> Variable:
    """The coefficient of determination: the mean over the outputs, or with "raw_values" each."""
    if sample_weight is not None:
        raise NotImplementedError("r2_score: sample_weight must be None")
    return ops.r2_score(pred, true, multioutput)
