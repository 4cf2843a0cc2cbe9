"""Convolutions that do not share all their filters, and blocks of several convolutions."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from catena import functions as F
from catena.errors import ShapeError
from catena.link import Chain, ChainList, Link
from catena.links._convolution import (
    Convolution2D,
    DeformableConvolution2DSampler,
    fill_in_sizes,
    per_axis,
)
from catena.links._normalization import BatchNormalization
from catena.links._weights import UsageError, new_bias, new_weight, refuse_keywords, require_axes

if TYPE_CHECKING:
    from catena.types import DTypeSpec, InitializerSpec, Operand, ShapeSpec
    from catena.variable import Variable


class DepthwiseConvolution2D(Link):
    """Gives each input channel `channel_multiplier` filters of its own."""

    def __init__(
        self,
        in_channels: int | None,
        channel_multiplier: int,
        ksize: ShapeSpec,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.channel_multiplier, self.ksize, self.nobias = channel_multiplier, ksize, nobias
        self.stride, self.pad = per_axis(stride), per_axis(pad)
        with self.init_scope():
            self.W, self.b = new_weight(initialW), new_bias(initial_bias, None, nobias)
        if in_channels is not None:
            self._initialize_params(in_channels)

    def _initialize_params(self, in_channels: int) -> None:
        self.W.initialize((self.channel_multiplier, in_channels, *per_axis(self.ksize)))
        if self.b is not None:
            self.b.initialize((self.channel_multiplier * in_channels,))

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        if not self.W._has_array:
            require_axes(self, x, 4)
            self._initialize_params(x.shape[1])
        return F.depthwise_convolution_2d(x, self.W, self.b, self.stride, self.pad)


class LocalConvolution2D(Link):
    """Has other filters for each pixel of the result, so it serves one size of image.

    If `in_channels` or `in_size` is None, both are those of the first input.
    """

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        in_size: ShapeSpec | None = None,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        **removed: Any,
    ) -> None:
        super().__init__()
        refuse_keywords(self, removed)
        if ksize is None:
            raise TypeError("LocalConvolution2D needs ksize")
        self.out_channels, self.ksize, self.nobias = out_channels, ksize, nobias
        self.stride = per_axis(stride)
        with self.init_scope():
            self.W, self.b = new_weight(initialW), new_bias(initial_bias, None, nobias)
        if in_channels is not None and in_size is not None:
            self._initialize_params(in_channels, in_size)

    def _initialize_params(self, in_channels: int, in_size: ShapeSpec) -> None:
        window = per_axis(self.ksize)
        axes = zip(per_axis(in_size), window, self.stride, strict=True)
        pixels = [(length - width) // step + 1 for length, width, step in axes]
        if min(pixels) < 1:
            raise ShapeError(f"LocalConvolution2D: filters of {window} exceed images of {in_size}")
        self.W.initialize((self.out_channels, *pixels, in_channels, *window))
        if self.b is not None:
            self.b.initialize((self.out_channels, *pixels))

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        if not self.W._has_array:
            require_axes(self, x, 4)
            self._initialize_params(x.shape[1], x.shape[2:])
        return F.local_convolution_2d(x, self.W, self.b, self.stride)


class DeformableConvolution2D(Chain):
    """A convolution `deform_conv` whose filters look where another, `offset_conv`, sends them."""

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        offset_nobias: bool = False,
        offset_initialW: InitializerSpec = None,
        offset_initial_bias: InitializerSpec = None,
        deform_nobias: bool = False,
        deform_initialW: InitializerSpec = None,
        deform_initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        window = ksize, stride, pad
        offsets = offset_nobias, offset_initialW, offset_initial_bias
        filters = deform_nobias, deform_initialW, deform_initial_bias
        with self.init_scope():
            self.offset_conv = Convolution2D(
                in_channels, 2 * math.prod(per_axis(ksize)), *window, *offsets
            )
            self.deform_conv = DeformableConvolution2DSampler(
                in_channels, out_channels, *window, *filters
            )

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        return self.deform_conv(x, self.offset_conv(x))


class MLPConvolution2D(ChainList):
    """A convolution and then 1x1 convolutions, one in all for each of `out_channels`.

    This is the block of Network in Network. `activation` comes between them, and not at the end.
    """

    def __init__(
        self,
        in_channels: Any,
        out_channels: Any,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        activation: Callable[[Variable], Variable] = F.relu,
        *,
        conv_init: InitializerSpec = None,
        bias_init: InitializerSpec = None,
        **removed: Any,
    ) -> None:
        refuse_keywords(self, removed)
        widths: Sequence[int]
        in_channels, widths, ksize = fill_in_sizes(in_channels, out_channels, ksize)
        if len(widths) == 0:
            raise UsageError("MLPConvolution2D: out_channels is empty")
        start = {"initialW": conv_init, "initial_bias": bias_init}
        super().__init__(
            Convolution2D(in_channels, widths[0], ksize, stride, pad, **start),
            *(Convolution2D(*pair, 1, **start) for pair in itertools.pairwise(widths)),
        )
        self.activation = activation

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        first, *others = self
        y = first(x)
        for layer in others:
            y = layer(self.activation(y))
        return y


class Inception(Chain):
    """GoogLeNet's block: 1x1, 3x3 and 5x5 convolutions and max pooling, side by side.

    The result has `out1 + out3 + out5 + proj_pool` channels and the input's size.
    """

    def __init__(
        self,
        in_channels: int | None,
        out1: int,
        proj3: int,
        out3: int,
        proj5: int,
        out5: int,
        proj_pool: int,
        conv_init: InitializerSpec = None,
        bias_init: InitializerSpec = None,
    ) -> None:
        super().__init__()

        def layer(inputs: int | None, outputs: int, ksize: int = 1) -> Convolution2D:
            return Convolution2D(inputs, outputs, ksize, 1, ksize // 2, False, conv_init, bias_init)

        with self.init_scope():
            self.conv1 = layer(in_channels, out1)
            self.proj3, self.conv3 = layer(in_channels, proj3), layer(proj3, out3, 3)
            self.proj5, self.conv5 = layer(in_channels, proj5), layer(proj5, out5, 5)
            self.projp = layer(in_channels, proj_pool)

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        branches = (
            self.conv1(x),
            self.conv3(F.relu(self.proj3(x))),
            self.conv5(F.relu(self.proj5(x))),
            self.projp(F.max_pooling_2d(x, 3, 1, 1)),
        )
        return F.relu(F.concat(branches))


class InceptionBN(Chain):
    """An `Inception` with batch normalisation, and two 3x3 convolutions in place of the 5x5.

    `pooltype` is "max" or "avg". An `out1` of 0 leaves out that branch, and a `proj_pool` of None
    the projection after the pooling. `dtype` is that of the normalisations.
    """

    def __init__(
        self,
        in_channels: int | None,
        out1: int,
        proj3: int,
        out3: int,
        proj33: int,
        out33: int,
        pooltype: str,
        proj_pool: int | None = None,
        stride: int = 1,
        conv_init: InitializerSpec = None,
        dtype: DTypeSpec = None,
    ) -> None:
        super().__init__()
        if pooltype not in ("max", "avg"):
            raise NotImplementedError(f"InceptionBN: pooltype is {pooltype!r}, not 'max' or 'avg'")
        if out1 > 0 and (stride != 1 or proj_pool is None):
            raise UsageError(f"InceptionBN: out1 of {out1} needs a stride of 1, and proj_pool")
        self.out1, self.pooltype, self.proj_pool, self.stride = out1, pooltype, proj_pool, stride

        def add(name: str, inputs: int | None, outputs: int, ksize: int, step: int = 1) -> None:
            layer = Convolution2D(inputs, outputs, ksize, step, ksize // 2, True, conv_init)
            self.add_link(name, layer)
            self.add_link(f"{name}n", BatchNormalization(outputs, dtype=dtype))

        add("proj3", in_channels, proj3, 1)
        add("conv3", proj3, out3, 3, stride)
        add("proj33", in_channels, proj33, 1)
        add("conv33a", proj33, out33, 3)
        add("conv33b", out33, out33, 3, stride)
        if out1 > 0:
            add("conv1", in_channels, out1, 1)
        if proj_pool is not None:
            add("poolp", in_channels, proj_pool, 1)

    def _through(self, x: Operand, *names: str) -> Variable:
        for name in names:
            x = F.relu(self[f"{name}n"](self[name](x)))
        return x

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        branches = [self._through(x, "conv1")] if self.out1 > 0 else []
        branches.append(self._through(x, "proj3", "conv3"))
        branches.append(self._through(x, "proj33", "conv33a", "conv33b"))
        if self.pooltype == "max":
            pooled = F.max_pooling_2d(x, 3, self.stride, 1, cover_all=False)
        else:
            pooled = F.average_pooling_2d(x, 3, self.stride, 1)
        branches.append(pooled if self.proj_pool is None else self._through(pooled, "poolp"))
        return F.concat(branches)
