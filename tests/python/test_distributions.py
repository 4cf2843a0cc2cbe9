import importlib
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
import catena.distributions as D
import catena.functions as F


def array(*values):
    return np.array(values, np.float64)


A = array(0.25, 0.75)
# Each with a point and its `log_prob` in the first member of the batch.
CASES = {
    "Normal": (lambda: D.Normal(A, log_scale=0 * A), 1.25, -0.5 - math.log(2 * math.pi) / 2),
    "LogNormal": (lambda: D.LogNormal(0 * A, 4 * A), 1, -math.log(2 * math.pi) / 2),
    "Cauchy": (lambda: D.Cauchy(A, A), 0.5, math.log(2 / math.pi)),
    "Gumbel": (lambda: D.Gumbel(A, A), 0.25, math.log(4) - 1),
    "Laplace": (lambda: D.Laplace(A, A), 0.5, math.log(2) - 1),
    "Uniform": (lambda: D.Uniform(loc=A, scale=A), 0.3, math.log(4)),
    "Exponential": (lambda: D.Exponential(A), 4, math.log(0.25) - 1),
    "Pareto": (lambda: D.Pareto(A, 4 * A), 1, math.log(0.25)),
    "Gamma": (lambda: D.Gamma(8 * A, 4 * A), 1, -1),
    "Chisquare": (lambda: D.Chisquare(8 * A), 2, -1 - math.log(2)),
    "Beta": (lambda: D.Beta(8 * A, 4 * A), 0.25, math.log(0.5)),
    "Bernoulli": (lambda: D.Bernoulli(A), 1, math.log(0.25)),
    "Geometric": (lambda: D.Geometric(A), 2, math.log(0.1875)),
    "Poisson": (lambda: D.Poisson(A), 0, -0.25),
    "Categorical": (lambda: D.Categorical(logit=np.log(3 * A)), 1, math.log(0.75)),
    "OneHotCategorical": (lambda: D.OneHotCategorical(A), array(1, 0), math.log(0.25)),
    "Dirichlet": (lambda: D.Dirichlet(array(2, 1)), A, math.log(0.5)),
    "MultivariateNormal": (
        lambda: D.MultivariateNormal(A, scale_tril=2 * np.eye(2)), A, -math.log(8 * math.pi),
    ),
    "Independent": (lambda: D.Independent(D.Bernoulli(A), 1), array(1, 1), math.log(0.1875)),
}  # fmt: skip
each_distribution = pytest.mark.parametrize("name", CASES)


@each_distribution
def test_log_prob(name):
    make, x, expected = CASES[name]
    copied = pickle.loads(pickle.dumps(make()))
    assert copied.log_prob(x).array.flat[0] == pytest.approx(expected)
    assert copied.prob(x).array.flat[0] == pytest.approx(math.exp(expected))
    assert copied.xp is np


@each_distribution
def test_samples_lie_in_the_support_and_follow_the_seed(name):
    distribution = CASES[name][0]()
    draws = []
    for _ in range(2):
        np.random.seed(0)
        draws.append(distribution.sample((3, 4)))
    assert draws[0].shape == (3, 4, *distribution.batch_shape, *distribution.event_shape)
    assert draws[0].array.tolist() == draws[1].array.tolist()
    assert np.isfinite(distribution.log_prob(draws[0]).array).all()


@each_distribution
def test_no_divergence_from_itself(name):
    make = CASES[name][0]
    assert np.abs(catena.kl_divergence(make(), make()).array).max() < 1e-12


def test_samples_of_classes_are_int64():
    assert D.Bernoulli(A).sample(2).dtype == D.Categorical(A).sample(2).dtype == np.int64


def test_derived_parameters():
    assert D.Normal(A, log_scale=0 * A).params["scale"].array.tolist() == [1, 1]
    assert D.Uniform(loc=A, scale=A).high.array.tolist() == [0.5, 1.5]
    assert D.Uniform(low=A, high=3 * A).scale.array.tolist() == [0.5, 1.5]
    assert D.Bernoulli(A).logit.array == pytest.approx([-math.log(3), math.log(3)])
    assert D.Categorical(logit=np.log(A) + 5).p.array == pytest.approx(A)
    assert D.Dirichlet(A).alpha0.item() == 1
    assert importlib.import_module("catena.distributions.log_normal").LogNormal is D.LogNormal


