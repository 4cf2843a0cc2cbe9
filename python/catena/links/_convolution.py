"""Convolutions and deconvolutions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from catena import functions as F
from catena.errors import ShapeError
from catena.link import Link
from catena.links._weights import (
    new_bias,
    new_weight,
    refuse_keywords,
    require_axes,
    require_bias_for,
    resolve,
    values_of,
)

if TYPE_CHECKING:
    from catena.types import InitializerSpec, Operand, Shape, ShapeSpec
    from catena.variable import Variable


def per_axis(size: Any, ndim: int = 2) -> tuple[Any, ...]:
    """One number for all image axes, or one for each, as a tuple."""
    sizes = tuple(size) if hasattr(size, "__len__") else (size,) * ndim
    if len(sizes) != ndim:
        raise ShapeError(f"{size} is not one number or {ndim}, one for each image axis")
    return sizes


def fill_in_sizes(in_channels: Any, out_channels: Any, ksize: Any) -> tuple[Any, Any, Any]:
    """All three, of which the first may have been left out."""
    if ksize is None:
        return None, in_channels, out_channels
    return in_channels, out_channels, ksize


class _Filters(Link):
    """Filters `W`, which wait for the first input if their channels are unknown, and a bias `b`."""

    _is_transposed = False
    _ndim = 2
    groups = 1
    out_channels: int
    ksize: Any

    def _add_filters(
        self,
        in_channels: int | None,
        nobias: bool,
        initialW: InitializerSpec,
        initial_bias: InitializerSpec,
    ) -> None:
        with self.init_scope():
            self.W = new_weight(initialW)
            if in_channels is not None:
                self._initialize_params(in_channels)
            self.b = new_bias(initial_bias, self.out_channels, nobias)

    def _initialize_params(self, in_channels: int) -> None:
        outputs, groups = self.out_channels, self.groups
        if groups < 1 or in_channels % groups or outputs % groups:
            raise ShapeError(
                f"{type(self).__name__}: {in_channels} input and {outputs} output channels "
                f"are not both divisible into {groups} groups"
            )
        whole, shared = (in_channels, outputs) if self._is_transposed else (outputs, in_channels)
        self.W.initialize((whole, shared // groups, *per_axis(self.ksize, self._ndim)))

    def _fit(self, x: Operand) -> None:
        require_axes(self, x, 2 + self._ndim)
        self._initialize_params(x.shape[1])


def _arguments_for(W: Operand, b: Operand | None, options: dict[str, Any]) -> dict[str, Any]:
    """What a convolution's constructor needs to start from these values."""
    require_bias_for(W, b)
    return {
        "in_channels": W.shape[1] * options.get("groups", 1),
        "out_channels": W.shape[0],
        "ksize": W.shape[2:],
        "initialW": values_of(W),
        "initial_bias": values_of(b),
        **options,
    }


class Convolution2D(_Filters):
    """`functions.convolution_2d`, with `W` of shape (out, in / groups, height, width).

    If `in_channels` is None or left out, it is that of the first input.
    """

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        *,
        dilate: ShapeSpec = 1,
        groups: int = 1,
        **removed: Any,
    ) -> None:
        super().__init__()
        refuse_keywords(self, removed)
        sizes = fill_in_sizes(in_channels, out_channels, ksize)
        self.in_channels, self.out_channels, self.ksize = sizes
        self.stride, self.pad, self.dilate = per_axis(stride), per_axis(pad), per_axis(dilate)
        self.groups = int(groups)
        self._add_filters(self.in_channels, nobias, initialW, initial_bias)

    @classmethod
    def from_params(
        cls,
        W: Operand,
        b: Operand | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        **kwargs: Any,
    ) -> Self:
        """A layer that starts from copies of these values."""
        return cls(stride=stride, pad=pad, nobias=nobias, **_arguments_for(W, b, kwargs))

    @property
    def printable_specs(self) -> Iterator[tuple[str, Any]]:
        """What `str` shows of it."""
        for name in "in_channels out_channels ksize stride pad nobias dilate groups".split():
            yield name, self.b is None if name == "nobias" else getattr(self, name)

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        if not self.W._has_array:
            self._fit(x)
        return F.convolution_2d(
            x, self.W, self.b, self.stride, self.pad, dilate=self.dilate, groups=self.groups
        )


class DilatedConvolution2D(_Filters):
    """A `Convolution2D` whose filters look at every `dilate`-th pixel."""

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        dilate: ShapeSpec = 1,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        in_channels, self.out_channels, self.ksize = fill_in_sizes(in_channels, out_channels, ksize)
        self.stride, self.pad, self.dilate = per_axis(stride), per_axis(pad), per_axis(dilate)
        self._add_filters(in_channels, nobias, initialW, initial_bias)

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        if not self.W._has_array:
            self._fit(x)
        return F.convolution_2d(x, self.W, self.b, self.stride, self.pad, dilate=self.dilate)


