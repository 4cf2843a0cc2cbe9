"""The training loop: a Trainer runs an updater, and calls extensions when their triggers fire."""

from catena.training import (
    extension,
    extensions,
    trainer,
    trigger,
    triggers,
    updater,
    updaters,
    util,
)
from catena.training.extension import (
    PRIORITY_EDITOR,
    PRIORITY_READER,
    PRIORITY_WRITER,
    Extension,
    make_extension,
)
from catena.training.trainer import Trainer
from catena.training.trigger import IntervalTrigger, get_trigger
from catena.training.updater import ParallelUpdater, StandardUpdater, Updater
