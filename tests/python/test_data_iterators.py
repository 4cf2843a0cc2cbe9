import copy
import functools
import gc
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import threading

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
from catena import serializers
from catena.iterators import (
    DaliIterator,
    MultiprocessIterator,
    MultithreadIterator,
    SerialIterator,
    ShuffleOrderSampler,
)

# From Python 3.12 on, a fork warns while any other thread exists.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

in_processes = functools.partial(MultiprocessIterator, n_processes=2)
KINDS = {
    "serial": SerialIterator,
    "threads": functools.partial(MultithreadIterator, n_threads=2),
    "processes": functools.partial(in_processes, n_prefetch=4),
}
each_kind = pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)


@pytest.fixture(autouse=True)
def forking():
    earlier = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("fork", force=True)
    yield
    multiprocessing.set_start_method(earlier, force=True)


def take(iterator, count):
    return [iterator.next() for _ in range(count)]


def load(iterator, state):
    serializers.NpzDeserializer(state).load(iterator)


def mapped(function, size=10):
    return catena.datasets.TransformDataset(range(size), function)


@each_kind
def test_a_seed_gives_chainers_order(make):
    numpy.random.seed(0)
    with make(range(5), 3) as iterator:
        assert take(iterator, 4) == [[2, 0, 1], [3, 4, 0], [2, 1, 4], [3, 1, 3]]
        assert (iterator.epoch, iterator.current_position, iterator.is_new_epoch) == (2, 2, True)
        assert (iterator.previous_epoch_detail, iterator.epoch_detail) == (1.8, 2.4)


@each_kind
def test_one_pass_ends_with_a_short_batch_and_can_be_reset(make):
    with make(range(5), 2, repeat=False, shuffle=False) as iterator:
        assert list(iterator) == [[0, 1], [2, 3], [4]]
        assert list(iterator) == []
        iterator.reset()
        assert iterator.next() == [0, 1]


@each_kind
def test_position_and_batch_size_can_be_assigned(make):
    with make(range(6), 2, shuffle=False) as iterator:
        take(iterator, 2)
        iterator.current_position, iterator.batch_size = 1, 3
        assert take(iterator, 2) == [[1, 2, 3], [4, 5, 0]]


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(1, 9), st.integers(1, 20))
def test_every_epoch_is_a_permutation(size, batch_size):
    iterator = SerialIterator(range(size), batch_size)
    epochs = numpy.reshape(take(iterator, size), (batch_size, size))
    assert (numpy.sort(epochs) == numpy.arange(size)).all()
    assert iterator.epoch_detail == batch_size


def test_the_sampler_gets_the_last_order_and_the_position():
    calls = []

    def backwards(order, position):
        calls.append((order.tolist(), position))
        return order[::-1]

    assert take(SerialIterator("abc", 2, order_sampler=backwards), 2) == [["c", "b"], ["a", "a"]]
    assert calls == [([0, 1, 2], 0), ([2, 1, 0], 2)]


@each_kind
def test_bad_arguments(make):
    with pytest.raises(ValueError, match="batch_size must be at least 1"):
        make([1], 0)
    with pytest.raises(ValueError, match="`shuffle` must be None"):
        make([1], 1, shuffle=True, order_sampler=ShuffleOrderSampler())
    with pytest.raises(ValueError, match="not empty"):
        make([], 1).next()
    with pytest.raises(ValueError, match="gave 2 indices, and then 1"):
        make("abc", 2, order_sampler=lambda order, _: order[1:]).next()
    assert list(make([], 1, repeat=False)) == []


SAMPLERS = {
    "default": lambda: None,
    "function": lambda: lambda order, _: numpy.random.permutation(order),
    "random_state": lambda: ShuffleOrderSampler(numpy.random.RandomState(3)),
    "generator": lambda: ShuffleOrderSampler(numpy.random.default_rng(3)),
}


@each_kind
@pytest.mark.parametrize("sampler", SAMPLERS.values(), ids=SAMPLERS)
def test_a_resumed_iterator_gives_the_same_batches(make, sampler, tmp_path):
    def steps(iterator, count):
        return [(iterator.next(), iterator.epoch_detail, numpy.random.rand()) for _ in range(count)]

    def fresh():
        numpy.random.seed(1)
        return make(range(10), 4, order_sampler=sampler())

    with fresh() as unbroken:
        expected = steps(unbroken, 10)
    with fresh() as saved:
        steps(saved, 4)
        serializers.save_npz(tmp_path / "state", saved)
        assert steps(saved, 6) == expected[4:]
    with fresh() as resumed:
        resumed.next()
        serializers.load_npz(tmp_path / "state", resumed)
        assert steps(resumed, 6) == expected[4:]


