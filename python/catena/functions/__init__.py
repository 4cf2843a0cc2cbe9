"""Differentiable functions. They take variables or arrays, and return variables."""

from catena._module_views import add_module_views as _add_module_views
from catena.functions._activation import *  # noqa: F403
from catena.functions._array import *  # noqa: F403
from catena.functions._connection import *  # noqa: F403
from catena.functions._evaluation import *  # noqa: F403
from catena.functions._forget import *  # noqa: F403
from catena.functions._indexing import *  # noqa: F403
from catena.functions._layer_nodes import *  # noqa: F403
from catena.functions._linalg import *  # noqa: F403
from catena.functions._loss import *  # noqa: F403
from catena.functions._math import *  # noqa: F403
from catena.functions._nodes import *  # noqa: F403
from catena.functions._noise import *  # noqa: F403
from catena.functions._normalization import *  # noqa: F403
from catena.functions._padding import *  # noqa: F403
from catena.functions._pooling import *  # noqa: F403
from catena.functions._reduction import *  # noqa: F403
from catena.functions._rnn import *  # noqa: F403

_add_module_views(
    __name__,
    {
        "activation": """
            clipped_relu crelu elu hard_sigmoid leaky_relu log_softmax maxout prelu relu rrelu selu
            sigmoid softmax softplus swish tanh
        """,
        "array": """
            as_strided broadcast cast concat copy depth2space diagonal dstack expand_dims flatten
            flip fliplr flipud get_item hstack im2col moveaxis pad pad_sequence permutate repeat
            reshape resize_images rollaxis scatter_add select_item separate space2depth
            spatial_transformer_grid spatial_transformer_sampler split_axis squeeze stack swapaxes
            tile transpose transpose_sequence vstack where
        """,
        "connection": """
            bilinear convolution_2d convolution_nd deconvolution_2d deconvolution_nd
            deformable_convolution_2d_sampler depthwise_convolution_2d dilated_convolution_2d
            embed_id linear local_convolution_2d shift
        """,
        "evaluation": "accuracy binary_accuracy classification_summary r2_score",
        "loss": """
            absolute_error black_out contrastive crf1d cross_covariance ctc decov
            discriminative_loss hinge huber_loss mean_absolute_error mean_squared_error
            negative_sampling sigmoid_cross_entropy softmax_cross_entropy squared_error triplet vae
        """,
        "math": """
            arctanh average basic_math batch_l2_norm_squared bias ceil cholesky clip cumprod cumsum
            det digamma einsum erf erfc erfcinv erfcx erfinv exponential exponential_m1 fft fix
            floor fmod hyperbolic identity inv lgamma linear_interpolate log_ndtr logarithm_1p
            logsumexp matmul maximum minimum minmax ndtr ndtri polygamma prod scale sign
            sparse_matmul sqrt square sum tensordot trigonometric zeta
        """,
        "noise": "dropout gaussian gumbel_softmax simplified_dropconnect zoneout",
        "normalization": """
            batch_normalization batch_renormalization decorrelated_batch_normalization
            group_normalization l2_normalization layer_normalization local_response_normalization
        """,
        "pooling": """
            average_pooling_2d average_pooling_nd max_pooling_2d max_pooling_nd pooling_2d
            pooling_nd roi_average_align_2d roi_average_pooling_2d roi_max_align_2d
            roi_max_pooling_2d roi_pooling_2d spatial_pyramid_pooling_2d unpooling_2d unpooling_nd
            upsampling_2d
        """,
        "rnn": "lstm n_step_gru n_step_lstm n_step_rnn slstm tree_lstm",
        "util": "forget",
    },
)
