"""Small extensions that report or check one thing."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from catena.reporter import _serialize_total, _widened, report
from catena.training import _state
from catena.training.extension import PRIORITY_EDITOR, PRIORITY_WRITER, Extension, make_extension
from catena.training.util import TriggerSpec, get_trigger
from catena.variable import as_array

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


def observe_value(observation_key: str, target_func: Callable[[Trainer], Any]) -> Any:
    """An extension that puts `target_func(trainer)` in the observation, by default every epoch."""

    def observe(trainer: Trainer) -> None:
        trainer.observation[observation_key] = target_func(trainer)

    # The name is a key in snapshots.
    return make_extension((1, "epoch"), "_observe_value", PRIORITY_WRITER)(observe)


def observe_lr(optimizer_name: str = "main", observation_key: str = "lr") -> Any:
    """`observe_value` of an optimizer's learning rate."""
    return observe_value(
        observation_key, lambda trainer: trainer.updater.get_optimizer(optimizer_name).lr
    )


class MicroAverage(Extension):
    """Reports the sum of one reported value over the sum of another, for each interval."""

    priority = PRIORITY_EDITOR

    def __init__(
        self,
        numerator_key: str,
        denominator_key: str,
        result_key: str,
        trigger: TriggerSpec = (1, "epoch"),
    ) -> None:
        self._keys, self._result_key = (numerator_key, denominator_key), result_key
        self._trigger = get_trigger(trigger)
        self._sums: list[Any] = [0.0, 0.0]

    def __call__(self, trainer: Trainer) -> None:
        observation = trainer.observation
        if not all(key in observation for key in self._keys):
            return
        terms = [_widened(as_array(observation[key])) for key in self._keys]
        self._sums = [total + term for total, term in zip(self._sums, terms, strict=True)]
        if self._trigger(trainer):
            (numerator, denominator), self._sums = self._sums, [0.0, 0.0]
            report({self._result_key: float(numerator) / float(denominator)})

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the interval so far."""
        sums = zip(("_numerator", "_denominator"), self._sums, strict=True)
        self._sums = [_serialize_total(serializer, key, float(total)) for key, total in sums]
        if _state.has_additions(serializer):
            _state.serialize_part(serializer, "_trigger", self._trigger)


class FailOnNonNumber(Extension):
    """Raises RuntimeError when a parameter holds NaN or an infinity."""

    def __call__(self, trainer: Trainer) -> None:
        for name, optimizer in trainer.updater.get_all_optimizers().items():
            for path, param in optimizer.target.namedparams(include_uninit=False):
                with param.device.create_context():
                    if not param.xp.isfinite(param.array).all():
                        raise RuntimeError(f"parameter {path} of optimizer {name!r} is not finite")
