"""Initializers. The expected draws are those of Chainer 7.8.1."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
from catena import initializers


def generate(initializer, shape, **options):
    return initializers.generate_array(initializer, shape, np, **options)


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("Normal", 0.08943142, 0.04423112),
        ("LeCunNormal", 0.7302045, 0.3611456),
        ("GlorotNormal", 0.799899, 0.39561516),
        ("HeNormal", 1.0326651, 0.51073694),
        ("Uniform", 0.0050797905, -0.0043166773),
        ("LeCunUniform", 0.07183908, -0.06104704),
        ("GlorotUniform", 0.078695774, -0.066873685),
        ("HeUniform", 0.101595804, -0.08633355),
        ("Orthogonal", 0.7397186, 0.5686788),
    ],
)
def test_a_seed_gives_chainers_weights(name, first, last):
    kind = getattr(initializers, name)
    np.random.seed(3)
    weights = generate(kind(), (2, 3, 2))
    assert (weights.flat[0], weights.flat[-1]) == (np.float32(first), np.float32(last))
    assert np.array_equal(generate(kind(rng=np.random.RandomState(3)), (2, 3, 2)), weights)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(st.integers(1, 4), max_size=3).map(tuple))
def test_orthogonal_has_all_singular_values_at_its_scale(shape):
    weights = generate(initializers.Orthogonal(2, "d", rng=np.random.default_rng(0)), shape)
    matrix = weights.reshape(shape[0] if shape else 1, -1)
    np.testing.assert_allclose(np.linalg.svd(matrix, compute_uv=False), 2, rtol=1e-12)


def test_constants_and_filters():
    assert generate(initializers.Constant(np.array([1, 2])), (2, 2)).tolist() == [[1, 2], [1, 2]]
    assert generate(initializers.Identity(3), (2, 2)).tolist() == [[3, 0], [0, 3]]
    up = generate(initializers.UpsamplingDeconvFilter(), (2, 2, 3))
    assert up.tolist() == [[[0.5, 1, 0.5], [0, 0, 0]], [[0, 0, 0], [0.5, 1, 0.5]]]
    down = generate(initializers.DownsamplingConvFilter(), (2, 1, 4))
    assert down.tolist() == [[[0.125, 0.375, 0.375, 0.125]]] * 2


def test_the_dtype_is_the_arguments_the_initializers_or_the_settings():
    with catena.using_config("dtype", catena.mixed16):
        assert generate(initializers.Zero(), 2).dtype == np.float16
        assert generate(initializers.Zero("d"), 2).dtype == np.float64
        assert generate(initializers.Zero(), 2, dtype="f").dtype == np.float32
    with pytest.raises(ValueError, match="mismatch"):
        generate(initializers.Zero("d"), 2, dtype="f")


def test_a_layer_without_inputs_gets_an_empty_weight():
    assert generate(initializers.HeNormal(), (2, 0)).shape == (2, 0)


@pytest.mark.parametrize(
    ("initializer", "shape", "message"),
    [
        (initializers.HeNormal(), (3,), "two lengths"),
        (initializers.HeNormal(fan_option="both"), (2, 2), "fan_option"),
        (initializers.Identity(), (2, 3), "square"),
        (initializers.Orthogonal(mode="basis"), (2, 3), "basis"),
        (initializers.UpsamplingDeconvFilter(), (2, 3, 4), "needs a shape"),
    ],
)
def test_refusals(initializer, shape, message):
    with pytest.raises(ValueError, match=message):
        generate(initializer, shape)
