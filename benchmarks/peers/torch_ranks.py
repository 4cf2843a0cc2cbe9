"""Usage: mpirun ... torch_ranks.py NEW-FILE

The median time of a step of resnet18 under DistributedDataParallel on gloo, on one thread for each
rank. One rank alone trains without it. The ranks find each other through the file.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed, nn

import spec
import torch_peer
from harness import Case

RANK, SIZE = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))


class ParallelSetup(torch_peer.Setup):
    def parameters(self, arrays: spec.Arrays) -> torch_peer.Tensors:
        return {name: nn.Parameter(tensor) for name, tensor in self.tensors(arrays).items()}

    def training(
        self, loss_fn: Callable[[], Tensor], optimizer: torch.optim.Optimizer, **fields: Any
    ) -> list[Case]:
        if SIZE == 1:
            return super().training(loss_fn, optimizer, **fields)
        distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=RANK, world_size=SIZE)
        model = nn.Module()
        model.weights = nn.ParameterList(optimizer.param_groups[0]["params"])
        model.forward = loss_fn
        parallel = nn.parallel.DistributedDataParallel(
            model, gradient_as_bucket_view=True, static_graph=True
        )
        return super().training(parallel, optimizer, **fields)


def main() -> None:
    options = argparse.Namespace(device="cpu", mode="eager", threads=1)
    (case,) = torch_peer.resnet18(ParallelSetup(options))
    check = [case.step().item() for _ in range(3)][-1]
    seconds = []
    for _ in range(9):
        start = time.perf_counter()
        case.step()
        seconds.append(time.perf_counter() - start)
    if RANK == 0:
        print(json.dumps({"seconds": statistics.median(seconds), "check": check}))
    if SIZE > 1:
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
