"""Updaters. The parallel ones run on the CPU here, with pipes in place of NCCL."""

import multiprocessing

import numpy
import pytest

import catena
from catena import training
from catena.training.updaters import multiprocess_parallel_updater as multiprocess

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


class Square(catena.Link):
    """Half the sum of (w - x)**2, with a w that takes its shape and value at the first call."""

    def __init__(self):
        super().__init__()
        with self.init_scope():
            self.w = catena.Parameter(catena.initializers.Normal())

    def forward(self, x):
        if not self.w.is_initialized:
            self.w.initialize(())
        if (x < 0).any():
            raise ValueError("a negative example")
        loss = catena.functions.sum((self.w - x) ** 2) / 2
        catena.report({"loss": loss}, self)
        return loss


def batches(values, size):
    return catena.iterators.SerialIterator(numpy.array(values, "f"), size, shuffle=False)


def test_a_plain_converter_gets_a_number_and_a_dictionary_becomes_keywords():
    devices = []

    def converter(batch, device):
        devices.append(device)
        return {"x": numpy.array(batch)}

    optimizer = catena.optimizers.SGD(1).setup(Square())
    updater = training.StandardUpdater(batches([3], 1), optimizer, converter, "@numpy")
    updater.update()
    assert (devices, updater.iteration, optimizer.epoch) == ([-1], 1, 1)
    assert optimizer.target.w.item() == pytest.approx(3)


def test_parallel_copies_start_from_the_main_model(tmp_path):
    optimizer = catena.optimizers.SGD(0.25).setup(Square())
    devices = {"second": -1, "main": -1}
    updater = training.ParallelUpdater(batches([1, 2, 3, 6], 4), optimizer, devices=devices)
    trainer = training.Trainer(updater, (2, "iteration"), tmp_path)
    means = []
    trainer.extend(lambda _: means.append(optimizer.target.w.item()))
    trainer.run()
    assert means == pytest.approx([3, 3])
    losses = {key: loss.item() for key, loss in trainer.observation.items()}
    assert losses == pytest.approx({"main/loss": 2, "second/loss": 5})


@pytest.fixture
def two_processes(monkeypatch):
    if multiprocessing.get_start_method() != "fork":
        pytest.skip("the stand-in for NCCL reaches the other process only through fork")
    ends = multiprocessing.Pipe()

    class Team:
        new_token = staticmethod(lambda: "token")

        def __init__(self, size, token, rank):
            self.is_main, self.pipe = rank == 0, ends[rank]

        def sum_to_main(self, array):
            if self.is_main:
                array += self.pipe.recv()
            else:
                self.pipe.send(array)

        def copy_from_main(self, array):
            if self.is_main:
                self.pipe.send(array)
            else:
                array[...] = self.pipe.recv()

    kind = multiprocess.MultiprocessParallelUpdater
    monkeypatch.setattr(multiprocess, "_Team", Team)
    monkeypatch.setattr(multiprocess, "_refuse_fork_of_cuda", lambda: None)
    monkeypatch.setattr(kind, "available", staticmethod(lambda: True))
    updaters = []

    def make(*shares):
        optimizer = catena.optimizers.SGD(1).setup(Square())
        with pytest.warns(UserWarning, match="lr is changed to 0.5"):
            updaters.append(kind([batches(x, 1) for x in shares], optimizer, devices=[-1, -1]))
        return updaters[-1], optimizer.target

    earlier = set(multiprocessing.active_children())
    yield make
    for updater in updaters:
        updater.finalize()
    assert set(multiprocessing.active_children()) <= earlier


def test_processes_share_each_step(two_processes):
    updater, model = two_processes([1, 5, 2], [3, 7, 4])
    assert [updater.update() or model.w.item() for _ in range(3)] == pytest.approx([2, 6, 3])


def test_the_failure_of_a_process_is_raised(two_processes):
    updater, _ = two_processes([1, 5], [3, -1])
    updater.update()
    with pytest.raises(RuntimeError, match="a negative example"):
        updater.update()


def test_without_nccl_it_says_so(monkeypatch):
    kind = multiprocess.MultiprocessParallelUpdater
    monkeypatch.setattr(kind, "available", staticmethod(lambda: False))
    with pytest.raises(RuntimeError, match="NCCL"):
        kind([], None)
    with pytest.raises(RuntimeError, match="on a GPU"):
        multiprocess.gather_grads(catena.links.Linear(2, 2))
