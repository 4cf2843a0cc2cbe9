"""One realistic float32 call of each of Chainer's functions and operators."""

from __future__ import annotations

import numpy as np

from functions.calls import (
    Call,
    Values,
    constant,
    floats,
    fractions,
    ints,
    mapped,
    positive,
    weights,
)

# A key is one name, or several that take the same arguments.
Table = dict[str, Call]

N, D = 256, 1024  # a batch, and the width of a layer
X, P, U = floats(N, D), positive(N, D), fractions(N, D)
LABELS = ints(D, N)
SIGNALS, IMAGES, VOLUMES = floats(16, 64, 256), floats(8, 64, 28, 28), floats(2, 32, 16, 16, 16)
CHANNELS = floats(64)
SENTENCES = [floats(64 - step, 256) for step in range(35)]  # a batch for each step
ALL = {"slice": [None, None, None]}


def elementwise() -> Table:
    return {
        "absolute arctan ceil clipped_relu cos cosh crelu elu erf erfc erfcx exp expm1 fix floor "
        "hard_sigmoid leaky_relu log_ndtr ndtr operator_abs operator_neg relu relu6 selu sigmoid "
        "sign sin sinh softplus square tanh": Call(X),
        "digamma lgamma log log10 log1p log2 rsqrt sqrt": Call(P),
        "arccos arcsin arctanh erfcinv erfinv ndtri tan": Call(U),
        "absolute_error arctan2 maximum minimum operator_add operator_mul operator_sub "
        "squared_difference squared_error": Call(X, X),
        "fmod operator_floordiv operator_truediv": Call(X, P),
        "add": Call(X, X, X, X),
        "bias prelu scale swish": Call(IMAGES, CHANNELS),
        "clip": Call(X, -1.0, 1.0),
        "forget": Call({"function": "tanh"}, X),
        "linear_interpolate": Call(U, X, X),
        "operator_pow": Call(P, X),
        "polygamma": Call(ints(3, 16, D, lo=1), positive(16, D)),
        "where": Call(mapped(X, lambda x: x > 0), X, X),
        "zeta": Call(constant(floats(16, D, lo=1.5, hi=4)), positive(16, D)),
    }


def noise() -> Table:
    return {
        "dropout gumbel_softmax rrelu": Call(X),
        "gaussian zoneout": Call(X, X),
        "simplified_dropconnect": Call(floats(32, 256), weights(128, 256), floats(128)),
    }


def reductions() -> Table:
    return {
        "argmax argmin average cumsum log_softmax logsumexp max mean min normalize softmax "
        "sum": Call(X, axis=1),
        "batch_l2_norm_squared": Call(X),
        "cumprod prod": Call(floats(N, D, lo=0.95, hi=1.05), axis=1),
        "maxout": Call(X, 4),
        "sum_to": Call(X, (1, D)),
    }


def arrays() -> Table:
    return {
        "as_strided": Call(floats(16384), (253, 256), (64, 1), 0),
        "broadcast": Call(floats(N, 1), floats(1, D)),
        "broadcast_to": Call(floats(D), (N, D)),
        "cast": Call(X, "float16"),
        "concat dstack hstack stack vstack": Call([X] * 4),
        "copy": Call(X, -1),
        "depth2space space2depth": Call(IMAGES, 2),
        "diagonal": Call(floats(512, 512)),
        "expand_dims flip": Call(X, 1),
        "flatten fliplr flipud identity transpose": Call(X),
        "get_item": Call(X, [constant(ints(N, N)), ALL]),
        "moveaxis swapaxes": Call(IMAGES, 1, 3),
        "pad": Call(IMAGES, ((0, 0), (0, 0), (1, 1), (1, 1)), "constant"),
        "pad_sequence transpose_sequence": Call(SENTENCES),
        "permutate": Call(X, constant(Values(lambda rng: rng.permutation(N).astype("i")))),
        "repeat": Call(X, 2, axis=1),
        "reshape": Call(IMAGES, (8, -1)),
        "rollaxis": Call(IMAGES, 3, 1),
        "scatter_add": Call(X, [constant(ints(N, N)), ALL], X),
        "select_item": Call(X, LABELS),
        "separate": Call(floats(35, 64, 256)),
        "split_axis": Call(X, 4, 1),
        "squeeze": Call(floats(N, 1, D)),
        "tile": Call(X, (2, 2)),
    }


