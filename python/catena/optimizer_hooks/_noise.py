"""The hook that adds noise to gradients."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from catena import _core
from catena._core import ops
from catena._optimizing import replay
from catena.optimizer_hooks._base import LibraryHook

if TYPE_CHECKING:
    from catena.optimizer import UpdateRule
    from catena.types import DTypeSpec, NdArray, Shape, Xp
    from catena.variable import Variable


def _deviation(eta: float, t: int) -> float:
    if not 0 <= eta < math.inf:
        raise ValueError(f"GradientNoise: eta must be finite and not negative, but is {eta}")
    return math.sqrt(eta * (1 + t) ** -0.55)


def exponential_decay_noise(xp: Xp, shape: Shape, dtype: DTypeSpec, hook: Any, opt: Any) -> NdArray:
    """Normal noise of variance `hook.eta / (1 + opt.t)^0.55`."""
    return xp.asarray(xp.random.normal(0, _deviation(hook.eta, opt.t), shape), dtype)


class GradientNoise(LibraryHook):
    """Adds `noise_func(xp, shape, dtype, hook, rule)` to each gradient.

    The default noise is drawn by the library, as dropout's is.
    """

    name = "GradientNoise"

    def __init__(
        self, eta: float, noise_func: Callable[..., NdArray] = exponential_decay_noise
    ) -> None:
        self.eta = eta
        self.noise_func = noise_func

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        grads = [ops.detach(grad) for grad in grads]
        if self.noise_func is not exponential_decay_noise:
            replay.refuse_in_step(self.name, "noise_func runs in Python", "use the default one")
            return [
                grad + self._users_noise(grad, rule)
                for grad, rule in zip(grads, rules, strict=True)
            ]
        deviations: Sequence[Any]
        if _core.is_recording():
            deviations = self._live_deviations(grads, rules)
        else:
            deviations = [_deviation(self.eta, _count_of(rule)) for rule in rules]
        return [
            grad + ops.normal(grad.shape, 0, 1, grad.dtype, grad._device_index) * deviation
            for grad, deviation in zip(grads, deviations, strict=True)
        ]

    def _users_noise(self, grad: Variable, rule: UpdateRule) -> NdArray:
        with grad.device.create_context():
            return self.noise_func(grad.xp, grad.shape, grad.dtype, self, rule)

    def _live_deviations(self, grads: list[Variable], rules: list[UpdateRule]) -> list[Any]:
        """Arrays that each replay fills anew: an SGD step from 0 carries the number in its rate."""
        if any(rule is None for rule in rules):
            replay.refuse_in_step(self.name, "a parameter has no rule", "call `setup` again")
        cells = [_cell_of(rule, grad) for rule, grad in zip(rules, grads, strict=True)]
        for cell in cells:
            ops.assign(cell, ops.full_like(cell, 0, cell.dtype))
        ones = [ops.full_like(cell, 1, cell.dtype) for cell in cells]
        replay.repeat_turns(_filling_turns, [self], rules, cells, grads=ones)
        return cells


def _count_of(rule: UpdateRule | None) -> int:
    return 0 if rule is None else rule.t


def _cell_of(rule: UpdateRule, grad: Variable) -> Variable:
    cell, dtype, index = rule._noise_deviation, grad.dtype, grad._device_index
    if cell is None or cell.dtype != dtype or cell._device_index != index:
        cell = rule._noise_deviation = _core.run_once(lambda: ops.full((), 0, dtype, index))
    return cell


def _filling_turns(
    hooks: list[GradientNoise], rules: list[UpdateRule], cells: list[Variable]
) -> list[Any]:
    return [
        ("SGD", (-_deviation(hooks[0].eta, rule._t),), 1, cell, {})
        for rule, cell in zip(rules, cells, strict=True)
    ]