def test_a_snapshot_moves_between_kinds_and_formats(tmp_path):
    pytest.importorskip("h5py")
    with KINDS["processes"](range(10), 4) as saved:
        take(saved, 4)
        serializers.save_hdf5(tmp_path / "state", saved)
        expected = take(saved, 9)
    for make in KINDS.values():
        with make(range(10), 4) as resumed:
            serializers.load_hdf5(tmp_path / "state", resumed)
            assert take(resumed, 9) == expected


def test_an_hdf5_snapshot_without_our_keys_loads(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "state", "w") as file:
        file.update(current_position=2, epoch=1, is_new_epoch=False, order=[3, 1, 0, 2])
    sampler = SAMPLERS["random_state"]()
    iterator = SerialIterator(range(4), 2, order_sampler=sampler)
    serializers.load_hdf5(tmp_path / "state", iterator)
    assert iterator.next() == [0, 2]


def test_a_sampler_with_state_of_its_own_is_saved():
    class Rotating:
        turns = 0

        def __call__(self, order, position):
            self.turns += 1
            return numpy.roll(numpy.arange(5), self.turns)

        def serialize(self, serializer):
            self.turns = serializer("turns", self.turns)

    saved, resumed = (SerialIterator(range(5), 5, order_sampler=Rotating()) for _ in range(2))
    saved.next()
    load(resumed, serializers.npz.serialize(saved))
    assert take(resumed, 2) == [[3, 4, 0, 1, 2], [2, 3, 4, 0, 1]]


@each_kind
@pytest.mark.parametrize("key", ["order", "_order"])
def test_chainers_snapshots_load(make, key):
    state = {"current_position": 2, "epoch": 1, "is_new_epoch": False, key: [3, 1, 0, 2]}
    with make(range(4), 2) as iterator:
        iterator.next()
        load(iterator, state)
        assert (iterator.previous_epoch_detail, iterator.epoch_detail) == (1.0, 1.5)
        assert iterator.next() == [0, 2]


@each_kind
def test_a_load_that_fails_later_changes_nothing(make):
    class Owner:
        def serialize(self, serializer):
            iterator.serialize(serializer)
            serializer("missing", 0)

    with make(range(10), 4) as other:
        take(other, 5)
        state = serializers.npz.serialize(other)
    numpy.random.seed(0)
    with make(range(10), 4) as untouched:
        expected = take(untouched, 8)
    numpy.random.seed(0)
    with make(range(10), 4) as iterator:
        iterator.next()
        with pytest.raises(KeyError, match="missing"):
            load(Owner(), state)
        assert take(iterator, 7) == expected[1:]


def test_snapshots_that_do_not_fit_are_refused():
    iterator = SerialIterator(range(4), 2)
    state = serializers.npz.serialize(iterator)
    with pytest.raises(ValueError, match="at example 9 of an epoch that has 4"):
        load(iterator, state | {"current_position": 9})
    with pytest.raises(ValueError, match="random state in the snapshot is damaged"):
        load(iterator, state | {"numpy_random_state_pos": [10**6, 0]})
    with pytest.raises(ValueError, match="shape"):
        load(SerialIterator(range(5), 2), state)


