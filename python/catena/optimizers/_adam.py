"""Adam and its variants."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from catena._optimizing.library_rule import LibraryRule
from catena.optimizer import Hyperparameter, HyperparameterProxy
from catena.optimizers._base import LibraryMethod, Own, Parent

if TYPE_CHECKING:
    from catena.variable import Variable


def _require_started(what: str, t: int) -> None:
    if t == 0:
        raise RuntimeError(f"Adam has no {what} before its first update")


def _bias_correction(settings: Hyperparameter, t: int) -> float:
    _require_started("learning rate", t)
    return math.sqrt(1 - settings.beta2**t) / (1 - settings.beta1**t)


class AdamRule(LibraryRule):
    """The rule of `Adam` and its variants. A subclass may override `alpha_t`."""

    _formula = "Adam"
    _defaults = {
        "alpha": 0.001, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "eta": 1.0,
        "weight_decay_rate": 0, "amsgrad": False, "adabound": False, "final_lr": 0.1,
        "gamma": 0.001,
    }  # fmt: skip
    _initial_state = {"m": 0, "v": 0}
    _steps = (*LibraryRule._steps, "alpha_t")

    def __init__(
        self,
        parent_hyperparam: Parent = None,
        alpha: Own = None,
        beta1: Own = None,
        beta2: Own = None,
        eps: Own = None,
        eta: Own = None,
        weight_decay_rate: Own = None,
        amsgrad: bool | None = None,
        adabound: bool | None = None,
        final_lr: Own = None,
        gamma: Own = None,
    ) -> None:
        given = alpha, beta1, beta2, eps, eta, weight_decay_rate, amsgrad, adabound, final_lr, gamma
        super().__init__(parent_hyperparam, **dict(zip(AdamRule._defaults, given, strict=True)))
        self.initial_alpha = self.hyperparam._merged().get("alpha", self._defaults["alpha"])

    @property
    def initial_alpha(self) -> float:
        """`alpha` when the rule was made. AdaBound's bounds follow later ones in proportion."""
        return self._more_settings[0]

    @initial_alpha.setter
    def initial_alpha(self, alpha: float) -> None:
        self._more_settings = (alpha,)

    @property
    def alpha_t(self) -> float:
        """The rate of the latest update: `alpha sqrt(1 - beta2^t) / (1 - beta1^t)`."""
        return self.hyperparam.alpha * _bias_correction(self.hyperparam, self.t)

    @property
    def lr(self) -> float:
        """The old name of `alpha_t`."""
        return self.alpha_t

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest rate that AdaBound allowed in the latest update."""
        _require_started("bounds", self.t)
        settings = self.hyperparam
        middle = settings.final_lr * settings.alpha / self.initial_alpha
        progress = settings.gamma * self.t
        return middle * progress / (progress + 1), middle * (progress + 1) / progress

    def _state_to_make(self) -> dict[str, float]:
        keeps_largest = self.hyperparam._merged().get("amsgrad")
        return self._initial_state | ({"vhat": 0} if keeps_largest else {})

    def _turn(self, param: Variable) -> Any:
        _require_started("learning rate", self.t)
        formula, (alpha, *others, first_alpha), *rest = super()._turn(param)
        if type(self).alpha_t is not AdamRule.alpha_t:
            # The library corrects the bias itself, and takes the bounds from the ratio of the two.
            wanted = self.alpha_t / _bias_correction(self.hyperparam, self.t)
            if wanted and alpha:
                first_alpha *= wanted / alpha
            alpha = wanted
        return formula, (alpha, *others, first_alpha), *rest


class Adam(LibraryMethod):
    """`p -= alpha_t m / (sqrt(v) + eps)`, where m and v are running averages of g and g^2.

    Each step also takes `weight_decay_rate * p` away, and `eta` multiplies the whole of it.
    `amsgrad` divides by the largest v so far. `adabound` clips each element's rate to bounds that
    close in on `final_lr` at the pace `gamma`.
    """

    _rule = AdamRule
    alpha = HyperparameterProxy("alpha")
    beta1 = HyperparameterProxy("beta1")
    beta2 = HyperparameterProxy("beta2")
    eps = HyperparameterProxy("eps")
    eta = HyperparameterProxy("eta")
    weight_decay_rate = HyperparameterProxy("weight_decay_rate")
    amsgrad = HyperparameterProxy("amsgrad")
    adabound = HyperparameterProxy("adabound")
    final_lr = HyperparameterProxy("final_lr")
    gamma = HyperparameterProxy("gamma")

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        eta: float = 1.0,
        weight_decay_rate: float = 0,
        amsgrad: bool = False,
        adabound: bool = False,
        final_lr: float = 0.1,
        gamma: float = 0.001,
    ) -> None:
        given = alpha, beta1, beta2, eps, eta, weight_decay_rate, amsgrad, adabound, final_lr, gamma
        super().__init__(**dict(zip(AdamRule._defaults, given, strict=True)))

    @property
    def alpha_t(self) -> float:
        """The rate of the latest update: `alpha sqrt(1 - beta2^t) / (1 - beta1^t)`."""
        return self.alpha * _bias_correction(self.hyperparam, self.t)

    @property
    def lr(self) -> float:
        """The old name of `alpha_t`. To change the rate, set `alpha`."""
        return self.alpha_t


class AdamW(Adam):
    """Adam under the name that it has with `weight_decay_rate`, which `alpha` does not scale."""

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        eta: float = 1.0,
        weight_decay_rate: float = 0,
    ) -> None:
        super().__init__(alpha, beta1, beta2, eps, eta, weight_decay_rate)


class AMSGrad(Adam):
    """Adam with `amsgrad` on."""

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        eta: float = 1.0,
    ) -> None:
        super().__init__(alpha, beta1, beta2, eps, eta, amsgrad=True)


class AdaBound(Adam):
    """Adam with `adabound` on."""

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        final_lr: float = 0.1,
        gamma: float = 0.001,
        eps: float = 1e-8,
        eta: float = 1.0,
    ) -> None:
        super().__init__(
            alpha, beta1, beta2, eps, eta, adabound=True, final_lr=final_lr, gamma=gamma
        )


class AMSBound(Adam):
    """Adam with `amsgrad` and `adabound` on."""

    def __init__(
        self,
        alpha: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        final_lr: float = 0.1,
        gamma: float = 0.001,
        eps: float = 1e-8,
        eta: float = 1.0,
    ) -> None:
        super().__init__(
            alpha,
            beta1,
            beta2,
            eps,
            eta,
            amsgrad=True,
            adabound=True,
            final_lr=final_lr,
            gamma=gamma,
        )
