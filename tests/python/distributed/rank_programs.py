"""What each rank runs, through `python -m catena`: the name of a program, and its arguments."""

import contextlib
import copy
import os
import pickle
import random
import signal
import sys
import threading
import time
import warnings

import chainer
import chainer.functions as F
import chainer.links as L
import chainermn
import chainermn.functions as MF
import numpy
from chainer import training
from chainermn.extensions import AllreducePersistent, ObservationAggregator
from numpy.testing import assert_allclose, assert_array_equal

import catena
from catena.errors import ArgumentError, DistributedError, UnavailableError

warnings.simplefilter("error")
comm = chainermn.create_communicator("naive")
RANK, SIZE = comm.rank, comm.size
RANKS = range(SIZE)
NEXT, PREVIOUS = (RANK + 1) % SIZE, (RANK - 1) % SIZE


@contextlib.contextmanager
def raises(kind, text):
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def values(seed, *shape):
    return numpy.random.RandomState(seed).normal(size=shape).astype(numpy.float32)


def assert_same_on_all_ranks(model):
    own = [param.array.tobytes() for param in model.params(include_uninit=False)]
    assert comm.allgather_obj(own) == [own] * SIZE


def assert_close(model, expected, tolerance=2e-5):
    found = catena.serializers.npz.serialize(model)
    for key, array in catena.serializers.npz.serialize(expected).items():
        if array.dtype != object:
            assert_allclose(found[key], array, rtol=0, atol=tolerance, err_msg=key)


def check_communicator():
    assert chainermn is catena.distributed and MF is catena.distributed.functions
    assert (comm.intra_rank, comm.intra_size) == (RANK, SIZE)
    assert (comm.inter_rank, comm.inter_size) == (0, 1)
    assert chainermn.create_communicator("hierarchical").size == SIZE
    last, parts = SIZE - 1, [values(rank, rank + 1, 2) for rank in RANKS]
    own = parts[RANK]
    assert comm.allreduce(numpy.array([RANK, 1])).tolist() == [sum(RANKS), SIZE]
    assert_array_equal(comm.bcast(own.T if last == RANK else None, last), parts[last].T)
    assert_array_equal(comm.scatter(parts if last == RANK else None, last), own)
    assert_array_equal(comm.scatter(values(0, SIZE, 3)), values(0, SIZE, 3)[RANK])
    gathered = comm.gather(own, last)
    assert (gathered is None) == (last != RANK)
    for found in filter(None, [gathered, comm.allgather(own)]):
        assert [x.tolist() for x in found] == [x.tolist() for x in parts]
        assert not numpy.shares_memory(found[RANK], own)
    mixed = comm.alltoall([numpy.array([RANK, rank]) for rank in RANKS])
    assert [x.tolist() for x in mixed] == [[rank, RANK] for rank in RANKS]
    assert comm.bcast_obj({"from": RANK}, root=last) == {"from": last}
    assert comm.gather_obj(RANK) == (list(RANKS) if RANK == 0 else None)
    assert comm.allreduce_obj([RANK]) == list(RANKS)
    assert pickle.loads(pickle.dumps(comm)).rank == RANK
    if SIZE > 1:
        comm.send((own, numpy.array(True)), NEXT, tag=1)
        comm.send_obj("text", NEXT, tag=2)
        comm.send(own, NEXT)
        assert_array_equal(comm.recv(PREVIOUS), parts[PREVIOUS])
        assert comm.recv_obj(PREVIOUS, tag=2) == "text"
        assert [x.dtype for x in comm.recv(PREVIOUS, tag=1)] == [numpy.float32, bool]


def check_refusals():
    with raises(ArgumentError, "'fast' is not one of: naive"):
        chainermn.create_communicator("fast")
    with raises(ArgumentError, "cannot travel as int32"):
        chainermn.create_communicator(allreduce_grad_dtype=numpy.int32)
    with raises(UnavailableError, "split"):
        comm.split(0, 0)
    with raises(ArgumentError, "has no data set"):
        chainermn.scatter_dataset(None, comm)
    with raises(ArgumentError, "no rank 9"):
        comm.bcast_obj(None, root=9)
    if SIZE > 1:
        with raises(DistributedError, "rank 0 has /W of float32 (2, 3), where rank 1 has"):
            multi_node(chainer.optimizers.SGD()).setup(L.Linear(3, 2 + RANK))
        lazy = multi_node(chainer.optimizers.SGD()).setup(L.Linear(2)).target
        with raises(DistributedError, "models differ"):
            lazy(values(0, 1, RANK + 1))
        with raises(DistributedError, "is in this call"):
            comm.allreduce(numpy.zeros(RANK + 1))


