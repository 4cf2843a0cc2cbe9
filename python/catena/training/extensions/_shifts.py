"""Schedules for an attribute of an optimizer, such as its learning rate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from catena.training import _state
from catena.training.extension import Extension

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer


class _Shift(Extension):
    """Sets the attribute to a function of `t`, the number of its own calls.

    `init` is by default the optimizer's value when training starts, and the optimizer is by
    default the trainer's "main".
    """

    def __init__(self, attr: str, init: float | None, optimizer: Any) -> None:
        self._attr, self._optimizer = attr, optimizer
        self._init: Any = init
        self._t = 0
        self._resumed_value: float | None = None
        self._steered: Any = None

    def _value_at(self, t: int) -> float:
        raise NotImplementedError

    def _bind(self, trainer: Trainer) -> None:
        given = self._optimizer
        self._steered = trainer.updater.get_optimizer("main") if given is None else given
        if self._init is None:
            self._init = getattr(self._steered, self._attr)

    def initialize(self, trainer: Trainer) -> None:
        """Sets the first value, or the one at which a loaded snapshot was taken."""
        self._bind(trainer)
        value, self._resumed_value = self._resumed_value, None
        if value is None:
            value = self._value_at(self._t) if self._t else self._init
        setattr(self._steered, self._attr, value)

    def __call__(self, trainer: Trainer) -> None:
        self._bind(trainer)
        self._t += 1
        setattr(self._steered, self._attr, self._value_at(self._t))

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads `t` and the attribute's value."""
        self._t = serializer("_t", self._t)
        # Not its own last value: another schedule may have set the attribute since.
        value = self._resumed_value
        if value is None and self._steered is not None:
            value = getattr(self._steered, self._attr)
        try:
            stored = _state.serialize_float(serializer, "_last_value", value)
        except KeyError:
            stored = None
        if stored != value:
            self._resumed_value = stored


def _stopped_at(target: float | None, value: float, grows: bool) -> float:
    """The target in place of a value whose size has gone past it."""
    if target is None:
        return value
    if target == 0 or value / target < 0:
        return target if grows and target == 0 else value
    return target if (abs(value) > abs(target)) == grows else value


def _require(is_met: bool, message: str) -> None:
    if not is_met:
        raise ValueError(message)


class ExponentialShift(_Shift):
    """`init * rate**t` after `t` calls, as far as `target`. By default every iteration is one."""

    def __init__(
        self,
        attr: str,
        rate: float,
        init: float | None = None,
        target: float | None = None,
        optimizer: Any = None,
    ) -> None:
        _require(rate >= 0, f"ExponentialShift does not support the negative rate {rate}")
        super().__init__(attr, init, optimizer)
        self._rate, self._target = rate, target

    def _value_at(self, t: int) -> float:
        return _geometric(self._init, self._rate, t, self._target)


def _geometric(init: float, rate: float, count: int, target: float | None) -> float:
    try:
        return _stopped_at(target, init * rate**count, rate > 1)
    except OverflowError:
        if target is None:
            raise
        return target


class StepShift(_Shift):
    """`init * gamma**(t // step)` after `t` calls, as far as `target`."""

    def __init__(
        self,
        attr: str,
        gamma: float,
        step: int,
        init: float | None = None,
        target: float | None = None,
        optimizer: Any = None,
    ) -> None:
        _require(step > 0, f"StepShift needs a positive step, not {step}")
        super().__init__(attr, init, optimizer)
        self._gamma, self._step, self._target = gamma, step, target

    def _value_at(self, t: int) -> float:
        return _geometric(self._init, self._gamma, t // self._step, self._target)


class InverseShift(_Shift):
    """`init * (1 + gamma * t)**-power` after `t` calls, as far as `target`."""

    def __init__(
        self,
        attr: str,
        gamma: float,
        power: float,
        init: float | None = None,
        target: float | None = None,
        optimizer: Any = None,
    ) -> None:
        _require(gamma >= 0, f"InverseShift does not support the negative gamma {gamma}")
        super().__init__(attr, init, optimizer)
        self._gamma, self._power, self._target = gamma, power, target

    def _value_at(self, t: int) -> float:
        value = self._init * (1 + self._gamma * t) ** -self._power
        return _stopped_at(self._target, value, self._power < 0)


class PolynomialShift(_Shift):
    """`init * (1 - t / max_count)**rate` after `t` calls, as far as `target`.

    The base stays at 0 from `max_count` on.
    """

    def __init__(
        self,
        attr: str,
        rate: float,
        max_count: int,
        init: float | None = None,
        target: float | None = None,
        optimizer: Any = None,
    ) -> None:
        _require(max_count > 0, f"PolynomialShift needs a positive max_count, not {max_count}")
        super().__init__(attr, init, optimizer)
        self._rate, self._max_count, self._target = rate, max_count, target

    def _value_at(self, t: int) -> float:
        left, grows = max(1 - t / self._max_count, 0), self._rate < 0
        if grows and left == 0 and self._target is not None:
            return self._target
        return _stopped_at(self._target, self._init * left**self._rate, grows)


class LinearShift(_Shift):
    """Goes through `value_range` in a line while the count of calls goes through `time_range`."""

    def __init__(
        self,
        attr: str,
        value_range: Sequence[float],
        time_range: Sequence[float],
        optimizer: Any = None,
    ) -> None:
        super().__init__(attr, value_range[0], optimizer)
        self._value_range, self._time_range = value_range, time_range

    def _value_at(self, t: int) -> float:
        (first, last), (start, end) = self._value_range, self._time_range
        if t <= start:
            return first
        return last if t >= end else first + (t - start) / (end - start) * (last - first)


class MultistepShift(_Shift):
    """Multiplies `init` by `gamma` at each count of calls that is in `step_value`."""

    def __init__(
        self,
        attr: str,
        gamma: float,
        step_value: Sequence[int],
        init: float | None,
        optimizer: Any = None,
    ) -> None:
        super().__init__(attr, init, optimizer)
        self._gamma, self._steps = gamma, list(step_value)

    def _steps_until(self, t: int) -> int:
        return sum(1 for step in self._steps if step <= t)

    def _value_at(self, t: int) -> float:
        return self._init * self._gamma ** self._steps_until(t)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads `t` and the attribute's value."""
        super().serialize(serializer)
        # It follows from `t`, but Chainer needs it to load the file.
        serializer("_current_step", self._steps_until(self._t))


class WarmupShift(_Shift):
    """Goes from `warmup_start` to `init` in `warmup_iter` calls, then leaves the attribute be."""

    def __init__(
        self, attr: str, warmup_start: float, warmup_iter: int, init: float, optimizer: Any = None
    ) -> None:
        super().__init__(attr, warmup_start, optimizer)
        self._length, self._end_value = warmup_iter, init

    def _value_at(self, t: int) -> float:
        if t >= self._length:
            return self._end_value
        return (t * self._end_value + (self._length - t) * self._init) / self._length

    def __call__(self, trainer: Trainer) -> None:
        if self._t < max(self._length, 1):
            super().__call__(trainer)
        else:
            self._t += 1