def test_nothing_is_cached_from_a_scope_without_backprop():
    log_scale = catena.Variable(0 * A)
    normal = D.Normal(A, log_scale=log_scale)
    with catena.no_backprop_mode():
        assert normal.scale.creator is None
    F.sum(normal.scale).backward()
    assert log_scale.grad.tolist() == [1, 1]


def test_samples_of_a_normal_have_gradients():
    loc = catena.Variable(A)
    F.sum(D.Normal(loc, A).sample(5)).backward()
    assert loc.grad.tolist() == [5, 5]


def test_an_impossible_class_adds_nothing():
    logit = catena.Variable(array(0, 0, -np.inf))
    entropy = D.Categorical(logit=logit).entropy
    entropy.backward()
    assert entropy.item() == pytest.approx(math.log(2))
    assert logit.grad == pytest.approx([0, 0, 0])


def test_binary_check():
    assert D.Bernoulli(logit=A, binary_check=True).log_prob(A).array.tolist() == [-np.inf] * 2


def test_independent_has_a_block_diagonal_covariance():
    tril = np.array([[[1.0, 0], [1, 1]], [[2, 0], [0, 3]]])
    joint = D.Independent(D.MultivariateNormal(np.zeros((2, 2)), scale_tril=tril), 1)
    assert (joint.batch_shape, joint.event_shape) == ((), (2, 2))
    expected = [[1, 1, 0, 0], [1, 2, 0, 0], [0, 0, 4, 0], [0, 0, 0, 9]]
    assert joint.covariance.array.tolist() == expected


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.lists(st.integers(1, 3), max_size=3), st.data())
def test_independent_sums_over_its_axes(shape, data):
    count = data.draw(st.integers(0, len(shape)))
    zeros = np.zeros(shape)
    p, q = (D.Independent(D.Normal(np.asarray(zeros + m), log_scale=zeros), count) for m in (0, 2))
    parts = math.prod(shape[len(shape) - count :])
    assert catena.kl_divergence(p, q).shape == p.batch_shape == tuple(shape[: len(shape) - count])
    assert np.allclose(catena.kl_divergence(p, q).array, 2 * parts)
    assert np.allclose(p.cdf(zeros).array, 0.5**parts)


class Point(catena.Distribution):
    batch_shape, event_shape = (2,), ()
    entropy = catena.Variable(0 * A)

    def sample_n(self, n):
        return F.broadcast_to(A, (n, 2))


def test_a_users_distribution():
    assert Point().sample().array.tolist() == [0.25, 0.75]
    with pytest.raises(NotImplementedError, match="Point.log_prob"):
        Point().prob(A)
    with pytest.raises(KeyError, match="Point and Exponential"):
        catena.kl_divergence(Point(), D.Exponential(A))
    catena.register_kl(Point, D.Bernoulli)(lambda p, q: q.p)
    assert catena.cross_entropy(Point(), D.Bernoulli(A)).array.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: D.Normal(A), "scale or log_scale"),
        (lambda: D.Bernoulli(A, A), "p or logit"),
        (lambda: D.Uniform(low=A), "high must have a value"),
        (lambda: D.Uniform(low=A, scale=A), "low and high"),
        (lambda: D.Normal(A, A).sample((-1, -1)), "negative"),
        (lambda: D.Independent(D.Normal(A, A), 2), "cannot take 2 axes"),
        (lambda: D.Independent(D.Poisson(array(1)), 1).log_prob(A), "does not fit"),
        (lambda: D.Categorical(A).log_prob(np.array(2)), "2"),
    ],
)
def test_bad_uses_name_their_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_what_does_not_exist():
    with pytest.warns(RuntimeWarning, match="no mean"):
        assert np.isnan(D.Cauchy(A, A).mean.array).all()
    with pytest.raises(NotImplementedError, match="Poisson.entropy"):
        _ = D.Poisson(A).entropy
