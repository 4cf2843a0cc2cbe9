"""Layers with parameters, and whole models."""

from typing import TYPE_CHECKING

from catena._lazy import lazy_members
from catena._module_views import add_module_views
from catena.links._attention import MultiHeadAttention, TransformerBlock
from catena.links._convolution import (
    Convolution1D,
    Convolution2D,
    Convolution3D,
    ConvolutionND,
    Deconvolution1D,
    Deconvolution2D,
    Deconvolution3D,
    DeconvolutionND,
    DeformableConvolution2DSampler,
    DilatedConvolution2D,
)
from catena.links._convolution_variants import (
    DeformableConvolution2D,
    DepthwiseConvolution2D,
    Inception,
    InceptionBN,
    LocalConvolution2D,
    MLPConvolution2D,
)
from catena.links._dense import Bilinear, EmbedID, Highway, Linear, Maxout, SimplifiedDropconnect
from catena.links._elementwise import Bias, Parameter, PReLU, Scale, Swish
from catena.links._gru import (
    GRU,
    GRUBase,
    MGUBase,
    StatefulGRU,
    StatefulMGU,
    StatelessGRU,
    StatelessMGU,
)
from catena.links._loss import BinaryHierarchicalSoftmax, BlackOut, CRF1d, NegativeSampling
from catena.links._lstm import (
    LSTM,
    LSTMBase,
    StatefulPeepholeLSTM,
    StatefulZoneoutLSTM,
    StatelessLSTM,
)
from catena.links._n_step import (
    NStepBiGRU,
    NStepBiLSTM,
    NStepBiRNNReLU,
    NStepBiRNNTanh,
    NStepGRU,
    NStepGRUBase,
    NStepLSTM,
    NStepLSTMBase,
    NStepRNNBase,
    NStepRNNReLU,
    NStepRNNTanh,
)
from catena.links._normalization import (
    BatchNormalization,
    BatchRenormalization,
    DecorrelatedBatchNormalization,
    GroupNormalization,
    LayerNormalization,
    RMSNormalization,
)
from catena.links._sequences import argsort_list_descent, permutate_list
from catena.links._tree_lstm import ChildSumTreeLSTM, NaryTreeLSTM
from catena.links._unavailable import CaffeFunction, TheanoFunction
from catena.links.model.classifier import Classifier

if TYPE_CHECKING:
    from catena.links.model.vision.googlenet import GoogLeNet
    from catena.links.model.vision.resnet import ResNet50Layers, ResNet101Layers, ResNet152Layers
    from catena.links.model.vision.vgg import VGG16Layers, VGG19Layers

__all__ = [
    "BatchNormalization", "BatchRenormalization", "Bias", "Bilinear", "BinaryHierarchicalSoftmax",
    "BlackOut", "CRF1d", "CaffeFunction", "ChildSumTreeLSTM", "Classifier", "Convolution1D",
    "Convolution2D", "Convolution3D", "ConvolutionND", "Deconvolution1D", "Deconvolution2D",
    "Deconvolution3D", "DeconvolutionND", "DecorrelatedBatchNormalization",
    "DeformableConvolution2D", "DeformableConvolution2DSampler", "DepthwiseConvolution2D",
    "DilatedConvolution2D", "EmbedID", "GRU", "GRUBase", "GoogLeNet", "GroupNormalization",
    "Highway", "Inception", "InceptionBN", "LSTM", "LSTMBase", "LayerNormalization", "Linear",
    "LocalConvolution2D", "MGUBase", "MLPConvolution2D", "Maxout", "MultiHeadAttention",
    "NStepBiGRU", "NStepBiLSTM", "NStepBiRNNReLU", "NStepBiRNNTanh", "NStepGRU", "NStepGRUBase",
    "NStepLSTM", "NStepLSTMBase", "NStepRNNBase", "NStepRNNReLU", "NStepRNNTanh", "NaryTreeLSTM",
    "NegativeSampling", "PReLU", "Parameter", "RMSNormalization", "ResNet101Layers",
    "ResNet152Layers", "ResNet50Layers", "Scale", "SimplifiedDropconnect", "StatefulGRU",
    "StatefulMGU", "StatefulPeepholeLSTM", "StatefulZoneoutLSTM", "StatelessGRU", "StatelessLSTM",
    "StatelessMGU", "Swish", "TheanoFunction", "TransformerBlock", "VGG16Layers", "VGG19Layers",
    "argsort_list_descent", "permutate_list",
]  # fmt: skip

__getattr__, __dir__ = lazy_members(
    __name__,
    members={
        "model.vision.googlenet": "GoogLeNet",
        "model.vision.resnet": "ResNet50Layers ResNet101Layers ResNet152Layers",
        "model.vision.vgg": "VGG16Layers VGG19Layers",
    },
)

_RECURRENT = "gru lstm mgu n_step_gru n_step_lstm n_step_rnn peephole tree_lstm zoneoutlstm"
add_module_views(
    __name__,
    {
        "activation": "maxout prelu simplified_dropconnect swish",
        "caffe": "caffe_function",
        # Before Chainer 7 the recurrent links were here.
        "connection": f"""
            bias bilinear convolution_2d convolution_nd deconvolution_2d deconvolution_nd
            deformable_convolution_2d depthwise_convolution_2d dilated_convolution_2d embed_id
            highway inception inceptionbn linear local_convolution_2d mlp_convolution_2d parameter
            scale {_RECURRENT}
        """,
        "loss": "black_out crf1d hierarchical_softmax negative_sampling",
        "normalization": """
            batch_normalization batch_renormalization decorrelated_batch_normalization
            group_normalization layer_normalization
        """,
        "rnn": _RECURRENT,
        "theano": "theano_function",
    },
)