def multi_node(optimizer, communicator=comm):
    return chainermn.create_multi_node_optimizer(optimizer, communicator)


class Net(chainer.Chain):
    def __init__(self, seed):
        super().__init__()
        numpy.random.seed(seed)
        # It draws late, when static_graph has taken from the global stream.
        late = chainer.initializers.LeCunNormal(rng=numpy.random.RandomState(seed))
        with self.init_scope():
            self.hidden = L.Linear(5, initialW=late)
            self.norm = L.BatchNormalization(5)
            self.out = L.Linear(5, 3)
            self.extra = L.Linear(4, 3)
            self.idle = L.Linear(2, 2)
            self.never = L.Linear(2)
        self.out.b.requires_grad = False

    def forward(self, x, t, extra_rows):
        y = self.out(F.tanh(self.norm(self.hidden(x))))
        if extra_rows:
            y = F.concat([y[:extra_rows] + self.extra(x[:extra_rows]), y[extra_rows:]], axis=0)
        return F.mean_squared_error(y, t)


def check_weights_equal_one_process():
    """Rank r has r + 2 rows, and only rank 0 uses `extra`."""
    ends = numpy.cumsum([0, *(rank + 2 for rank in RANKS)])
    rows = slice(ends[RANK], ends[RANK + 1])
    batches = [(values(step, ends[-1], 4), values(step + 9, ends[-1], 3)) for step in range(4)]
    expected = Net(0)
    alone = chainer.optimizers.MomentumSGD(0.1).setup(expected)
    alone.add_hook(chainer.optimizer_hooks.WeightDecay(0.01))
    for x, t in batches:
        alone.update(expected, x, t, 1)

    half = chainermn.create_communicator(allreduce_grad_dtype=numpy.float16)
    for way in "lossfun", "own backward", "scaled", "own scaled backward", "static", "half":
        model = chainermn.links.create_mnbn_model(Net(RANK), comm)
        optimizer = multi_node(chainer.optimizers.MomentumSGD(), half if way == "half" else comm)
        optimizer.setup(model).add_hook(chainer.optimizer_hooks.WeightDecay(0.01))
        optimizer.lr = 0.1
        if way == "scaled":
            optimizer.set_loss_scale(64)

        def loss_of(x, t, model=model):
            return chainermn.weigh(comm, model(x, t, int(RANK == 0)), len(x))

        def step(x, t, model=model, optimizer=optimizer, way=way):
            if not way.startswith("own"):
                return optimizer.update(loss_of, x, t)
            model.cleargrads()
            loss_of(x, t).backward(loss_scale=64 if "scaled" in way else None)
            return optimizer.update()

        run = catena.static_graph(step) if way == "static" else step
        for x, t in batches:
            run(x[rows], t[rows])
        assert optimizer.t == len(batches)
        assert_same_on_all_ranks(model)
        assert_close(model, expected, 1e-3 if way == "half" else 2e-5)
        if way == "half":
            assert abs(model.out.W.array - expected.out.W.array).max() > 1e-6


def check_replicas():
    numpy.random.seed(1)
    random.seed(1)
    model = L.Linear(2)
    optimizer = multi_node(chainer.optimizers.SGD().setup(model))
    draws = comm.allgather_obj((numpy.random.rand(), random.random()))
    assert draws[0] == (numpy.random.RandomState(1).rand(), random.Random(1).random())
    assert [len(set(each)) for each in zip(*draws, strict=True)] == [SIZE, SIZE]
    assert len(set(comm.allgather_obj(F.dropout(values(0, 64)).array.tobytes()))) == SIZE

    # Neither a copy nor a load is collective, and the first update hands out what was loaded.
    if RANK == 0:
        trained = copy.deepcopy(model)
        trained(values(0, 1, 3))
        trained.W.array[...] = 7
        catena.serializers.NpzDeserializer(catena.serializers.npz.serialize(trained)).load(model)
    optimizer.update(lambda: F.sum(model(numpy.ones((1, 3), numpy.float32))))
    assert_allclose(model.W.array, numpy.full((2, 3), 6.99), rtol=1e-6)

    def without_initializer():
        model.W.array = values(RANK, 2, 3)
        return F.sum(model.W)

    model = L.Linear(2)
    multi_node(chainer.optimizers.SGD()).setup(model).update(without_initializer)
    assert_same_on_all_ranks(model)

    model = L.Linear(3, 2)
    comm.bcast_data(model)
    assert_same_on_all_ranks(model)
    model.cleargrads()
    model.b.grad = numpy.full(2, RANK, numpy.float32)
    comm.allreduce_grad(model)
    assert_allclose(model.b.grad, (SIZE - 1) / 2, rtol=1e-6)


