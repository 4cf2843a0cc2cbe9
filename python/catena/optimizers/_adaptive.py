"""Optimizers with a rate for each element. p is a parameter and g its gradient."""

from __future__ import annotations

from catena._optimizing.library_rule import LibraryRule
from catena.optimizer import HyperparameterProxy
from catena.optimizers._base import LibraryMethod, Own, Parent


class AdaGradRule(LibraryRule):
    """The rule of `AdaGrad`."""

    _formula = "AdaGrad"
    _defaults = {"lr": 0.001, "eps": 1e-8}
    _initial_state = {"h": 0}

    def __init__(self, parent_hyperparam: Parent = None, lr: Own = None, eps: Own = None) -> None:
        super().__init__(parent_hyperparam, lr=lr, eps=eps)


class AdaGrad(LibraryMethod):
    """`h += g^2; p -= lr g / (sqrt(h) + eps)`."""

    _rule = AdaGradRule
    lr = HyperparameterProxy("lr")
    eps = HyperparameterProxy("eps")

    def __init__(self, lr: float = 0.001, eps: float = 1e-8) -> None:
        super().__init__(lr=lr, eps=eps)


class AdaDeltaRule(LibraryRule):
    """The rule of `AdaDelta`."""

    _formula = "AdaDelta"
    _defaults = {"rho": 0.95, "eps": 1e-6}
    _initial_state = {"msg": 0, "msdx": 0}

    def __init__(self, parent_hyperparam: Parent = None, rho: Own = None, eps: Own = None) -> None:
        super().__init__(parent_hyperparam, rho=rho, eps=eps)


class AdaDelta(LibraryMethod):
    """`p -= dx`, where `dx = g sqrt((msdx + eps) / (msg + eps))`.

    msg and msdx are running averages of g^2 and of the earlier dx^2, which decay by `rho`.
    """

    _rule = AdaDeltaRule
    rho = HyperparameterProxy("rho")
    eps = HyperparameterProxy("eps")

    def __init__(self, rho: float = 0.95, eps: float = 1e-6) -> None:
        super().__init__(rho=rho, eps=eps)


class RMSpropRule(LibraryRule):
    """The rule of `RMSprop`."""

    _formula = "RMSprop"
    _defaults = {"lr": 0.01, "alpha": 0.99, "eps": 1e-8, "eps_inside_sqrt": False}
    _initial_state = {"ms": 0}

    def __init__(
        self,
        parent_hyperparam: Parent = None,
        lr: Own = None,
        alpha: Own = None,
        eps: Own = None,
        eps_inside_sqrt: bool | None = None,
    ) -> None:
        super().__init__(
            parent_hyperparam, lr=lr, alpha=alpha, eps=eps, eps_inside_sqrt=eps_inside_sqrt
        )


class RMSprop(LibraryMethod):
    """`ms = alpha ms + (1 - alpha) g^2; p -= lr g / (sqrt(ms) + eps)`.

    With `eps_inside_sqrt` it divides by `sqrt(ms + eps)`.
    """

    _rule = RMSpropRule
    lr = HyperparameterProxy("lr")
    alpha = HyperparameterProxy("alpha")
    eps = HyperparameterProxy("eps")
    eps_inside_sqrt = HyperparameterProxy("eps_inside_sqrt")

    def __init__(
        self,
        lr: float = 0.01,
        alpha: float = 0.99,
        eps: float = 1e-8,
        eps_inside_sqrt: bool = False,
    ) -> None:
        super().__init__(lr=lr, alpha=alpha, eps=eps, eps_inside_sqrt=eps_inside_sqrt)


class RMSpropGravesRule(LibraryRule):
    """The rule of `RMSpropGraves`."""

    _formula = "RMSpropGraves"
    _defaults = {"lr": 1e-4, "alpha": 0.95, "momentum": 0.9, "eps": 1e-4}
    _initial_state = {"n": 0, "g": 0, "delta": 0}

    def __init__(
        self,
        parent_hyperparam: Parent = None,
        lr: Own = None,
        alpha: Own = None,
        momentum: Own = None,
        eps: Own = None,
    ) -> None:
        super().__init__(parent_hyperparam, lr=lr, alpha=alpha, momentum=momentum, eps=eps)


class RMSpropGraves(LibraryMethod):
    """`delta = momentum delta - lr g / sqrt(variance + eps); p += delta`.

    The variance comes from running averages of g^2 and g, which decay by `alpha`.
    """

    _rule = RMSpropGravesRule
    lr = HyperparameterProxy("lr")
    alpha = HyperparameterProxy("alpha")
    momentum = HyperparameterProxy("momentum")
    eps = HyperparameterProxy("eps")

    def __init__(
        self, lr: float = 1e-4, alpha: float = 0.95, momentum: float = 0.9, eps: float = 1e-4
    ) -> None:
        super().__init__(lr=lr, alpha=alpha, momentum=momentum, eps=eps)


class SMORMS3Rule(LibraryRule):
    """The rule of `SMORMS3`."""

    _formula = "SMORMS3"
    _defaults = {"lr": 0.001, "eps": 1e-16}
    _initial_state = {"mem": 1, "g": 0, "g2": 0}

    def __init__(self, parent_hyperparam: Parent = None, lr: Own = None, eps: Own = None) -> None:
        super().__init__(parent_hyperparam, lr=lr, eps=eps)


class SMORMS3(LibraryMethod):
    """Like RMSprop, but an element forgets the faster the steadier its gradient is.

    Its rate is at most that steadiness: the squared mean over the mean square.
    """

    _rule = SMORMS3Rule
    lr = HyperparameterProxy("lr")
    eps = HyperparameterProxy("eps")

    def __init__(self, lr: float = 0.001, eps: float = 1e-16) -> None:
        super().__init__(lr=lr, eps=eps)


class MSVAGRule(LibraryRule):
    """The rule of `MSVAG`."""

    _formula = "MSVAG"
    _defaults = {"lr": 0.1, "beta": 0.9, "eta": 1.0, "weight_decay_rate": 0}
    _initial_state = {"m": 0, "v": 0}

    def __init__(
        self,
        parent_hyperparam: Parent = None,
        lr: Own = None,
        beta: Own = None,
        eta: Own = None,
        weight_decay_rate: Own = None,
    ) -> None:
        super().__init__(
            parent_hyperparam, lr=lr, beta=beta, eta=eta, weight_decay_rate=weight_decay_rate
        )

    @property
    def beta_power(self) -> float:
        """`beta` to the power that the next update uses."""
        return self.hyperparam.beta ** (self.t + 1)


class MSVAG(LibraryMethod):
    """Momentum, with each element's step shrunk by the relative variance of its gradient.

    Each step also takes `weight_decay_rate * p` away, and `eta` multiplies the whole of it.
    """

    _rule = MSVAGRule
    lr = HyperparameterProxy("lr")
    beta = HyperparameterProxy("beta")
    eta = HyperparameterProxy("eta")
    weight_decay_rate = HyperparameterProxy("weight_decay_rate")

    def __init__(
        self, lr: float = 0.1, beta: float = 0.9, eta: float = 1.0, weight_decay_rate: float = 0
    ) -> None:
        super().__init__(lr=lr, beta=beta, eta=eta, weight_decay_rate=weight_decay_rate)
