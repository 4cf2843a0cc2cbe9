"""Asynchronous training with a parameter server."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from catena import _core
from catena.distributed import _replicas
from catena.errors import ArgumentError
from catena.optimizer import Optimizer
from catena.reporter import Reporter, report
from catena.training._state import scalars_of

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.variable import Parameter, Variable


class Downpour:
    """Asynchronous training (Dean et al., 2012), with rank 0 as the server of the weights.

    The other ranks take weights and send back gradients, each at its own pace. None is applied more
    than `max_staleness` updates after its weights were handed out. Making it is collective. The
    optimizer must be set up, on a model whose parameters have shapes.
    """

    def __init__(
        self, optimizer: Optimizer, comm: CommunicatorBase, max_staleness: int = 8
    ) -> None:
        if not isinstance(optimizer, Optimizer):
            raise ArgumentError("Downpour: it takes a plain optimizer, not a multi-node one")
        optimizer._require_setup()
        for path, param in optimizer.target.namedparams():
            if not param.is_initialized:
                raise ArgumentError(f"Downpour: {path} has no shape yet; call the model once first")
        self._optimizer, self._server = optimizer, _core.ParameterServer(max_staleness)
        self.is_server = comm.rank == 0
        _replicas.make_replicas(comm, optimizer.target, with_persistents=True)

    def _values(self, function: str, for_server: bool) -> tuple[list[Parameter], list[Any]]:
        if self.is_server != for_server:
            role = "the server, rank 0" if for_server else "the workers"
            raise ArgumentError(f"Downpour.{function}: it is for {role}")
        if self._optimizer._loss_scale is not None:
            raise ArgumentError(f"Downpour.{function}: it does not work with loss scaling")
        model = self._optimizer.target
        return _replicas.trained_params(model), [*_replicas.persistent_arrays(model).values()]

    def work(self, lossfun: Callable[[], Variable]) -> None:
        """On a worker: goes backward from `lossfun()`, with new weights each time, until `stop`.

        The model then has the server's last weights.
        """
        model, reporter = self._optimizer.target, Reporter()
        reporter.add_observer("main", model)
        reporter.add_observers("main", model.namedlinks(skipself=True))
        while _core.pull_weights(*self._values("work", False)):
            observation: dict[str, Any] = {}
            with reporter.scope(observation):
                loss = lossfun()
            model.cleargrads()
            loss.backward()
            reports = json.dumps(scalars_of({"main/loss": loss, **observation}))
            _core.push_gradients(*self._values("work", False), reports.encode())

    def update(self) -> dict[str, float]:
        """On the server: waits for one gradient, and updates with it.

        The model takes that worker's persistent arrays. It reports and returns what the worker
        reported, its "main/loss" and its "staleness".
        """
        values = self._values("update", True)
        self._optimizer.target.cleargrads()
        reports, staleness = self._server.receive(*values)
        self._optimizer.update()
        observation = {**json.loads(reports), "staleness": staleness}
        report(observation)
        return observation

    def stop(self) -> None:
        """On the server: ends the workers' `work`. Gradients under way are not applied."""
        self._server.stop(*self._values("stop", True))
