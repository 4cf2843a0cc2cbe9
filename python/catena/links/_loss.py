"""Losses that have parameters."""

from __future__ import annotations

import heapq
import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena import functions as F
from catena import initializers
from catena.configuration import get_dtype
from catena.errors import ArgumentError, BoundsError, ShapeError
from catena.link import Link
from catena.links._sequences import LengthOrder
from catena.links._weights import new_weight, resolve
from catena.utils.walker_alias import WalkerAlias
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.types import DTypeSpec, InitializerSpec, NdArray, Operand


class _SampledLoss(Link):
    """A row of `W` for each word, zeros at first, and a `sampler` of words."""

    def __init__(self, in_size: int, weights: Any, sample_size: int, dtype: DTypeSpec) -> None:
        super().__init__()
        self.sample_size, self.sampler = sample_size, WalkerAlias(weights)
        with self.init_scope():
            self.W = new_weight(resolve(0, dtype=get_dtype(dtype)), (len(weights), in_size))

    def device_resident_accept(self, visitor: Any) -> None:
        """Shows the visitor its parameter and its sampler."""
        super().device_resident_accept(visitor)
        self.sampler.device_resident_accept(visitor)


class NegativeSampling(_SampledLoss):
    """`functions.negative_sampling`, with words drawn in proportion to `counts ** power`."""

    def __init__(
        self,
        in_size: int,
        counts: Sequence[float],
        sample_size: int,
        power: float = 0.75,
        dtype: DTypeSpec = None,
    ) -> None:
        super().__init__(in_size, numpy.asarray(counts, float) ** power, sample_size, dtype)

    def forward(
        self, x: Operand, t: Operand, reduce: str = "sum", *, return_samples: bool = False
    ) -> Any:
        """The loss for the words t, and with `return_samples` also the words that were scored."""
        sampling = self.sampler.sample, self.sample_size
        return F.negative_sampling(x, t, self.W, *sampling, reduce, return_samples=return_samples)


class BlackOut(_SampledLoss):
    """`functions.black_out`, with words drawn in proportion to `counts`.

    If `sample_data` is set, it takes the place of the draws.
    """

    sample_data: NdArray | None = None

    def __init__(self, in_size: int, counts: Sequence[float], sample_size: int) -> None:
        super().__init__(in_size, counts, sample_size, None)

    def forward(self, x: Operand, t: Operand) -> Variable:
        """The mean loss for the words t."""
        samples = self.sample_data
        if samples is None:
            samples = self.sampler.sample((len(t), self.sample_size))
        return F.black_out(x, t, self.W, samples)


def _paths_of(tree: Any) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """Each word, and its way from the root: inner nodes, each with 1 for left or 0 for right."""
    inner_nodes = 0
    pending: list[tuple[Any, list[tuple[int, int]]]] = [(tree, [])]
    while pending:
        node, path = pending.pop()
        if not isinstance(node, tuple):
            yield operator.index(node), path
            continue
        if len(node) != 2:
            raise ArgumentError(
                f"BinaryHierarchicalSoftmax: a node has {len(node)} children, not 2"
            )
        pending += (node[1], [*path, (inner_nodes, 0)]), (node[0], [*path, (inner_nodes, 1)])
        inner_nodes += 1


