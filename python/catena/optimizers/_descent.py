"""Gradient descent, plain and with momentum. p is a parameter and g its gradient."""

from __future__ import annotations

from catena._optimizing.library_rule import LibraryRule
from catena.optimizer import HyperparameterProxy
from catena.optimizers._base import LibraryMethod, Own, Parent


class SGDRule(LibraryRule):
    """The rule of `SGD`."""

    _formula = "SGD"
    _defaults = {"lr": 0.01}

    def __init__(self, parent_hyperparam: Parent = None, lr: Own = None) -> None:
        super().__init__(parent_hyperparam, lr=lr)


class SGD(LibraryMethod):
    """`p -= lr g`."""

    _rule = SGDRule
    lr = HyperparameterProxy("lr")

    def __init__(self, lr: float = 0.01) -> None:
        super().__init__(lr=lr)


class MomentumSGDRule(LibraryRule):
    """The rule of `MomentumSGD`."""

    _formula = "MomentumSGD"
    _defaults = {"lr": 0.01, "momentum": 0.9}
    _initial_state = {"v": 0}

    def __init__(
        self, parent_hyperparam: Parent = None, lr: Own = None, momentum: Own = None
    ) -> None:
        super().__init__(parent_hyperparam, lr=lr, momentum=momentum)


class MomentumSGD(LibraryMethod):
    """`v = momentum v - lr g; p += v`."""

    _rule = MomentumSGDRule
    lr = HyperparameterProxy("lr")
    momentum = HyperparameterProxy("momentum")

    def __init__(self, lr: float = 0.01, momentum: float = 0.9) -> None:
        super().__init__(lr=lr, momentum=momentum)


class CorrectedMomentumSGDRule(LibraryRule):
    """The rule of `CorrectedMomentumSGD`."""

    _formula = "CorrectedMomentumSGD"
    _defaults = {"lr": 0.01, "momentum": 0.9}
    _initial_state = {"v": 0}

    def __init__(
        self, parent_hyperparam: Parent = None, lr: Own = None, momentum: Own = None
    ) -> None:
        super().__init__(parent_hyperparam, lr=lr, momentum=momentum)


class CorrectedMomentumSGD(LibraryMethod):
    """`v = momentum v - g; p += lr v`, so that a new rate acts on the old velocity too."""

    _rule = CorrectedMomentumSGDRule
    lr = HyperparameterProxy("lr")
    momentum = HyperparameterProxy("momentum")

    def __init__(self, lr: float = 0.01, momentum: float = 0.9) -> None:
        super().__init__(lr=lr, momentum=momentum)


class NesterovAGRule(LibraryRule):
    """The rule of `NesterovAG`."""

    _formula = "NesterovAG"
    _defaults = {"lr": 0.01, "momentum": 0.9}
    _initial_state = {"v": 0}

    def __init__(
        self, parent_hyperparam: Parent = None, lr: Own = None, momentum: Own = None
    ) -> None:
        super().__init__(parent_hyperparam, lr=lr, momentum=momentum)


class NesterovAG(LibraryMethod):
    """Nesterov's method: `v = momentum v - lr g; p += momentum^2 v - (1 + momentum) lr g`."""

    _rule = NesterovAGRule
    lr = HyperparameterProxy("lr")
    momentum = HyperparameterProxy("momentum")

    def __init__(self, lr: float = 0.01, momentum: float = 0.9) -> None:
        super().__init__(lr=lr, momentum=momentum)