def check_gradients_of_functions():
    total = sum(rank + 1 for rank in RANKS)

    def gradient(loss_of):
        x = chainer.Variable(numpy.full(2, RANK + 1.0))
        x.grad = numpy.zeros(2)
        (F.sum(loss_of(x)) * (RANK + 1)).backward()
        return x.grad[0]

    assert gradient(lambda x: MF.allreduce(comm, x)) == total
    assert gradient(lambda x: MF.bcast(comm, x)) == total * (RANK == 0)
    assert gradient(lambda x: MF.allgather(comm, x)[NEXT]) == PREVIOUS + 1
    assert gradient(lambda x: MF.scatter(comm, [x] * SIZE)) == total * (RANK == 0)
    assert gradient(lambda x: MF.alltoall(comm, [x] * SIZE)[NEXT]) == PREVIOUS + 1
    last = gradient(lambda x: MF.gather(comm, x) if RANK else MF.gather(comm, x)[-1])
    assert last == (RANK == SIZE - 1)
    if SIZE > 1:
        ring = gradient(lambda x: MF.recv(comm, PREVIOUS, MF.send((x, x * x), comm, NEXT))[1])
        assert ring == 2 * (RANK + 1) * (NEXT + 1)


def check_model_parallel():
    """A ring from rank 0 back to it, with a branch that stays there."""
    numpy.random.seed(2)
    layers = [L.Linear(3, 3) for _ in RANKS]
    x, twins = values(0, 4, 3), copy.deepcopy(layers)
    first = twins[0](x)
    expected = first * chainer.Sequential(F.identity, *twins[1:])(first)
    model = chainermn.MultiNodeChainList(comm)
    if RANK == 0:
        model.add_link(layers[0], rank_out=[0, NEXT])
        model.add_link(chainer.Sequential(lambda a, b: a * b), rank_in=[0, PREVIOUS])
    else:
        model.add_link(layers[RANK], PREVIOUS, NEXT)
    for each in model, *twins:
        each.cleargrads()
    y = model(x) if RANK == 0 else model()
    F.sum(y).backward()
    F.sum(expected).backward()
    assert_allclose(y.array, expected.array if RANK == 0 else 0, rtol=1e-6)
    assert_allclose(layers[RANK].W.grad, twins[RANK].W.grad, atol=1e-5)