class BinaryHierarchicalSoftmax(Link):
    """A softmax over words, as a product of left and right turns down a binary tree.

    `tree` is nested pairs with the words' ids as leaves. `W` has a row for each inner node.
    """

    def __init__(self, in_size: int, tree: Any, dtype: DTypeSpec = None) -> None:
        super().__init__()
        found = list(_paths_of(tree))
        paths = dict(found)
        if min(paths) < 0 or len(paths) < len(found):
            raise ArgumentError("BinaryHierarchicalSoftmax: a word is negative or there twice")
        # A row for each word, with -1 after its path has ended.
        shape = max(paths) + 1, max(map(len, paths.values()))
        self._nodes, self._turns = (numpy.full(shape, -1, numpy.int32) for _ in range(2))
        for word, path in paths.items():
            self._nodes[word, : len(path)] = [node for node, _ in path]
            self._turns[word, : len(path)] = [turn for _, turn in path]
        start = initializers.Uniform(1, dtype=get_dtype(dtype))
        with self.init_scope():
            self.W = new_weight(start, (len(paths) - 1, in_size))

    @staticmethod
    def create_huffman_tree(word_counts: Mapping[Hashable, float]) -> Any:
        """The tree that gives frequent words short paths. Ties go by the mapping's order."""
        if not word_counts:
            raise ArgumentError("create_huffman_tree: there are no words")
        trees: list[tuple[float, int, Any]]
        trees = sorted((n, rank, word) for rank, (word, n) in enumerate(word_counts.items()))
        while len(trees) > 1:
            left, right = heapq.heappop(trees), heapq.heappop(trees)
            heapq.heappush(trees, (left[0] + right[0], min(left[1], right[1]), (left[2], right[2])))
        return trees[0][2]

    def device_resident_accept(self, visitor: Any) -> None:
        """Shows the visitor its parameter and its tree."""
        super().device_resident_accept(visitor)
        self._nodes, self._turns = map(visitor.visit_array, (self._nodes, self._turns))

    def forward(self, x: Operand, t: Operand) -> Variable:
        """The sum of the negative log probabilities of the words t, one for each row of x."""
        if x.ndim != 2 or t.shape != x.shape[:1] or x.shape[1] != self.W.shape[1]:
            raise ShapeError(
                f"BinaryHierarchicalSoftmax: x must be (batch, {self.W.shape[1]}) and t (batch,), "
                f"not {x.shape} and {t.shape}"
            )
        words = len(self._nodes)
        try:
            nodes = F.take(self._nodes, t, 0)
            # Counting from the end takes a negative word out of range, with no check on the host.
            turns = F.take(self._turns, t - words, 0)
        except BoundsError:
            raise BoundsError(f"BinaryHierarchicalSoftmax: a word is not in [0, {words})") from None
        scores = F.matmul(F.embed_id(nodes, self.W, ignore_label=-1), F.expand_dims(x, 2))
        return F.sum(F.sigmoid_cross_entropy(F.squeeze(scores, 2), turns, reduce="no"))


class CRF1d(Link):
    """A linear-chain conditional random field, with the scores `cost` of its transitions.

    Its methods take an array for each time step, or with `transpose` one for each sequence, in any
    order, which the results then have too.
    """

    def __init__(self, n_label: int, initial_cost: InitializerSpec = None) -> None:
        super().__init__()
        with self.init_scope():
            self.cost = new_weight(resolve(initial_cost, 0), (n_label, n_label))

    def forward(
        self,
        xs: Sequence[Operand],
        ys: Sequence[Operand],
        reduce: str = "mean",
        transpose: bool = False,
    ) -> Variable:
        """The negative log likelihood of the labels ys, given the scores xs."""
        if not transpose:
            return F.crf1d(self.cost, xs, ys, reduce)
        if list(map(len, xs)) != list(map(len, ys)):
            raise ShapeError("CRF1d: the sequences of scores and of labels differ in length")
        order = _order_of(xs)
        loss = F.crf1d(self.cost, order.steps_of(xs), order.steps_of(ys), reduce)
        return order.rearrange(loss, 0, back=True) if reduce == "no" else loss

    def argmax(self, xs: Sequence[Operand], transpose: bool = False) -> tuple[Variable, list[Any]]:
        """The score of each sequence's best path, and the paths' labels."""
        if not transpose:
            return F.argmax_crf1d(self.cost, xs)
        order = _order_of(xs)
        score, steps = F.argmax_crf1d(self.cost, order.steps_of(xs))
        paths = order.sequences_of(steps)
        if not isinstance(steps[0], Variable):
            paths = [path.array for path in paths]
        return order.rearrange(score, 0, back=True), paths


def _order_of(xs: Sequence[Operand]) -> LengthOrder:
    if not all(map(len, xs)):
        raise ShapeError("CRF1d: a sequence has no rows of scores")
    return LengthOrder(xs)
