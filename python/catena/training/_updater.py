"""What a trainer needs of an updater."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


class Updater:
    """One step of training. Triggers also read `iteration`, `epoch` and `epoch_detail`."""

    def connect_trainer(self, trainer: Trainer) -> None:
        """Is called once by the trainer that gets it."""

    def finalize(self) -> None:
        """Frees what it holds, when training ends."""
        raise NotImplementedError(f"{type(self).__name__} has no finalize")

    def get_optimizer(self, name: str) -> Any:
        """The optimizer of this name."""
        raise NotImplementedError(f"{type(self).__name__} has no get_optimizer")

    def get_all_optimizers(self) -> dict[str, Any]:
        """Its optimizers by name."""
        raise NotImplementedError(f"{type(self).__name__} has no get_all_optimizers")

    def update(self) -> None:
        """Runs one step."""
        raise NotImplementedError(f"{type(self).__name__} has no update")

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads its state."""
        raise NotImplementedError(f"{type(self).__name__} has no serialize")
