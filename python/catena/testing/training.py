"""A trainer that trains nothing, for tests of extensions and triggers."""

from collections.abc import Iterable
from typing import Any

import catena


def get_trainer_with_mock_updater(
    stop_trigger: Any = (10, "iteration"),
    iter_per_epoch: float = 10,
    extensions: Iterable[Any] | None = None,
) -> Any:
    """A `Trainer` whose updater is a `unittest.mock.Mock` that counts iterations and epochs."""
    from unittest import mock

    updater = mock.Mock(
        iteration=0, epoch=0, epoch_detail=0, previous_epoch_detail=None, is_new_epoch=True
    )
    updater.get_all_optimizers.return_value = {}

    def advance() -> None:
        updater.update_core()
        done = updater.iteration
        updater.configure_mock(
            iteration=done + 1,
            epoch=(done + 1) // iter_per_epoch,
            epoch_detail=(done + 1) / iter_per_epoch,
            previous_epoch_detail=done / iter_per_epoch,
            is_new_epoch=(done + 1) // iter_per_epoch > done // iter_per_epoch,
        )

    updater.update = advance
    return catena.training.Trainer(updater, stop_trigger, extensions=list(extensions or ()))
