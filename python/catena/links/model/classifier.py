"""A model together with its loss."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from catena import _core, reporter
from catena import functions as F
from catena._static_graph import CarriedState
from catena.errors import ArgumentError
from catena.link import Chain
from catena.variable import Variable


class Classifier(Chain):
    """Runs `predictor`, reports "loss" and "accuracy", and returns the loss.

    `label_key` is the position or the keyword of the labels, and the other arguments go to the
    predictor. The last results stay in `y`, `loss` and `accuracy`.
    """

    compute_accuracy = True
    y = CarriedState()
    loss = CarriedState()
    accuracy = CarriedState()

    def __init__(
        self,
        predictor: Callable[..., Any],
        lossfun: Callable[..., Any] = F.softmax_cross_entropy,
        accfun: Callable[..., Any] = F.accuracy,
        label_key: int | str = -1,
    ) -> None:
        if not isinstance(label_key, int | str):
            raise TypeError(f"label_key must be int or str, not {type(label_key).__name__}")
        super().__init__()
        self.lossfun, self.accfun, self.label_key = lossfun, accfun, label_key
        with self.init_scope():
            self.predictor = predictor

    def forward(self, *args: Any, **kwargs: Any) -> Variable:
        """The loss. The accuracy is left out if `compute_accuracy` is false."""
        key, inputs = self.label_key, list(args)
        try:
            labels = kwargs.pop(key) if isinstance(key, str) else inputs.pop(key)
        except LookupError:
            raise ArgumentError(f"Label key {key!r} is not among the arguments") from None
        # The last graph goes before the next is built.
        self.y = self.loss = self.accuracy = None
        y = self.predictor(*inputs, **kwargs)
        loss = self.lossfun(y, labels)
        observed = {"loss": loss}
        if self.compute_accuracy:
            observed["accuracy"] = self.accfun(y, labels)
        results: tuple[Any, ...] = y, loss, observed.get("accuracy")
        if _core.is_recording():
            # A plan can leave only variables behind.
            results = tuple(each if isinstance(each, Variable) else None for each in results)
        self.y, self.loss, self.accuracy = results
        reporter.report(observed, self)
        return loss
