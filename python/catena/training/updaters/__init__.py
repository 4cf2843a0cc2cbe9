"""Updaters: what one iteration of training does."""

from catena.training.updaters.multiprocess_parallel_updater import MultiprocessParallelUpdater
from catena.training.updaters.parallel_updater import ParallelUpdater
from catena.training.updaters.standard_updater import StandardUpdater