@each_kind
@pytest.mark.parametrize("clone", [copy.copy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_alone(make, clone):
    with make(range(6), 2, shuffle=False) as original:
        original.next()
        twin = clone(original)
        assert original.next() == [2, 3]
    with twin:
        assert take(twin, 2) == [[2, 3], [4, 5]]


def test_random_transforms_in_workers_differ_repeat_and_resume():
    def fresh(processes):
        numpy.random.seed(2)
        noise = mapped(lambda _: (numpy.random.rand(), random.random()))
        return MultiprocessIterator(noise, 4, shuffle=False, n_processes=processes)

    with fresh(2) as saved:
        first = take(saved, 3)
        state = serializers.npz.serialize(saved)
        rest = take(saved, 3)
        saved.reset()
        assert len(numpy.unique([*first, *rest, saved.next()])) == 56
    with fresh(1) as resumed:
        assert take(resumed, 3) == first
        resumed.reset()
        load(resumed, state)
        assert take(resumed, 3) == rest


@each_kind
def test_an_error_in_the_dataset_reaches_the_caller(make):
    with make(mapped(lambda i: 6 // (i - 2)), 2, shuffle=False) as iterator:
        assert iterator.next() == [-3, -6]
        with pytest.raises(ZeroDivisionError):
            iterator.next()
        assert iterator.next() == [3, 2]


def raise_local_error(_):
    class LocalError(Exception):
        pass

    raise LocalError("the cause")


@pytest.mark.parametrize(
    ("fault", "kind", "words"),
    [
        (lambda _: {}["key"], KeyError, "failed to fetch example 0"),
        (raise_local_error, RuntimeError, "LocalError: the cause"),
        (lambda _: threading.Lock(), TypeError, "failed to pickle its examples"),
        (lambda _: os._exit(3), RuntimeError, r"exited with code 3 before it gave examples \[0\]"),
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), RuntimeError, "ended by signal 9"),
    ],
)
def test_a_failing_worker_is_reported(fault, kind, words):
    with in_processes(mapped(lambda i: i or fault(i)), 2, shuffle=False) as iterator:
        with pytest.raises(kind, match=words):
            iterator.next()
        assert iterator.next() == [2, 3]
    assert multiprocessing.active_children() == []


def test_workers_are_replaced_after_their_tasks():
    with MultiprocessIterator(
        mapped(lambda _: os.getpid()), 1, n_processes=1, maxtasksperchild=2
    ) as iterator:
        a, b, c, d = take(iterator, 4)
    assert a == b != c == d


def test_large_examples_arrive_whole_and_writable():
    with in_processes(mapped(lambda i: numpy.full(300_000, i)), 2, shuffle=False) as iterator:
        zeros, ones = iterator.next()
    zeros += 2
    assert (zeros.sum(), ones.sum()) == (600_000, 300_000)


def test_a_stalled_dataset_warns_and_its_workers_can_be_ended():
    stuck = mapped(lambda _: threading.Event().wait())
    with (
        in_processes(stuck, 2, dataset_timeout=0.01) as iterator,
        pytest.raises(MultiprocessIterator.TimeoutWarning, match="Stalled"),
    ):
        iterator.next()
    assert multiprocessing.active_children() == []


def test_no_process_outlives_finalize_or_the_iterator():
    finalized, dropped = in_processes(range(9), 2), in_processes(range(9), 2)
    finalized.next(), dropped.next()
    assert len(multiprocessing.active_children()) == 4
    finalized.finalize()
    del dropped
    gc.collect()
    assert multiprocessing.active_children() == []
    with pytest.raises(RuntimeError, match="finalized"):
        finalized.next()


def start(tmp_path, source, *arguments):
    script = tmp_path / "program.py"
    script.write_text(source)
    return subprocess.Popen(
        [sys.executable, script, *arguments],
        env=os.environ | {"PYTHONPATH": os.path.dirname(catena.__path__[0])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


STARTED_ANEW = """
import multiprocessing, sys
from catena.iterators import MultiprocessIterator
if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    data = multiprocessing.RawArray("i", [5, 6, 7]) if sys.argv[1] == "forkserver" else [5, 6, 7]
    iterator = MultiprocessIterator(data, 2, shuffle=False, n_processes=1)
    print(iterator.next(), iterator.next())
"""


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_other_start_methods(tmp_path, method):
    output = start(tmp_path, STARTED_ANEW, method).communicate(timeout=60)
    assert output == ("[5, 6] [7, 5]\n", "")


UNGUARDED = """
import multiprocessing
if __name__ != "__main__":
    raise SystemExit(4)
from catena.iterators import MultiprocessIterator
multiprocessing.set_start_method("spawn")
MultiprocessIterator([bytes(3_000_000)], 1, n_processes=1).next()
"""


def test_a_spawned_worker_that_dies_before_reading_a_large_dataset(tmp_path):
    assert "exited with code 4" in start(tmp_path, UNGUARDED).communicate(timeout=60)[1]


STUCK = """
import multiprocessing, os, time
import catena
multiprocessing.set_start_method("fork")
data = catena.datasets.TransformDataset(range(9), lambda _: (os.write(1, b"in\\n"), time.sleep(90)))
catena.iterators.MultiprocessIterator(data, 2, n_processes=2).next()
"""


@pytest.mark.parametrize(
    ("send", "number", "tracebacks"), [(os.killpg, signal.SIGINT, 1), (os.kill, signal.SIGKILL, 0)]
)
def test_workers_end_with_the_program(tmp_path, send, number, tracebacks):
    program = start(tmp_path, STUCK)
    assert [program.stdout.readline() for _ in range(2)] == ["in\n", "in\n"]
    send(program.pid, number)
    # The pipes stay open while any worker lives.
    assert program.communicate(timeout=60)[1].count("Traceback") == tracebacks


def test_dali_is_unavailable():
    with pytest.raises(catena.errors.UnavailableError, match="DALI"):
        DaliIterator(None)