def well_conditioned(*shape: int) -> Values:
    """Symmetric and positive definite, with a determinant near 1."""
    n = shape[-1]
    return mapped(floats(*shape), lambda a: np.eye(n, dtype="f") + (a + a.swapaxes(-1, -2)) / n / 4)


def linear_algebra() -> Table:
    heads = floats(32, 128, 64)
    count = 10 * D  # ten in each row
    rows = Values(lambda _: np.arange(count, dtype="i") // 10)
    columns = mapped(ints(100, count), lambda at: at + np.arange(count, dtype="i") % 10 * 100)
    sparse = dict(values=floats(count), row=constant(rows), col=constant(columns), shape=(D, D))
    return {
        "batch_det batch_inv": Call(well_conditioned(256, 16, 16)),
        "batch_matmul": Call(heads, heads, transb=True),
        "cholesky det inv": Call(well_conditioned(256, 256)),
        "einsum": Call("bqd,bkd->bqk", heads, heads),
        "fft ifft": Call([floats(64, D)] * 2),
        "matmul operator_matmul": Call(X, floats(D, 512)),
        "sparse_matmul": Call({"coo": sparse}, floats(D, 64)),
        "tensordot": Call(floats(N, 16, 64), floats(16, 64, 512)),
    }


def connections() -> Table:
    filters = weights(64, 64, 3, 3)
    return {
        "bilinear": Call(floats(64, 64), floats(64, 64), weights(64, 64, 32)),
        "convolution_1d deconvolution_1d": Call(SIGNALS, weights(64, 64, 3), CHANNELS, pad=1),
        "convolution_2d convolution_nd": Call(IMAGES, filters, CHANNELS, pad=1),
        "convolution_3d deconvolution_3d": Call(
            floats(2, 16, 8, 16, 16), weights(16, 16, 3, 3, 3), floats(16), pad=1
        ),
        "deconvolution_2d deconvolution_nd": Call(
            floats(8, 128, 14, 14), weights(128, 64, 4, 4), CHANNELS, stride=2, pad=1
        ),
        "deformable_convolution_2d_sampler": Call(
            floats(2, 64, 14, 14), floats(2, 18, 14, 14), filters, CHANNELS, pad=1
        ),
        "depthwise_convolution_2d": Call(IMAGES, weights(1, 64, 3, 3), CHANNELS, pad=1),
        "dilated_convolution_2d": Call(IMAGES, filters, CHANNELS, pad=2, dilate=2),
        "embed_id": Call(ints(10000, 32, 35), floats(10000, 256)),
        "linear": Call(X, weights(512, D), floats(512)),
        "local_convolution_2d": Call(
            floats(16, 16, 14, 14), weights(16, 12, 12, 16, 3, 3), floats(16, 12, 12)
        ),
        "shift": Call(IMAGES),
    }


def recurrences() -> Table:
    def network(gates: int, directions: int) -> Call:
        cells = 2 * directions
        # The second layer of a bidirectional network reads both directions of the first.
        widths = [128] * directions + [128 * directions] * directions
        ws = [[weights(128, n)] * gates + [weights(128, 128)] * gates for n in widths]
        bs = [[weights(128)] * 2 * gates] * cells
        states = [floats(cells, 32, 128)] * (2 if gates == 4 else 1)
        return Call(2, 0.0, *states, ws, bs, [floats(32 - step, 128) for step in range(16)])

    cell = floats(64, 512)
    return {
        "lstm": Call(cell, floats(64, 4 * 512)),
        "slstm": Call(cell, cell, floats(64, 4 * 512), floats(64, 4 * 512)),
        "tree_lstm": Call(cell, cell, floats(64, 5 * 512)),
        **{
            f"n_step_{prefix}{name}": network(gates, directions)
            for name, gates in (("rnn", 1), ("gru", 3), ("lstm", 4))
            for prefix, directions in (("", 1), ("bi", 2))
        },
    }


def images() -> Table:
    small = floats(8, 64, 14, 14)
    return {
        "average_pooling_1d max_pooling_1d unpooling_1d": Call(SIGNALS, 2),
        "average_pooling_2d average_pooling_nd max_pooling_2d max_pooling_nd": Call(
            IMAGES, 3, stride=2, pad=1
        ),
        "average_pooling_3d max_pooling_3d": Call(VOLUMES, 2),
        "im2col": Call(small, 3, pad=1),
        "resize_images": Call(small, (28, 28)),
        "spatial_pyramid_pooling_2d": Call(small, 3, pooling="max"),
        "spatial_transformer_grid": Call(floats(32, 2, 3), (64, 64)),
        "spatial_transformer_sampler": Call(
            floats(8, 3, 64, 64), floats(8, 2, 64, 64, lo=-1, hi=1)
        ),
        "unpooling_2d unpooling_nd": Call(small, 2, cover_all=False),
        "unpooling_3d": Call(floats(2, 32, 8, 8, 8), 2, cover_all=False),
        "upsampling_2d": Call(small, constant(ints(4, 8, 64, 14, 14)), 2, outsize=(28, 28)),
    }


def regions() -> Table:
    """Few regions and channels, since Chainer loops over them in Python."""
    maps, batch = floats(2, 4, 28, 28), constant(ints(2, 4))
    far = np.array([0, 0, 220, 220], "f")
    boxes = constant(mapped(floats(4, 4, lo=0, hi=200), lambda a: a + far))
    return {
        "roi_average_align_2d roi_max_align_2d": Call(maps, boxes, batch, 7, 1 / 16, 2),
        "roi_average_pooling_2d roi_max_pooling_2d": Call(maps, boxes, batch, 7, 1 / 16),
        "roi_pooling_2d": Call(maps, mapped(boxes, lambda a: np.insert(a, 0, 1, 1)), 7, 7, 1 / 16),
    }


def normalizations() -> Table:
    scaled = (IMAGES, CHANNELS, CHANNELS)
    running = dict(running_mean=constant(CHANNELS), running_var=constant(positive(64)))
    return {
        "batch_normalization": Call(*scaled, **running),
        "batch_renormalization": Call(*scaled, 3.0, 5.0, **running, update_statistics=True),
        "decorrelated_batch_normalization": Call(IMAGES, groups=4),
        "fixed_batch_normalization fixed_batch_renormalization": Call(
            *scaled, CHANNELS, positive(64)
        ),
        "fixed_decorrelated_batch_normalization": Call(
            floats(N, 64), constant(floats(4, 16)), constant(floats(4, 16, 16)), groups=4
        ),
        "group_normalization": Call(IMAGES, 8, CHANNELS, CHANNELS),
        "layer_normalization": Call(X, floats(D), floats(D)),
        "local_response_normalization": Call(IMAGES),
    }


def losses() -> Table:
    words, vocabulary = (floats(N, 128), ints(10000, N)), weights(10000, 128)
    batches = [32 - step for step in range(30)]
    emissions = (floats(20, 20), [floats(n, 20) for n in batches])
    return {
        "accuracy classification_summary f1_score precision recall": Call(
            floats(10000, 10), ints(10, 10000)
        ),
        "argmax_crf1d": Call(*emissions),
        "bernoulli_nll": Call(U, X),
        "binary_accuracy sigmoid_cross_entropy": Call(X, ints(2, N, D)),
        "black_out": Call(*words, vocabulary, ints(10000, N, 5)),
        "connectionist_temporal_classification": Call(
            [floats(16, 30)] * 100, ints(30, 16, 20, lo=1), 0
        ),
        "contrastive": Call(X, X, ints(2, N)),
        "crf1d": Call(*emissions, [ints(20, n) for n in batches]),
        "cross_covariance": Call(floats(N, 256), floats(N, 128)),
        "decov": Call(floats(N, 256)),
        "discriminative_margin_based_clustering_loss": Call(
            floats(1, 8, 64, 64), constant(ints(9, 1, 64, 64, lo=1)), 0.5, 1.5, 8
        ),
        "gaussian_kl_divergence mean_absolute_error mean_squared_error r2_score": Call(X, X),
        "gaussian_nll triplet": Call(X, X, X),
        "hinge softmax_cross_entropy": Call(X, LABELS),
        "huber_loss": Call(X, X, 1.0),
        "negative_sampling": Call(*words, vocabulary, {"sampler": constant(ints(10000, N, 6))}, 5),
    }


FAMILIES = (
    elementwise,
    noise,
    reductions,
    arrays,
    linear_algebra,
    connections,
    recurrences,
    images,
    regions,
    normalizations,
    losses,
)
CALLS = {
    name: call for family in FAMILIES for names, call in family().items() for name in names.split()
}
# The two libraries draw different numbers, so their results differ.
RANDOM = frozenset(" ".join(noise()).split())