class ConvolutionND(_Filters):
    """A `Convolution2D` over `ndim` image axes."""

    def __init__(
        self,
        ndim: int,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        cover_all: bool = False,
        dilate: ShapeSpec = 1,
        groups: int = 1,
    ) -> None:
        super().__init__()
        in_channels, self.out_channels, ksize = fill_in_sizes(in_channels, out_channels, ksize)
        self._ndim, self.ksize, self.dilate = ndim, per_axis(ksize, ndim), per_axis(dilate, ndim)
        self.stride, self.pad, self.cover_all, self.groups = stride, pad, cover_all, int(groups)
        self._add_filters(in_channels, nobias, initialW, initial_bias)

    @classmethod
    def from_params(
        cls,
        W: Operand,
        b: Operand | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        **kwargs: Any,
    ) -> Self:
        """A layer that starts from copies of these values."""
        if not issubclass(cls, Convolution1D | Convolution3D):
            kwargs["ndim"] = W.ndim - 2
        return cls(stride=stride, pad=pad, nobias=nobias, **_arguments_for(W, b, kwargs))

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, ...)."""
        if not self.W._has_array:
            self._fit(x)
        return F.convolution_nd(
            x, self.W, self.b, self.stride, self.pad, self.cover_all, self.dilate, self.groups
        )


class Convolution1D(ConvolutionND):
    """`ConvolutionND(1, ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(1, *args, **kwargs)


class Convolution3D(ConvolutionND):
    """`ConvolutionND(3, ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(3, *args, **kwargs)


class Deconvolution2D(_Filters):
    """`functions.deconvolution_2d`, with `W` of shape (in, out / groups, height, width).

    If `in_channels` is None or left out, it is that of the first input.
    """

    _is_transposed = True

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        outsize: Shape | None = None,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        *,
        dilate: ShapeSpec = 1,
        groups: int = 1,
        **removed: Any,
    ) -> None:
        super().__init__()
        refuse_keywords(self, removed)
        in_channels, self.out_channels, self.ksize = fill_in_sizes(in_channels, out_channels, ksize)
        self.stride, self.pad, self.dilate = per_axis(stride), per_axis(pad), per_axis(dilate)
        self.outsize, self.groups = per_axis(outsize), int(groups)
        self._add_filters(in_channels, nobias, initialW, initial_bias)

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, height, width)."""
        if not self.W._has_array:
            self._fit(x)
        geometry = self.stride, self.pad, None if self.outsize == (None, None) else self.outsize
        return F.deconvolution_2d(
            x, self.W, self.b, *geometry, dilate=self.dilate, groups=self.groups
        )


class DeconvolutionND(_Filters):
    """A `Deconvolution2D` over `ndim` image axes."""

    _is_transposed = True

    def __init__(
        self,
        ndim: int,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec | None = None,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        outsize: Shape | None = None,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
        dilate: ShapeSpec = 1,
        groups: int = 1,
    ) -> None:
        super().__init__()
        in_channels, self.out_channels, ksize = fill_in_sizes(in_channels, out_channels, ksize)
        self._ndim, self.ksize, self.dilate = ndim, per_axis(ksize, ndim), per_axis(dilate, ndim)
        self.stride, self.pad, self.outsize, self.groups = stride, pad, outsize, int(groups)
        self._add_filters(in_channels, nobias, initialW, initial_bias)

    def forward(self, x: Operand) -> Variable:
        """x is (batch, channels, ...)."""
        if not self.W._has_array:
            self._fit(x)
        return F.deconvolution_nd(
            x, self.W, self.b, self.stride, self.pad, self.outsize, self.dilate, self.groups
        )


class Deconvolution1D(DeconvolutionND):
    """`DeconvolutionND(1, ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(1, *args, **kwargs)


class Deconvolution3D(DeconvolutionND):
    """`DeconvolutionND(3, ...)`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(3, *args, **kwargs)


class DeformableConvolution2DSampler(_Filters):
    """`functions.deformable_convolution_2d_sampler` with its parameters, zeros by default."""

    def __init__(
        self,
        in_channels: int | None,
        out_channels: int,
        ksize: ShapeSpec,
        stride: ShapeSpec = 1,
        pad: ShapeSpec = 0,
        nobias: bool = False,
        initialW: InitializerSpec = None,
        initial_bias: InitializerSpec = None,
    ) -> None:
        super().__init__()
        self.out_channels, self.ksize = out_channels, ksize
        self.stride, self.pad = per_axis(stride), per_axis(pad)
        self._add_filters(in_channels, nobias, resolve(initialW, 0), initial_bias)

    def forward(self, x: Operand, offset: Operand) -> Variable:
        """`offset` moves each position of a filter, at each pixel of the result."""
        if not self.W._has_array:
            self._fit(x)
        return F.deformable_convolution_2d_sampler(x, offset, self.W, self.b, self.stride, self.pad)
