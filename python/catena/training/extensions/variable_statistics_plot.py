"""Curves of how the values and gradients of variables are spread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.training.extension import Extension
from catena.training.extensions import _files, _plotting
from catena.training.util import TriggerSpec, get_trigger
from catena.variable import Variable

if TYPE_CHECKING:
    from catena.training.trainer import Trainer
    from catena.types import NdArray, Shape


class Reservoir:
    """An even sample of at most `size` arrays from a stream of any length."""

    def __init__(self, size: int, data_shape: Shape, dtype: Any = numpy.float32) -> None:
        self.size, self.counter = size, 0
        self.data = numpy.zeros((size, *data_shape), dtype)
        self.idxs = numpy.zeros(size, numpy.int64)
        # Its own stream, so that plotting does not change what training draws.
        self._random = numpy.random.default_rng(0)

    def add(self, x: NdArray, idx: int | None = None) -> None:
        """Offers an array with its index, by default its place in the stream."""
        offered = self.counter
        self.counter += 1
        slot = offered if offered < self.size else int(self._random.integers(self.counter))
        if slot < self.size:
            self.data[slot], self.idxs[slot] = x, offered if idx is None else idx

    def get_data(self) -> tuple[NdArray, NdArray]:
        """The indexes of the sample in order, and its arrays."""
        order = numpy.argsort(self.idxs[: self.counter], kind="stable")
        return self.idxs[order], self.data[order]


class Statistician:
    """Gives the `mean`, `std` and `percentile` of an array, as far as each is asked for."""

    def __init__(
        self, collect_mean: bool, collect_std: bool, percentile_sigmas: Sequence[float] | None
    ) -> None:
        self.collect_mean, self.collect_std = collect_mean, collect_std
        self.percentile_sigmas = percentile_sigmas

    def __call__(
        self, x: NdArray, axis: Any = 0, dtype: Any = None, xp: Any = None
    ) -> dict[str, NdArray]:
        found = self.collect(x, axis)
        return found if dtype is None else {key: each.astype(dtype) for key, each in found.items()}

    def collect(self, x: NdArray, axis: Any) -> dict[str, NdArray]:
        """The statistics along an axis, or over all with None."""
        found = {}
        with backend.scope_of((x,)):
            if self.collect_mean:
                found["mean"] = x.mean(axis)
            if self.collect_std:
                found["std"] = x.std(axis)
            if self.percentile_sigmas:
                xp = backend.get_array_module(x)
                found["percentile"] = xp.percentile(x, self.percentile_sigmas, axis=axis)
        return found


def _variables_in(target: Any) -> list[Variable]:
    if isinstance(target, list | tuple):
        return [variable for each in target for variable in _variables_in(each)]
    return [target] if isinstance(target, Variable) else list(target.params())


class VariableStatisticsPlot(Extension):
    """Draws the mean, deviation and percentiles of all elements of `targets` by iteration.

    `targets` is a variable, a link, or a list of them. It keeps an even sample of `max_sample_size`
    iterations. The picture is `filename`, or else `file_name`, and needs matplotlib.
    """

    def __init__(
        self,
        targets: Any,
        max_sample_size: int = 1000,
        report_data: bool = True,
        report_grad: bool = True,
        plot_mean: bool = True,
        plot_std: bool = True,
        percentile_sigmas: Sequence[float] = (0, 0.13, 2.28, 15.87, 50, 84.13, 97.72, 99.87, 100),
        trigger: TriggerSpec = (1, "epoch"),
        filename: str | None = None,
        figsize: tuple[float, float] | None = None,
        marker: str | None = None,
        grid: bool = True,
        *,
        file_name: str = "statistics.png",
    ) -> None:
        self._attrs = ["data"] * bool(report_data) + ["grad"] * bool(report_grad)
        self._sigmas = sorted(() if percentile_sigmas is None else percentile_sigmas)
        self._plots_mean, self._plots_std = plot_mean, plot_std
        self._panels = [self._draw_moments] * bool(plot_mean or plot_std)
        self._panels += [self._draw_percentiles] * bool(self._sigmas)
        if not (self._attrs and self._panels):
            raise ValueError("Nothing to plot: choose data or gradients, and some statistic")
        _plotting.check_matplotlib()
        self._variables, self._trigger = _variables_in(targets), get_trigger(trigger)
        self._file_name = file_name if filename is None else filename
        self._figsize, self._marker, self._grid = figsize, marker, grid
        self._statistician = Statistician(True, True, self._sigmas)
        self._samples = Reservoir(max_sample_size, (len(self._attrs), 2 + len(self._sigmas)))

    @staticmethod
    def available() -> bool:
        """Whether matplotlib is installed. It warns if not."""
        return _plotting.check_matplotlib()

    def __call__(self, trainer: Trainer) -> None:
        if not _plotting.has_matplotlib():
            return
        self._samples.add([self._measure(attr) for attr in self._attrs], trainer.updater.iteration)
        if self._trigger(trainer):
            from matplotlib import pyplot

            with _files.replacing(trainer.out, self._file_name) as path:
                self.save_plot_using_module(path, pyplot)

    def _measure(self, attr: str) -> NdArray:
        """The mean, the deviation, and then the percentiles."""
        arrays = [x for each in self._variables if (x := getattr(each, attr)) is not None]
        if not any(x.size for x in arrays):
            return numpy.full(2 + len(self._sigmas), numpy.nan)
        device = backend.get_device_from_array(*arrays)
        with device.create_context():
            elements = device.xp.concatenate([device.send(x).ravel() for x in arrays])
        return numpy.hstack(backend.CPU.send(list(self._statistician(elements).values())))

    def save_plot_using_module(self, file_path: str, plt: Any) -> None:
        """Draws the sample so far with this `pyplot`."""
        iterations, samples = self._samples.get_data()
        figure, table = plt.subplots(
            len(self._panels), len(self._attrs), figsize=self._figsize, sharex=True, squeeze=False
        )
        try:
            for column, attr in enumerate(self._attrs):
                table[0, column].set_title(attr)
                table[-1, column].set_xlabel("iteration")
                for draw, axes in zip(self._panels, table[:, column], strict=True):
                    draw(axes, iterations, samples[:, column].T)
                    axes.grid(self._grid)
            for axes in table[:, -1]:
                axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
            _plotting.save(figure, file_path)
        finally:
            plt.close(figure)

    def _draw_moments(self, axes: Any, iterations: NdArray, curves: NdArray) -> None:
        mean, std = curves[:2]
        if self._plots_mean and self._plots_std:
            axes.errorbar(iterations, mean, std, marker=self._marker, label="mean, std")
        else:
            curve, label = (mean, "mean") if self._plots_mean else (std, "std")
            axes.plot(iterations, curve, marker=self._marker, label=label)

    def _draw_percentiles(self, axes: Any, iterations: NdArray, curves: NdArray) -> None:
        sigmas, curves = self._sigmas, curves[2:]
        pairs, has_middle = divmod(len(sigmas), 2)
        for low in range(pairs):
            label = f"{sigmas[low]:g}% to {sigmas[~low]:g}%"
            shade = {"color": "C0", "alpha": 0.1 + 0.4 * low / pairs, "linewidth": 0}
            axes.fill_between(iterations, curves[low], curves[~low], label=label, **shade)
        if has_middle:
            axes.plot(iterations, curves[pairs], marker=self._marker, label=f"{sigmas[pairs]:g}%")
