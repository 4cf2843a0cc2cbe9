"""Data parallelism: every rank has the whole model and a part of the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from catena import _core
from catena._core import ops
from catena.distributed import _replicas

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.link import Link
    from catena.optimizer import Optimizer
    from catena.variable import Variable

__all__ = ["create_multi_node_optimizer"]


class _MultiNodeOptimizer:
    """All other attributes are those of the actual optimizer."""

    actual_optimizer: Optimizer
    communicator: CommunicatorBase
    # The `_outline` at the last update.
    _updated: list[tuple[int, bool]] | None

    def __init__(self, actual: Optimizer, comm: CommunicatorBase) -> None:
        vars(self).update(actual_optimizer=actual, communicator=comm, _updated=None)
        if actual.target is not None:
            _replicas.make_replicas(comm, actual.target, with_persistents=True)

    def __getattr__(self, name: str) -> Any:
        # Without this a blank copy would look for it for ever.
        if name == "actual_optimizer":
            raise AttributeError(name)
        return getattr(self.actual_optimizer, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self.actual_optimizer, name, value)

    def setup(self, link: Link) -> Self:
        self.actual_optimizer.setup(link)
        self._updated = None
        _replicas.make_replicas(self.communicator, link, with_persistents=True)
        return self

    def update(self, lossfun: Callable[..., Any] | None = None, *args: Any, **kwds: Any) -> None:
        # Since `setup` a rank may have loaded weights or set a seed.
        self._replicate_if_new()
        if lossfun is None:
            self.communicator.multi_node_mean_grad(self.target)
        else:
            self._go_backward(lossfun(*args, **kwds))
            # Not every parameter gets its first values from its initializer.
            self._replicate_if_new()
        self.actual_optimizer.update(None, *args, **kwds)

    def _outline(self) -> list[tuple[int, bool]]:
        return [(id(param), param._has_array) for param in self._params()]

    def _replicate_if_new(self) -> None:
        if self._outline() != self._updated:
            comm, model = self.communicator, self.target
            _core.run_once(lambda: _replicas.make_replicas(comm, model, with_persistents=False))
            self._updated = self._outline()

    def _go_backward(self, loss: Variable) -> None:
        model, scale = self.target, self._loss_scale
        model.cleargrads()
        if scale is not None and loss.grad_var is None and loss.size == 1:
            loss.grad_var = ops.full_like(loss, scale, loss.dtype)
        params = _replicas.trained_params(model)
        self.communicator._mean_for(model).go_backward(params, loss)
        for param in params:
            param._loss_scale = scale


def create_multi_node_optimizer(
    actual_optimizer: Optimizer,
    communicator: CommunicatorBase,
    double_buffering: bool = False,
    zero_fill: bool = True,
) -> Any:
    """The optimizer with a collective `setup` and `update`, which uses the ranks' mean gradient.

    `update(lossfun)` sends gradients in buckets during the backward pass. One that a rank lacks
    counts as zeros. Every rank gets rank 0's parameters, and a random stream of its own. Models
    that differ raise `DistributedError`. The last two options, ChainerMN's, have no effect.
    """
    return _MultiNodeOptimizer(actual_optimizer, communicator)
