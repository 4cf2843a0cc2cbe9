"""The older home of the updaters."""

from catena.training._updater import Updater
from catena.training.updaters import ParallelUpdater, StandardUpdater

__all__ = ["ParallelUpdater", "StandardUpdater", "Updater"]
