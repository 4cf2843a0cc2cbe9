"""Losses. With `reduce="no"` each returns its terms, rather than their sum or mean."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from catena import backend
from catena._core import ops
from catena.errors import ArgumentError, DtypeError
from catena.functions._conventions import as_plain_result
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.types import NdArray, Operand, Shape

__all__ = [
    "absolute_error", "argmax_crf1d", "bernoulli_nll", "black_out",
    "connectionist_temporal_classification", "contrastive", "crf1d", "cross_covariance", "decov",
    "discriminative_margin_based_clustering_loss", "gaussian_kl_divergence", "gaussian_nll",
    "hinge", "huber_loss", "mean_absolute_error", "mean_squared_error", "negative_sampling",
    "sigmoid_cross_entropy", "softmax_cross_entropy", "squared_difference", "squared_error",
    "triplet",
]  # fmt: skip

_NO_LABEL = -(2**63)


def softmax_cross_entropy(
    x: Operand, t: Operand, normalize: bool = True, cache_score: bool = True,
    class_weight: NdArray = None, ignore_label: int | None = -1, reduce: str = "mean",
    enable_double_backprop: bool = False, soft_target_loss: str = "cross-entropy", *,
    label_smoothing: float = 0.0,
) -> Variable:  # fmt: skip
    """The cross entropy of the softmax of x (batch, classes, ...) with labels or probabilities t.

    The mean is over the labels that count, or without `normalize` over the batch. `label_smoothing`
    spreads that share of each target over all classes. t gets no gradient. x has every order, so
    `cache_score` and `enable_double_backprop` have no effect.
    """
    if class_weight is not None:
        _check_class_weight(class_weight)
    if isinstance(t, Variable) and t.requires_grad:
        t = ops.detach(t)
    ignored = _NO_LABEL if ignore_label is None else ignore_label
    return ops.softmax_cross_entropy(
        x, t, normalize, class_weight, ignored, reduce, soft_target_loss, label_smoothing
    )


def _check_class_weight(weight: Any) -> None:
    if isinstance(weight, Variable) and weight.requires_grad:
        raise ArgumentError("softmax_cross_entropy: class_weight gets no gradient. Pass its array")
    if hasattr(weight, "dtype") and (weight.ndim != 1 or weight.dtype.kind != "f"):
        given = f"{weight.dtype} of shape {weight.shape}"
        raise ArgumentError(f"softmax_cross_entropy: class_weight must be 1-d floats, not {given}")


def sigmoid_cross_entropy(
    x: Operand, t: Operand, normalize: bool = True, reduce: str = "mean"
) -> Variable:
    """The cross entropy of the sigmoid of x with integer labels t: 0, 1, or -1 to ignore."""
    return ops.sigmoid_cross_entropy(x, t, normalize, reduce)


def absolute_error(x0: Operand, x1: Operand) -> Variable:
    """`|x0 - x1|` for each element."""
    return ops.absolute_error(x0, x1)


def mean_absolute_error(x0: Operand, x1: Operand) -> Variable:
    """The mean of `|x0 - x1|` over all elements."""
    return ops.mean_absolute_error(x0, x1)


def squared_error(x0: Operand, x1: Operand) -> Variable:
    """`(x0 - x1)^2` for each element."""
    return ops.squared_error(x0, x1)


def squared_difference(x1: Operand, x2: Operand) -> Variable:
    """Another name for `squared_error`."""
    return ops.squared_error(x1, x2)


def mean_squared_error(x0: Operand, x1: Operand) -> Variable:
    """The mean of `(x0 - x1)^2` over all elements."""
    return ops.mean_squared_error(x0, x1)


def huber_loss(
    x: Operand, t: Operand, delta: float, reduce: str = "sum_along_second_axis"
) -> Variable:
    """With `d = |x - t|`: `d^2 / 2` up to `delta`, and `delta (d - delta / 2)` beyond."""
    return ops.huber_loss(x, t, delta, reduce)


def _cast_constants(*operands: Any) -> Sequence[Operand]:
    """Gives numbers and arrays the dtype of the variables among them, as arithmetic does."""
    variables = [each for each in operands if isinstance(each, Variable)]
    typed = variables or [each for each in operands if backend.is_array(each)]
    if len(variables) == len(operands) or not typed:
        return operands
    dtype, device = typed[-1].dtype, backend.get_device_from_array(*typed)

    def cast(operand: Any) -> Operand:
        if backend.is_array(operand):
            return operand if operand.dtype == dtype else ops.cast(operand, dtype)
        is_variable = isinstance(operand, Variable)
        return operand if is_variable else ops.full((), operand, dtype, device._index)

    return [cast(each) for each in operands]


def bernoulli_nll(x: Operand, y: Operand, reduce: str = "sum") -> Variable:
    """The negative log-likelihood of x under the Bernoulli distribution of the logit y."""
    return ops.bernoulli_nll(*_cast_constants(x, y), reduce)


def gaussian_nll(x: Operand, mean: Operand, ln_var: Operand, reduce: str = "sum") -> Variable:
    """The negative log-likelihood of x under the normal distribution of variance `exp(ln_var)`."""
    return ops.gaussian_nll(*_cast_constants(x, mean, ln_var), reduce)


def gaussian_kl_divergence(mean: Operand, ln_var: Operand, reduce: str = "sum") -> Variable:
    """The divergence of the normal distribution of variance `exp(ln_var)` from the standard one."""
    return ops.gaussian_kl_divergence(*_cast_constants(mean, ln_var), reduce)


def hinge(x: Operand, t: Operand, norm: str = "L1", reduce: str = "mean") -> Variable:
    """`max(0, 1 - x)` for the class t, and `max(0, 1 + x)` for each other. "L2" squares them."""
    if norm not in ("L1", "L2"):
        raise NotImplementedError(f"hinge: norm must be 'L1' or 'L2', not {norm!r}")
    return ops.hinge(x, t, norm, reduce)


def contrastive(
    x0: Operand, x1: Operand, y: Operand, margin: float = 1, reduce: str = "mean"
) -> Variable:
    """For rows at a distance d: `d^2 / 2` where y is 1, and `max(0, margin - d)^2 / 2` where 0."""
    return ops.contrastive(x0, x1, y, margin, reduce)


def triplet(
    anchor: Operand, positive: Operand, negative: Operand, margin: float = 0.2, reduce: str = "mean"
) -> Variable:
    """`max(0, |anchor - positive|^2 - |anchor - negative|^2 + margin)` for each row."""
    return ops.triplet(anchor, positive, negative, margin, reduce)


def discriminative_margin_based_clustering_loss(
    embeddings: Operand, labels: Operand, delta_v: float, delta_d: float, max_embedding_dim: int,
    norm: int = 1, alpha: float = 1.0, beta: float = 1.0, gamma: float = 0.001,
) -> tuple[Variable, Variable, Variable]:  # fmt: skip
    """The variance, distance and regularisation terms for instance segmentation. Train on the sum.

    Labels number the instances from 1 to `max_embedding_dim`. `norm` is 1 or 2.
    """
    if norm not in (1, 2):
        name = "discriminative_margin_based_clustering_loss"
        raise ArgumentError(f"{name}: norm must be 1 or 2, not {norm!r}")
    return ops.discriminative_margin_based_clustering_loss(
        embeddings, labels, delta_v, delta_d, max_embedding_dim, f"L{norm:.0f}", alpha, beta, gamma
    )


def cross_covariance(y: Operand, z: Operand, reduce: str = "half_squared_sum") -> Variable:
    """Half the sum of the squared covariances of the columns of y with those of z."""
    return ops.cross_covariance(y, z, reduce)


def decov(h: Operand, reduce: str = "half_squared_sum") -> Variable:
    """Half the sum of the squared covariances between different columns of h."""
    return ops.decov(h, reduce)


def negative_sampling(
    x: Operand, t: Operand, W: Operand, sampler: Callable[[Shape], NdArray], sample_size: int,
    reduce: str = "sum", *, return_samples: bool = False,
) -> Any:  # fmt: skip
    """The loss of word2vec for the words t, against `sample_size` drawn words. -1 is ignored.

    `sampler(shape)` draws (batch, 1 + sample_size) ids. `return_samples` adds them to the result,
    with t in the first column.
    """
    if reduce not in ("sum", "no"):
        raise ArgumentError(f"negative_sampling: reduce must be 'sum' or 'no', not {reduce!r}")
    samples = sampler((len(t), sample_size + 1))
    loss = ops.negative_sampling(x, t, W, samples, sample_size, reduce)
    if not return_samples:
        return loss
    used = ops.scatter_assign(samples, (slice(None), 0), ops.cast(t, samples.dtype))
    return loss, as_plain_result(used)


def black_out(
    x: Operand, t: Operand, W: Operand, samples: Operand, reduce: str = "mean"
) -> Variable:
    """With p the softmax over the word t and `samples`: `-log p` of t, `-log(1 - p)` of others."""
    return ops.black_out(x, t, W, samples, reduce)


def crf1d(
    cost: Operand, xs: Sequence[Operand], ys: Sequence[Operand], reduce: str = "mean"
) -> Variable:
    """The negative log-likelihood of the labels ys under a linear-chain conditional random field.

    `cost[i, j]` scores label j after label i. `xs` and `ys` have an array for each step, whose
    batch may shrink but not grow.
    """
    return ops.crf1d(cost, xs, ys, reduce)


def argmax_crf1d(cost: Operand, xs: Sequence[Operand]) -> tuple[Variable, list[NdArray]]:
    """The score of the best path of each sequence under `crf1d`, and its labels at each step."""
    score, path = ops.argmax_crf1d(cost, xs)
    return score, [as_plain_result(labels) for labels in path]


def connectionist_temporal_classification(
    x: Sequence[Operand], t: Operand, blank_symbol: int, input_length: Operand = None,
    label_length: Operand = None, reduce: str = "mean",
) -> Variable:  # fmt: skip
    """The negative log-likelihood of labels t (batch, length) over all their alignments.

    x is a list of scores (batch, symbols), one for each frame. The lengths say how many frames and
    labels of each sequence count. One with too few frames has an infinite loss and no gradient.
    """
    if not isinstance(x, Sequence):
        name = "connectionist_temporal_classification"
        raise DtypeError(f"{name}: x must be a list of frames, not {type(x).__name__}")
    return ops.connectionist_temporal_classification(
        x, t, blank_symbol, input_length, label_length, reduce
    )
