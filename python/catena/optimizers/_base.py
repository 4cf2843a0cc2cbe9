"""What the built-in optimizers share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from catena.optimizer import GradientMethod, Hyperparameter, UpdateRule

# The first argument of a rule.
Parent = Hyperparameter | None
# A rule's own setting, or None for its parent's.
Own = float | None


class LibraryMethod(GradientMethod):
    """An optimizer that gives each parameter a `_rule` with its own settings as the parent."""

    _rule: ClassVar[Callable[..., UpdateRule]]

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        for name, value in settings.items():
            setattr(self.hyperparam, name, value)

    def create_update_rule(self) -> UpdateRule:
        """A new rule, which follows the optimizer's `hyperparam`."""
        return type(self)._rule(self.hyperparam)
