"""Data parallelism in one process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from catena import backend
from catena.dataset import convert
from catena.training import _batches
from catena.training.updaters.standard_updater import StandardUpdater

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer
    from catena.types import DeviceSpec


class ParallelUpdater(StandardUpdater):
    """Deals each batch out to copies of the model, and updates with the sum of their gradients.

    `devices` names the devices to copy the model to, or `models` the copies that are there
    already. The one named "main" is the optimizer's target.
    """

    def __init__(
        self,
        iterator: Any,
        optimizer: Any,
        converter: Callable[..., Any] = convert.concat_examples,
        models: Mapping[str, Any] | None = None,
        devices: Mapping[str, DeviceSpec] | None = None,
        loss_func: Callable[..., Any] | None = None,
        loss_scale: float | None = None,
        auto_new_epoch: bool = True,
    ) -> None:
        names = devices if models is None else models
        if names is None:
            raise ValueError("ParallelUpdater needs `models` or `devices`")
        if "main" not in names:
            raise KeyError(f"'{'devices' if models is None else 'models'}' must have a 'main' key")
        super().__init__(
            iterator, optimizer, converter, None, loss_func, loss_scale, auto_new_epoch
        )
        self._devices = {
            name: backend.get_device(names[name].device if devices is None else devices[name])
            for name in names
        }
        if models is None:
            main = self.get_optimizer("main").target
            models = {name: main if name == "main" else main.copy("copy") for name in names}
            for name, model in models.items():
                model.to_device(self._devices[name])
        self._models = dict(models)
        self._are_copies_stale = True

    def connect_trainer(self, trainer: Trainer) -> None:
        """Lets each copy report under its name."""
        for name, model in self._models.items():
            trainer.reporter.add_observer(name, model)
            trainer.reporter.add_observers(name, model.namedlinks(skipself=True))

    def update_core(self) -> None:
        """One step on all devices."""
        batch, count = self.get_iterator("main").next(), len(self._models)
        # The main model goes first, so that it has shapes to copy. A short batch may run out.
        names = sorted(self._models, key=lambda name: name != "main")[: len(batch)]
        shares = [
            _batches.converted(self.converter, batch[index::count], self._devices[name])
            for index, name in enumerate(names)
        ]
        for model in self._models.values():
            model.cleargrads()
        losses = []
        for name, share in zip(names, shares, strict=True):
            with backend.using_device(self._devices[name]):
                losses.append(_batches.call_on(self._loss_of(self._models[name]), share))
            if self._are_copies_stale:
                self._refresh_copies()
        for loss in losses:
            loss.backward(loss_scale=self.loss_scale)
        for name in names[1:]:
            self._models["main"].addgrads(self._models[name])
        self.get_optimizer("main").update()
        self._refresh_copies()
        self._pass_on_new_epoch()

    def _refresh_copies(self) -> None:
        for name, model in self._models.items():
            if name != "main":
                model.copyparams(self._models["main"])
        self._are_copies_stale = False

    def serialize(self, serializer: AbstractSerializer) -> None:
        """As `StandardUpdater` does. The copies follow the main model at the next step."""
        super().serialize(serializer)
        self._are_copies_stale = True
