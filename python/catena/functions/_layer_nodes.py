"""Layers as `FunctionNode` classes, for programs that subclass them or read their settings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from catena import functions
from catena._backprop import grad
from catena._core import ops
from catena.configuration import config, force_backprop_mode
from catena.errors import InvalidType
from catena.functions._conventions import require_spatial_axes
from catena.functions._nodes import _BuiltIn
from catena.utils.conv_nd import as_tuple
from catena.utils.sparse import CooMatrix
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.functions._conventions import Sizes
    from catena.types import DTypeSpec, NdArray, Operand, Shape

__all__ = [
    "ELU", "AveragePooling2D", "AveragePoolingND", "ClippedReLU", "Convolution2DFunction",
    "ConvolutionND", "CooMatMul", "Deconvolution2DFunction", "DeconvolutionND", "EmbedIDFunction",
    "LeakyReLU", "LinearFunction", "LocalConvolution2DFunction", "LogSoftmax", "MaxPooling2D",
    "MaxPoolingND", "Softmax", "Softplus", "Unpooling2D", "Upsampling2D",
]  # fmt: skip


class _Layer(_BuiltIn):
    """Calls the function that `_operation` names, and calls it again to find the gradients."""

    # The function's keywords, each with the attribute that holds it, or one for each axis.
    _keywords: ClassVar[dict[str, str]] = {}
    _input_counts: tuple[int, ...] = (1,)
    # The result is affine in the other inputs, so no gradient depends on their values.
    _needed_inputs: tuple[int, ...] = (0,)
    _retains_output = False

    def _set(self, **settings: Any) -> None:
        for keyword, value in settings.items():
            names = self._keywords[keyword].split()
            values = [value] if len(names) == 1 else as_tuple(value, len(names))
            vars(self).update(zip(names, values, strict=True))

    def _settings(self) -> dict[str, Any]:
        settings = {}
        for keyword, names in self._keywords.items():
            values = tuple(getattr(self, name) for name in names.split())
            settings[keyword] = values[0] if len(values) == 1 or set(values) == {None} else values
        return settings

    def _call(self, *inputs: Operand) -> Variable:
        return getattr(functions, self._operation)(*inputs, **self._settings())

    def _compute(self, inputs: tuple[NdArray, ...]) -> tuple[NdArray, ...]:
        if len(inputs) not in self._input_counts:
            counts = " or ".join(map(str, self._input_counts))
            raise InvalidType(f"{counts} inputs of {self.label}", f"{len(inputs)} inputs")
        if "ndim" in vars(self):
            require_spatial_axes(self.label, inputs[0], vars(self)["ndim"])
        self.retain_inputs(self._needed_inputs)
        if self._retains_output:
            self.retain_outputs((0,))
        y = self._call(*inputs)
        if "outsize" in self._keywords:
            self._set(outsize=y.shape[2:])
        return (y.array,)

    def backward(self, indexes: Any, grad_outputs: tuple[Variable, ...]) -> list[Variable | None]:
        retained = self._input_indexes_to_retain or ()
        kept = dict(zip(retained, self.get_retained_inputs(), strict=True))
        if not kept.keys() >= set(self._needed_inputs):
            raise RuntimeError(f"{self.label}: forward must retain inputs {self._needed_inputs}")
        creates_graph, device = config.enable_backprop, grad_outputs[0]._device_index
        inputs = [
            kept[index] if index in kept else ops.full(shape, 0, dtype, device)
            for index, (_, shape, dtype, _) in enumerate(self._given or ())
        ]
        with force_backprop_mode():
            # A variable of its own for each, since one input may be, or be made of, another.
            for index in indexes:
                x = inputs[index]
                if creates_graph and x.requires_grad:
                    inputs[index] = ops.copy(x, None)
                else:
                    inputs[index] = Variable(x.array)
            y = self._call(*inputs)
        wanted = [inputs[index] for index in indexes]
        return grad([y], wanted, grad_outputs, enable_double_backprop=creates_graph)


class _Activation(_Layer):
    _retains_output = True


class LeakyReLU(_Activation):
    """`leaky_relu` as a node."""

    _operation, _keywords = "leaky_relu", {"slope": "slope"}

    def __init__(self, slope: float = 0.2) -> None:
        self.slope = slope


class ClippedReLU(_Activation):
    """`clipped_relu` as a node."""

    _operation, _keywords = "clipped_relu", {"z": "cap"}

    def __init__(self, z: float) -> None:
        self.cap = z


class ELU(_Activation):
    """`elu` as a node."""

    _operation, _keywords = "elu", {"alpha": "alpha"}

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha


class Softplus(_Activation):
    """`softplus` as a node."""

    _operation, _keywords = "softplus", {"beta": "beta"}

    def __init__(self, beta: float = 1.0) -> None:
        self.beta = beta


class _AlongAxis(_Activation):
    _keywords = {"axis": "axis"}

    def __init__(self, axis: int = 1) -> None:
        self.axis = axis


class Softmax(_AlongAxis):
    """`softmax` as a node."""

    _operation = "softmax"


class LogSoftmax(_AlongAxis):
    """`log_softmax` as a node."""

    _operation = "log_softmax"


class _Weighted(_Layer):
    """Its inputs are x, W and perhaps b. It retains x and W."""

    _input_counts: tuple[int, ...] = (2, 3)
    _needed_inputs = (0, 1)


class LinearFunction(_Weighted):
    """`linear` as a node of x, W and perhaps b."""

    _operation = "linear"


class EmbedIDFunction(_Layer):
    """`embed_id` as a node of the ids and W."""

    _operation, _keywords, _input_counts = "embed_id", {"ignore_label": "ignore_label"}, (2,)

    def __init__(self, ignore_label: int | None = None) -> None:
        self.ignore_label = ignore_label


_STEPS_2D = {"stride": "sy sx", "pad": "ph pw"}
_STEPS_ND = {"stride": "stride", "pad": "pad"}
_FILTERS_2D = {**_STEPS_2D, "dilate": "dy dx", "groups": "groups"}
_FILTERS_ND = {**_STEPS_ND, "dilate": "dilate", "groups": "groups"}
_COVER = {"cover_all": "cover_all"}


class Convolution2DFunction(_Weighted):
    """`convolution_2d` as a node of x, W and perhaps b."""

    _operation, _keywords = "convolution_2d", _FILTERS_2D | _COVER

    def __init__(
        self, stride: Sizes = 1, pad: Sizes = 0, cover_all: bool = False, *, dilate: Sizes = 1,
        groups: int = 1,
    ) -> None:  # fmt: skip
        self._set(stride=stride, pad=pad, cover_all=cover_all, dilate=dilate, groups=groups)


class Deconvolution2DFunction(_Weighted):
    """`deconvolution_2d` as a node of x, W and perhaps b. A call sets `outh` and `outw`."""

    _operation, _keywords = "deconvolution_2d", _FILTERS_2D | {"outsize": "outh outw"}

    def __init__(
        self, stride: Sizes = 1, pad: Sizes = 0, outsize: Sizes | None = None, *, dilate: Sizes = 1,
        groups: int = 1,
    ) -> None:  # fmt: skip
        self._set(stride=stride, pad=pad, outsize=outsize, dilate=dilate, groups=groups)


class ConvolutionND(_Weighted):
    """`convolution_nd` along `ndim` axes, as a node of x, W and perhaps b."""

    _operation, _keywords = "convolution_nd", _FILTERS_ND | _COVER

    def __init__(
        self, ndim: int, stride: Sizes = 1, pad: Sizes = 0, cover_all: bool = False,
        dilate: Sizes = 1, groups: int = 1,
    ) -> None:  # fmt: skip
        self.ndim, self.cover_all, self.groups = ndim, cover_all, groups
        self.stride, self.pad, self.dilate = (as_tuple(v, ndim) for v in (stride, pad, dilate))


class DeconvolutionND(_Weighted):
    """`deconvolution_nd` along `ndim` axes, as a node of x, W and perhaps b. A call sets `outs`."""

    _operation, _keywords = "deconvolution_nd", _FILTERS_ND | {"outsize": "outs"}

    def __init__(
        self, ndim: int, stride: Sizes = 1, pad: Sizes = 0, outsize: Sizes | None = None,
        dilate: Sizes = 1, groups: int = 1,
    ) -> None:  # fmt: skip
        self.ndim, self.outs, self.groups = ndim, outsize, groups
        self.stride, self.pad, self.dilate = (as_tuple(v, ndim) for v in (stride, pad, dilate))


class LocalConvolution2DFunction(_Weighted):
    """`local_convolution_2d` as a node of x, W and perhaps b."""

    _operation, _keywords = "local_convolution_2d", {"stride": "sy sx"}

    def __init__(self, stride: Sizes = 1) -> None:
        self._set(stride=stride)


class CooMatMul(_Weighted):
    """`sparse_matmul` as a node of a sparse matrix's values and a dense matrix.

    `transc` transposes the result, and `dtype` casts it.
    """

    _operation, _input_counts = "sparse_matmul", (2,)

    def __init__(
        self, sp_row: NdArray, sp_col: NdArray, sp_shape: Shape, sp_order: str = "other",
        transa: bool = False, transb: bool = False, transc: bool = False, dtype: DTypeSpec = None,
    ) -> None:  # fmt: skip
        self.sp_row, self.sp_col, self.sp_shape, self.sp_order = sp_row, sp_col, sp_shape, sp_order
        self.transa, self.transb, self.transc, self.dtype = transa, transb, transc, dtype

    def _call(self, *inputs: Operand) -> Variable:
        sparse = CooMatrix(inputs[0], self.sp_row, self.sp_col, self.sp_shape, self.sp_order)
        y = functions.sparse_matmul(sparse, inputs[1], self.transa, self.transb)
        y = ops.swapaxes(y, -1, -2) if self.transc else y
        return y if self.dtype is None else ops.cast(y, self.dtype)


class _Pooling2D(_Layer):
    _keywords = {"ksize": "kh kw", **_STEPS_2D}

    def __init__(
        self, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0, cover_all: bool = True,
        return_indices: bool = False,
    ) -> None:  # fmt: skip
        self._set(ksize=ksize, stride=ksize if stride is None else stride, pad=pad)
        self.cover_all, self.return_indices = cover_all, return_indices


class _PoolingND(_Layer):
    _keywords = {"ksize": "ksize", **_STEPS_ND}

    def __init__(
        self, ndim: int, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
        cover_all: bool = True, return_indices: bool = False,
    ) -> None:  # fmt: skip
        self.ndim, self.cover_all, self.return_indices = ndim, cover_all, return_indices
        stride = ksize if stride is None else stride
        self.ksize, self.stride, self.pad = (as_tuple(v, ndim) for v in (ksize, stride, pad))


class _KeepsIndexes(_Layer):
    indexes: NdArray | None = None

    def _call(self, *inputs: Operand) -> Variable:
        pool = getattr(functions, self._operation)
        y, self.indexes = pool(*inputs, **self._settings(), return_indices=True)
        return y


class MaxPooling2D(_KeepsIndexes, _Pooling2D):
    """`max_pooling_2d` as a node. A call sets `indexes`, which `upsampling_2d` takes."""

    _operation, _keywords = "max_pooling_2d", _Pooling2D._keywords | _COVER


class MaxPoolingND(_KeepsIndexes, _PoolingND):
    """`max_pooling_nd` along `ndim` axes, as a node. A call sets `indexes`."""

    _operation, _keywords = "max_pooling_nd", _PoolingND._keywords | _COVER


class AveragePooling2D(_Pooling2D):
    """`average_pooling_2d` as a node. As in Chainer, `cover_all` has no effect."""

    _operation, _needed_inputs = "average_pooling_2d", ()


class AveragePoolingND(_PoolingND):
    """`average_pooling_nd` along `ndim` axes, as a node."""

    _operation, _keywords = "average_pooling_nd", _PoolingND._keywords | {"pad_value": "pad_value"}
    _needed_inputs = ()

    def __init__(
        self, ndim: int, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
        cover_all: bool = False, pad_value: int | None = 0,
    ) -> None:  # fmt: skip
        if cover_all:
            raise ValueError("AveragePoolingND: cover_all is not supported")
        super().__init__(ndim, ksize, stride, pad, cover_all)
        self.pad_value = pad_value


class Unpooling2D(_Pooling2D):
    """`unpooling_2d` as a node. A call sets `outh` and `outw`."""

    _operation, _keywords = "unpooling_2d", MaxPooling2D._keywords | {"outsize": "outh outw"}
    _needed_inputs = ()

    def __init__(
        self, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
        outsize: Sizes | None = None, cover_all: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(ksize, stride, pad, cover_all)
        self._set(outsize=outsize)


class Upsampling2D(_Pooling2D):
    """`upsampling_2d` as a node. A call sets `outh` and `outw`."""

    _operation, _keywords = "upsampling_2d", Unpooling2D._keywords | {"indexes": "indexes"}
    _needed_inputs = ()

    def __init__(
        self, indexes: NdArray, ksize: Sizes, stride: Sizes | None = None, pad: Sizes = 0,
        outsize: Sizes | None = None, cover_all: bool = True,
    ) -> None:  # fmt: skip
        super().__init__(ksize, stride, pad, cover_all)
        self._set(indexes=indexes, outsize=outsize)
