"""One batch, one loss and one step of the optimizer."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from catena import backend
from catena.dataset import convert
from catena.training import _batches
from catena.training._updater import Updater

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.types import DeviceSpec


def _place(model: Any, device: backend.Device) -> None:
    if isinstance(device, backend.GpuDevice):
        homes = (param.device for param in model.params())
        if any(isinstance(home, backend.GpuDevice) and home != device for home in homes):
            advice = "pass `input_device` instead of `device`, or move the model first"
            message = f"The model is on another GPU than {device} and stays there: {advice}."
            warnings.warn(message, FutureWarning, stacklevel=3)
            return
    model.to_device(device)


class StandardUpdater(Updater):
    """Passes each converted batch to `loss_func`, by default the model, and runs the optimizer.

    `iterator` and `optimizer` may be dictionaries, of which it uses "main" unless a subclass has
    its own `update_core`. Models go to `device`, and batches to `input_device` or else `device`.
    """

    # For subclasses that do not call `__init__`.
    device: Any = None
    loss_func: Callable[..., Any] | None = None
    loss_scale: float | None = None
    auto_new_epoch = False
    iteration = 0
    _input_device: backend.Device | None = None

    def __init__(
        self,
        iterator: Any,
        optimizer: Any,
        converter: Callable[..., Any] = convert.concat_examples,
        device: DeviceSpec = None,
        loss_func: Callable[..., Any] | None = None,
        loss_scale: float | None = None,
        auto_new_epoch: bool = True,
        *,
        input_device: DeviceSpec = None,
    ) -> None:
        # Subclasses in many programs read these two by name.
        self._iterators, self._optimizers = _batches.by_name(iterator), _batches.by_name(optimizer)
        self.converter, self.loss_func = converter, loss_func
        self.loss_scale, self.auto_new_epoch = loss_scale, auto_new_epoch
        self.device, self.input_device = _batches.device_or_none(device), input_device
        self.iteration = 0
        for each in self._optimizers.values():
            if self.device is not None:
                _place(each.target, self.device)
            if loss_scale is not None:
                each.set_loss_scale(loss_scale)
            if auto_new_epoch:
                each.use_auto_new_epoch = True

    @property
    def input_device(self) -> Any:
        """Where batches go."""
        return self.device if self._input_device is None else self._input_device

    @input_device.setter
    def input_device(self, device: DeviceSpec) -> None:
        self._input_device = _batches.device_or_none(device)

    @property
    def epoch(self) -> int:
        """The main iterator's."""
        return self._iterators["main"].epoch

    @property
    def epoch_detail(self) -> float:
        """The main iterator's."""
        return self._iterators["main"].epoch_detail

    @property
    def previous_epoch_detail(self) -> float | None:
        """The main iterator's."""
        return self._iterators["main"].previous_epoch_detail

    @property
    def is_new_epoch(self) -> bool:
        """The main iterator's."""
        return self._iterators["main"].is_new_epoch

    def get_iterator(self, name: str) -> Any:
        """The iterator of this name."""
        return self._iterators[name]

    def get_optimizer(self, name: str) -> Any:
        """The optimizer of this name."""
        return self._optimizers[name]

    def get_all_optimizers(self) -> dict[str, Any]:
        """Its optimizers by name."""
        return dict(self._optimizers)

    def update(self) -> None:
        """Runs `update_core` and counts the iteration."""
        self.update_core()
        self.iteration += 1

    def update_core(self) -> None:
        """The step itself, which a subclass may replace."""
        optimizer = self._optimizers["main"]
        batch = self._iterators["main"].next()
        arrays = _batches.converted(self.converter, batch, self.input_device)
        args, kwargs = _batches.as_arguments(arrays)
        optimizer.update(self._loss_of(optimizer.target), *args, **kwargs)
        self._pass_on_new_epoch()

    def _loss_of(self, model: Any) -> Callable[..., Any]:
        return model if self.loss_func is None else self.loss_func

    def _pass_on_new_epoch(self) -> None:
        if self.auto_new_epoch and self._iterators["main"].is_new_epoch:
            self._optimizers["main"].new_epoch(auto=True)

    def finalize(self) -> None:
        """Finalizes its iterators."""
        for iterator in self._iterators.values():
            iterator.finalize()

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the models, optimizers and iterators, and the count of iterations."""
        for name, optimizer in self._optimizers.items():
            optimizer.target.serialize(serializer[f"model:{name}"])
            optimizer.serialize(serializer[f"optimizer:{name}"])
        for name, iterator in self._iterators.items():
            iterator.serialize(serializer[f"iterator:{name}"])
        self.iteration = serializer("iteration", self.iteration)
