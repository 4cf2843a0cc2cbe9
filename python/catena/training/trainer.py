"""The training loop."""

from __future__ import annotations

import contextlib
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from catena.reporter import Observation, Reporter, _undo_if_load_fails
from catena.training import _state
from catena.training.extension import REMOVED_KEYWORDS, Extension
from catena.training.util import Trigger, TriggerSpec, get_trigger
from catena.utils import argument

if TYPE_CHECKING:
    from catena.serializer import AbstractSerializer


class _Entry:
    def __init__(self, extension: Any, trigger: Trigger, priority: int, is_early: bool) -> None:
        self.extension, self.trigger, self.priority = extension, trigger, priority
        self.is_early = is_early

    def hook(self, name: str) -> Callable[..., Any]:
        return getattr(self.extension, name, None) or (lambda *args: None)


class Trainer:
    """Runs an updater until `stop_trigger` fires, and extensions after each update.

    What is reported in an iteration is in `observation`. Extensions write to the folder `out`.
    """

    def __init__(
        self,
        updater: Any,
        stop_trigger: TriggerSpec = None,
        out: str | os.PathLike[str] = "result",
        extensions: Iterable[Any] | None = None,
    ) -> None:
        self.updater, self.out = updater, out
        self.stop_trigger = get_trigger(stop_trigger)
        self.observation: Observation = {}
        self.reporter = Reporter()
        for name, optimizer in updater.get_all_optimizers().items():
            self.reporter.add_observer(name, optimizer.target)
            self.reporter.add_observers(name, optimizer.target.namedlinks(skipself=True))
        self._extensions: dict[str, _Entry] = {}
        self._is_done = False
        self._earlier_seconds = 0.0
        self._started_at: float | None = None
        updater.connect_trainer(self)
        for extension in extensions or ():
            self.extend(extension)

    @property
    def is_before_training(self) -> bool:
        """Whether there has been no update yet, counting those of a loaded snapshot."""
        return bool(self.updater.iteration == 0)

    @property
    def elapsed_time(self) -> float:
        """The seconds spent in `run`, counting those of a loaded snapshot."""
        if self._started_at is None and not self._is_done:
            raise RuntimeError("there is no elapsed time before `run`")
        return self._earlier_seconds + self._running_seconds()

    def _running_seconds(self) -> float:
        if self._started_at is None or self._is_done:
            return 0.0
        return time.perf_counter() - self._started_at

    def extend(
        self,
        extension: Any,
        name: str | None = None,
        trigger: TriggerSpec = None,
        priority: int | None = None,
        *,
        call_before_training: bool = False,
        **kwargs: Any,
    ) -> None:
        """Adds an `Extension` or any function of a trainer. What is left out is the extension's.

        A name that is taken gets a suffix: `_1`, `_2` and so on.
        """
        argument.parse_kwargs(kwargs, **REMOVED_KEYWORDS)
        name = self._free_name(_name_of(extension) if name is None else name)
        if trigger is None:
            trigger = getattr(extension, "trigger", Extension.trigger)
        if priority is None:
            priority = getattr(extension, "priority", Extension.priority)
        entry = _Entry(extension, get_trigger(trigger), priority, call_before_training)
        # A bound method takes no attributes.
        with contextlib.suppress(AttributeError):
            extension.name = name
        self._extensions[name] = entry

    def _free_name(self, wanted: str) -> str:
        if wanted == "training":
            raise ValueError('an extension cannot be named "training", which is reserved')
        name, repeats = wanted, 0
        while name in self._extensions:
            repeats += 1
            name = f"{wanted}_{repeats}"
        return name

    def get_extension(self, name: str) -> Any:
        """The extension of this name."""
        if name not in self._extensions:
            raise ValueError(f"extension {name} not found")
        return self._extensions[name].extension

    def run(self, show_loop_exception_msg: bool = True) -> None:
        """Trains, once. However it ends, all extensions and the updater are then finalized."""
        if self._is_done:
            raise RuntimeError("this trainer has run already: make a new one")
        os.makedirs(self.out or ".", exist_ok=True)
        entries = sorted(self._extensions.values(), key=lambda entry: -entry.priority)
        self._earlier_seconds += self._running_seconds()
        self._started_at = time.perf_counter()
        with contextlib.ExitStack() as ending:
            ending.callback(self.updater.finalize)
            for entry in reversed(entries):
                ending.callback(entry.hook("finalize"))
            # A snapshot that loads itself goes first, so that the others start from its state.
            for entry in sorted(entries, key=lambda e: not getattr(e.extension, "autoload", False)):
                entry.hook("initialize")(self)
            try:
                self._loop(entries)
            except Exception as error:
                self._announce(error, entries, show_loop_exception_msg)
                raise
        self._earlier_seconds, self._is_done = self.elapsed_time, True

    def _loop(self, entries: list[_Entry]) -> None:
        scope = self.reporter.scope
        if self.is_before_training:
            with scope(self.observation):
                for entry in entries:
                    if entry.is_early:
                        entry.extension(self)
        while not self.stop_trigger(self):
            self.observation = {}
            with scope(self.observation):
                self.updater.update()
                for entry in entries:
                    if entry.trigger(self):
                        entry.extension(self)

    def _announce(self, error: Exception, entries: list[_Entry], is_shown: bool) -> None:
        if is_shown:
            # Now, in case finalizing hangs.
            print(f"Training stopped with an error: {error}", file=sys.stderr)
            traceback.print_tb(error.__traceback__)
        for entry in entries:
            try:
                entry.hook("on_error")(self, error, error.__traceback__)
            except Exception as second:
                print(f"Exception in error handler: {second}", file=sys.stderr)
                traceback.print_tb(second.__traceback__)

    def serialize(self, serializer: AbstractSerializer) -> None:
        """Saves or loads the updater, triggers and extensions, and the global random streams."""
        _undo_if_load_fails(self)
        _state.undo_draws_if_load_fails()
        _state.serialize_part(serializer, "updater", self.updater)
        _state.serialize_part(serializer, "stop_trigger", self.stop_trigger)
        for name, entry in self._extensions.items():
            _state.serialize_part(serializer["extensions"], name, entry.extension)
            _state.serialize_part(serializer["extension_triggers"], name, entry.trigger)
        running = self._running_seconds()
        seconds = serializer("_snapshot_elapsed_time", self._earlier_seconds + running)
        self._earlier_seconds = float(seconds) - running
        if _state.has_additions(serializer):
            # The stop trigger has yet to see the iteration at which a snapshot is taken.
            scalars = _state.scalars_of(self.observation)
            stored = _state.serialize_json(serializer, "_observation", scalars)
            if stored is not scalars:
                self.observation = stored
            _state.serialize_random_streams(serializer)


def _name_of(extension: Any) -> str:
    for attribute in ("name", "default_name", "__name__"):
        if (name := getattr(extension, attribute, None)) is not None:
            return name
    raise TypeError(f"the extension {extension!r} has no name: pass `name`")
