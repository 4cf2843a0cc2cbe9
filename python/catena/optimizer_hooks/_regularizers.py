"""Hooks that add a penalty to gradients, or limit them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from catena._core import ops
from catena._optimizing import gradients
from catena.optimizer_hooks._base import LibraryHook

if TYPE_CHECKING:
    from catena.optimizer import Optimizer


class WeightDecay(LibraryHook):
    """Adds `rate * p` to the gradient of each parameter p."""

    name = "WeightDecay"

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        return ops.weight_decay(values, grads, self.rate)


class Lasso(LibraryHook):
    """Adds `rate * sign(p)` to the gradient of each parameter p."""

    name = "Lasso"

    def __init__(self, rate: float) -> None:
        self.rate = rate

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        return ops.lasso(values, grads, self.rate)


class GradientClipping(LibraryHook):
    """Scales all gradients by one factor, so that their joint L2 norm is at most `threshold`."""

    name = "GradientClipping"
    call_for_each_param = False

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def __call__(self, opt: Optimizer) -> None:  # type: ignore[override]
        """Changes the gradients of the optimizer's link."""
        self._apply(gradients.distinct_params(opt.target))

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        return ops.gradient_clipping(values, grads, self.threshold)


class GradientHardClipping(LibraryHook):
    """Clips each element of each gradient to the bounds. NaN stays NaN."""

    name = "GradientHardClipping"

    def __init__(self, lower_bound: float, upper_bound: float) -> None:
        self.lower_bound = lower_bound
        self.upper_bound = upper_bound

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        return ops.gradient_hard_clipping(values, grads, self.lower_bound, self.upper_bound)


class GradientLARS(LibraryHook):
    """Layer-wise rate scaling: g becomes `(g + d p) |p| / (eps + |g| + d |p|)`.

    d is `weight_decay`. A parameter whose norm is at most `threshold` gets the decay alone.
    """

    name = "GradientLARS"
    # The result is as large as the parameter, so scaling it could only overflow.
    _keeps_loss_scale = False

    def __init__(
        self, threshold: float = 1e-2, weight_decay: float = 0.0, eps: float = 1e-9
    ) -> None:
        self.threshold = threshold
        self.weight_decay = weight_decay
        self.eps = eps

    def _new_gradients(self, values: Any, grads: Any, rules: Any) -> Any:
        return ops.gradient_lars(values, grads, self.threshold, self.weight_decay, self.eps)
