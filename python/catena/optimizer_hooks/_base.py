"""What the built-in hooks share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena._optimizing import gradients

if TYPE_CHECKING:
    from catena.variable import Variable


class LibraryHook:
    """Gives each parameter a new gradient array, and skips one that has none.

    Under loss scaling it acts on the true gradient, so its numbers keep their meaning.
    """

    timing = "pre"
    call_for_each_param = True
    # Whether a scaled gradient leaves it scaled.
    _keeps_loss_scale = True

    def __call__(self, rule: Any, param: Variable) -> None:
        """Changes one parameter's gradient."""
        self._apply([param], [rule])

    def _takes_all_at_once(self) -> bool:
        return type(self).__call__ is LibraryHook.__call__

    def _new_gradients(
        self, values: list[Variable], grads: list[Variable], rules: list[Any]
    ) -> Sequence[Variable]:
        raise NotImplementedError

    def _apply(self, params: Sequence[Any], rules: Sequence[Any] | None = None) -> None:
        if rules is None:
            rules = [param.update_rule for param in params]
        owners, values, grads, used_rules = [], [], [], []
        for param, rule in zip(params, rules, strict=True):
            grad, scale = param._grad_var, param._loss_scale
            if grad is not None and param._has_array:
                owners.append(param)
                used_rules.append(rule)
                values.append(param if scale is None else gradients.widened(param))
                grads.append(grad if scale is None else gradients.unscaled(grad, scale))
        for param, grad in zip(owners, self._new_gradients(values, grads, used_rules), strict=True):
            if param._loss_scale is None:
                param._grad_var = grad
            elif self._keeps_loss_scale:
                param._grad_var = ops.cast(grad * param._loss_scale, param.dtype)
            else:
                param._grad_var, param._loss_scale = ops.cast(grad, param.dtype), None
