"""Training across the processes that `mpirun` starts, with the API of ChainerMN."""

from catena import __version__
from catena.distributed import (
    communicators,
    datasets,
    extensions,
    functions,
    global_except_hook,
    iterators,
    links,
    optimizers,
)
from catena.distributed._downpour import Downpour
from catena.distributed.communicators import CommunicatorBase, create_communicator
from catena.distributed.datasets import create_empty_dataset, scatter_dataset, scatter_index
from catena.distributed.extensions import (
    create_multi_node_checkpointer,
    create_multi_node_evaluator,
)
from catena.distributed.functions import weigh
from catena.distributed.links import MultiNodeChainList
from catena.distributed.optimizers import create_multi_node_optimizer
