"""What the ranks' trainers do together."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

from catena import backend
from catena.distributed import _replicas
from catena.distributed._checkpointer import create_multi_node_checkpointer
from catena.training import _state
from catena.training.extension import PRIORITY_EDITOR, PRIORITY_WRITER, Extension
from catena.training.util import TriggerSpec, get_trigger
from catena.variable import as_array

if TYPE_CHECKING:
    from catena.distributed.communicators import CommunicatorBase
    from catena.link import Link
    from catena.serializer import AbstractSerializer
    from catena.training.trainer import Trainer

__all__ = [
    "AllreducePersistent", "ObservationAggregator", "create_multi_node_checkpointer",
    "create_multi_node_evaluator",
]  # fmt: skip


def _on_host(value: Any) -> Any:
    value = as_array(value)
    return backend.CPU.send(value) if backend.is_gpu_array(value) else value


def _mean(values: list[Any]) -> Any:
    return sum(values) / len(values)


def create_multi_node_evaluator(actual_evaluator: Any, communicator: CommunicatorBase) -> Any:
    """Makes the evaluator collective, and returns it. Each value is the mean of the ranks' own."""
    evaluate_own = actual_evaluator.evaluate

    def evaluate() -> dict[str, Any]:
        own = {key: _on_host(value) for key, value in evaluate_own().items()}
        results = communicator.allgather_obj(own)
        keys = sorted({key for result in results for key in result})
        return {key: _mean([result[key] for result in results if key in result]) for key in keys}

    actual_evaluator.evaluate = evaluate
    return actual_evaluator


class AllreducePersistent(Extension):
    """Replaces persistent arrays of floats by their means over the ranks, ahead of evaluation."""

    trigger = 1, "epoch"
    priority = PRIORITY_WRITER + 1

    def __init__(self, model: Link, comm: CommunicatorBase) -> None:
        self.model, self.comm = model, comm

    def __call__(self, trainer: Trainer | None = None) -> None:
        for array in _replicas.persistent_arrays(self.model).values():
            if array.dtype.kind not in "iub":
                with backend.scope_of((array,)):
                    array[...] = self.comm.allreduce(array / self.comm.size)


class ObservationAggregator(Extension):
    """At each `comm_trigger` reports the mean of all ranks' values of a key since the last.

    It goes under `aggregated_key`, by default the same key. `aggregator` stands in for the mean,
    and takes a list of values for each rank.
    """

    priority = PRIORITY_EDITOR

    def __init__(
        self,
        comm: CommunicatorBase,
        original_key: str,
        aggregated_key: str | None = None,
        *,
        comm_trigger: TriggerSpec = (1, "iteration"),
        aggregator: Callable[[list[list[Any]]], Any] | None = None,
    ) -> None:
        self.comm, self.comm_trigger, self.aggregator = comm, get_trigger(comm_trigger), aggregator
        self.original_key, self.aggregated_key = original_key, aggregated_key or original_key
        # As numbers and lists of them, which a snapshot keeps exactly.
        self._history: list[Any] = []

    def __call__(self, trainer: Trainer) -> None:
        if self.original_key in trainer.observation:
            value = _on_host(trainer.observation[self.original_key])
            self._history.append(numpy.asarray(value).tolist())
        if not self.comm_trigger(trainer):
            return
        histories = self.comm.allgather_obj([numpy.asarray(each)[()] for each in self._history])
        self._history = []
        if values := [value for history in histories for value in history]:
            joint = _mean(values) if self.aggregator is None else self.aggregator(histories)
            trainer.observation[self.aggregated_key] = joint

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the trigger, and the values since it last fired."""
        _state.serialize_part(serializer, "comm_trigger", self.comm_trigger)
        self._history = _state.serialize_json(serializer, "history", self._history)
