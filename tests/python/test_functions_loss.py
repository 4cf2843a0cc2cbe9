"""Losses and measures."""

import math

import numpy
import pytest
from numpy.testing import assert_allclose

import catena
import catena.functions as F
from catena import Variable
from catena.utils import WalkerAlias

SCORES = numpy.log(numpy.array([[0.5, 0.25, 0.25], [0.25, 0.5, 0.25]], numpy.float32))
LABELS = numpy.array([0, 1], numpy.int32)
LOG_2 = math.log(2)


@pytest.mark.parametrize(
    ("labels", "options", "bits"),
    [
        ([0, 2], {}, 1.5),
        ([0, -1], {}, 1),
        ([0, -1], {"normalize": False}, 0.5),
        ([-1, -1], {}, 0),
        ([0, 2], {"ignore_label": None}, 1.5),
        ([0, 2], {"class_weight": numpy.array([2.0, 1.0, 3.0])}, 4),
        ([0, 1], {"label_smoothing": 0.3}, 1.2),
    ],
)
def test_softmax_cross_entropy(labels, options, bits):
    loss = F.softmax_cross_entropy(SCORES, numpy.array(labels, numpy.int8), **options)
    assert_allclose(loss.item(), bits * LOG_2, rtol=1e-6)


@pytest.mark.parametrize(("label", "ignored"), [(-2, -1), (3, -1), (-1, None)])
def test_a_label_that_is_no_class_is_refused(label, ignored):
    with pytest.raises(IndexError):
        F.softmax_cross_entropy(SCORES, numpy.array([0, label]), ignore_label=ignored)


@pytest.mark.parametrize("weight", [Variable(SCORES[0]), SCORES, numpy.arange(3)])
def test_class_weights_are_constant_floats_of_one_axis(weight):
    with pytest.raises(ValueError, match="class_weight"):
        F.softmax_cross_entropy(SCORES, LABELS, class_weight=weight)


def test_means_of_float16_do_not_overflow():
    threes = numpy.full(30000, 3, numpy.float16)
    assert F.mean_absolute_error(threes, 0 * threes).item() == 3
    assert F.mean_squared_error(threes, 0 * threes).item() == 9


def test_likelihoods_cast_their_constants():
    zeros = Variable(numpy.zeros(2, numpy.float32))
    bernoulli = F.bernoulli_nll(numpy.array([0, 1]), zeros)
    gaussian = F.gaussian_nll(numpy.ones(2), zeros, 0)
    assert bernoulli.dtype == gaussian.dtype == numpy.float32
    assert_allclose(bernoulli.item(), 2 * LOG_2, rtol=1e-6)
    assert_allclose(gaussian.item(), 1 + math.log(2 * math.pi), rtol=1e-6)


def test_negative_sampling_returns_the_words_and_spares_the_samplers_array():
    drawn = numpy.full((2, 3), 2, numpy.int32)
    W = numpy.zeros((3, 3), numpy.float32)
    loss, samples = F.negative_sampling(SCORES, LABELS, W, lambda _: drawn, 2, return_samples=True)
    assert_allclose(loss.item(), 6 * LOG_2, rtol=1e-6)
    assert samples.tolist() == [[0, 2, 2], [1, 2, 2]]
    assert (drawn == 2).all()


def test_negative_sampling_draws_anew_in_each_replay():
    sampler, W = WalkerAlias([1] * 100), numpy.zeros((100, 3), numpy.float32)

    @catena.static_graph
    def step(x, t, W):
        return F.negative_sampling(x, t, W, sampler.sample, 8, return_samples=True)[1]

    draws = {catena.as_array(step(SCORES, LABELS, W)).tobytes() for _ in range(5)}
    assert len(draws) == 5


def test_the_best_path_is_a_list_of_arrays():
    score, path = F.argmax_crf1d(numpy.zeros((3, 3), numpy.float32), [SCORES, SCORES[:1]])
    assert_allclose(score.array, [-2 * LOG_2, -LOG_2], rtol=1e-6)
    assert [labels.tolist() for labels in path] == [[0, 1], [0]]


def test_ctc_takes_a_list_of_frames():
    loss = F.connectionist_temporal_classification([SCORES], LABELS[:, None], 2)
    assert_allclose(loss.item(), LOG_2, rtol=1e-6)
    with pytest.raises(TypeError, match="list of frames"):
        F.connectionist_temporal_classification(SCORES[None], LABELS[:, None], 2)


def test_class_scores_end_with_the_highest_label():
    t = numpy.array([0, 0], numpy.int32)
    scores = [F.precision(SCORES, t), F.recall(SCORES, t), F.f1_score(SCORES, t)]
    assert_allclose([score.item() for score, _ in scores], [1, 1 / 2, 2 / 3])
    assert F.recall(SCORES, t, label_num=3)[1].array.tolist() == [2, 0, 0]


def test_soft_targets_get_no_gradient():
    x, t = Variable(0 * SCORES), Variable(numpy.exp(SCORES))
    F.softmax_cross_entropy(x, t).backward()
    assert t.grad is None
    assert_allclose(x.grad[0], [-1 / 12, 1 / 24, 1 / 24], rtol=1e-6)


def test_accuracy_takes_trailing_axes_of_length_one():
    assert F.accuracy(SCORES[..., None, None], numpy.array([0, 2])).item() == 0.5
    with pytest.raises(ValueError, match="accuracy"):
        F.accuracy(numpy.zeros((2, 3, 1, 2), numpy.float32), LABELS)