def check_data():
    def parts(**options):
        own = chainermn.scatter_dataset(None if RANK else list(range(11)), comm, **options)
        return comm.allgather_obj(own[:])

    equal = parts()
    assert {len(part) for part in equal} == {-(-11 // SIZE)}
    assert set(sum(equal, [])) == set(range(11))
    shuffled = sum(parts(shuffle=True, seed=3, force_equal_length=False), [])
    assert shuffled == numpy.random.RandomState(3).permutation(11).tolist()
    assert chainermn.datasets.create_empty_dataset("ab") == [(), ()]

    for create in (
        chainermn.iterators.create_multi_node_iterator,
        chainermn.iterators.create_synchronized_iterator,
    ):
        numpy.random.seed(RANK)
        batches, resumed = (
            create(chainer.iterators.SerialIterator(range(11), 4, repeat=False), comm) for _ in "ab"
        )
        first = batches.next()
        saved = copy.deepcopy(catena.serializers.npz.serialize(batches))
        catena.serializers.NpzDeserializer(saved).load(resumed)
        assert resumed.epoch_detail == 4 / 11
        rest = list(batches)
        assert list(resumed) == rest and batches.epoch == 1
        assert sorted(sum(rest, first)) == list(range(11))
        assert comm.allgather_obj(rest) == [rest] * SIZE
        batches.reset()
        assert len(list(batches)) == 3


def check_extensions():
    model, mean = L.BatchNormalization(2), (SIZE - 1) / 2
    model.avg_mean[...] = RANK
    AllreducePersistent(model, comm)()
    assert_allclose(model.avg_mean, mean, rtol=1e-6)

    def report(x):
        chainer.report({"x": F.mean(x), **({"rare": 5} if RANK == SIZE - 1 else {})})

    batches = chainer.iterators.SerialIterator(numpy.full(2, float(RANK)), 1, repeat=False)
    evaluator = training.extensions.Evaluator(batches, model, eval_func=report)
    assert chainermn.create_multi_node_evaluator(evaluator, comm)() == {"x": mean, "rare": 5}

    optimizer = chainer.optimizers.SGD().setup(model)
    trainer = training.Trainer(training.StandardUpdater(batches, optimizer))
    aggregator = ObservationAggregator(comm, "x", "all", comm_trigger=(2, "iteration"))
    for trainer.updater.iteration in 1, 2:
        trainer.observation = {"x": chainer.Variable(numpy.array(RANK + trainer.updater.iteration))}
        aggregator(trainer)
    assert trainer.observation["all"] == mean + 1.5


def check_downpour():
    x = values(0, 16, 3)
    for bound in 0, 2:
        model = chainer.Sequential(L.BatchNormalization(3), L.Linear(3, 1))
        optimizer = chainer.optimizers.SGD(0.05).setup(model)
        if SIZE == 1:
            with raises(ArgumentError, "needs a server and a worker"):
                chainermn.Downpour(optimizer, comm)
            return
        downpour = chainermn.Downpour(optimizer, comm, max_staleness=bound)
        expected = copy.deepcopy(model)

        def loss_of(model=model):
            return F.mean_squared_error(model(x), x[:, :1])

        if downpour.is_server:
            reports = [downpour.update() for _ in range(20)]
            downpour.stop()
            assert max(each["staleness"] for each in reports) in range(
                min(bound, SIZE - 2), bound + 1
            )
            assert reports[-1]["main/loss"] < reports[0]["main/loss"] / 2
        else:
            with raises(ArgumentError, "it is for the server"):
                downpour.update()
            downpour.work(loss_of)
        assert_same_on_all_ranks(model)
        assert model[0].avg_mean.any()
        if bound == 0:
            alone = chainer.optimizers.SGD(0.05).setup(expected)
            for _ in range(20):
                alone.update(loss_of, expected)
            assert_close(model[1], expected[1])


def check_all():
    for name, check in list(globals().items()):
        if name.startswith("check_") and check is not check_all:
            check()
    print("all passed\n", end="")


def train(folder, failure=None, iteration=None):
    """Rank 1 fails after the update of this iteration, before its snapshot."""
    numpy.random.seed(0)
    layers = L.Linear(6), L.BatchNormalization(6), F.dropout, L.Linear(3)
    model = L.Classifier(chainer.Sequential(*layers))
    data = chainer.datasets.TupleDataset(values(0, 31, 4), numpy.arange(31, dtype="int32") % 3)
    own = chainermn.scatter_dataset(None if RANK else data, comm, shuffle=True, seed=0)
    optimizer = multi_node(chainer.optimizers.Adam(0.01)).setup(model)
    updater = training.StandardUpdater(chainer.iterators.SerialIterator(own, 5), optimizer)
    trainer = training.Trainer(updater, (20, "iteration"), out=folder)
    trainer.extend(ObservationAggregator(comm, "main/loss", "all", comm_trigger=(10, "iteration")))
    checkpointer = chainermn.create_multi_node_checkpointer("job", comm, 2, 1)
    trainer.extend(checkpointer, trigger=(2, "iteration"))

    def fail(trainer):
        if failure is None or (RANK, updater.iteration) != (1, int(iteration)):
            return
        if failure == "throw":
            # An orderly exit would wait for it.
            threading.Thread(target=threading.Event().wait).start()
            raise ValueError("a bad batch")
        while not os.path.exists(f"{folder}/job.0of2.{iteration}"):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGKILL)

    trainer.extend(fail)
    checkpointer.maybe_load(trainer, optimizer)
    print(f"from iteration {updater.iteration}\n", end="", flush=True)
    trainer.run()
    state = catena.serializers.npz.serialize(model)
    numpy.savez(f"{folder}/rank{RANK}.npz", loss=trainer.observation["all"], **state)


globals()[sys.argv[1]](*sys.argv[2:])
