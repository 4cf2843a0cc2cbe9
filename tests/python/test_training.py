"""The trainer, its triggers and its extensions."""

import errno
import io
import json
import os
import random
from pathlib import Path
from types import SimpleNamespace

import numpy
import pytest

import catena
import catena.functions as F
import catena.links as L
from catena import serializers, training
from catena.training import extensions, triggers
from catena.training.extensions import snapshot_writers

TINY_MLP = Path(__file__).resolve().parents[3] / "shared/data/chainer-models/tiny-mlp"
X = numpy.linspace(-1, 1, 40, dtype="f").reshape(10, 4)
DATA = catena.datasets.TupleDataset(X, numpy.arange(10, dtype="i") % 3)


class Net(catena.Chain):
    def __init__(self, is_noisy):
        super().__init__()
        self.is_noisy = is_noisy
        with self.init_scope():
            self.l1 = L.Linear(8, nobias=True)
            self.bn = L.BatchNormalization(8)
            self.l2 = L.Linear(3)

    def forward(self, x):
        h = F.relu(self.bn(self.l1(x)))
        return self.l2(F.dropout(h) * random.uniform(0.9, 1) if self.is_noisy else h)


def new_trainer(out, stop=(3, "iteration"), seed=0):
    numpy.random.seed(seed)
    random.seed(seed)
    optimizer = catena.optimizers.MomentumSGD(0.1).setup(L.Classifier(Net(is_noisy=True)))
    updater = training.StandardUpdater(catena.iterators.SerialIterator(DATA, 4), optimizer)
    return training.Trainer(updater, stop, out)


def model_of(trainer):
    return trainer.updater.get_optimizer("main").target


def state_of(subject):
    arrays = serializers.npz.serialize(subject)
    return {key: array.tolist() for key, array in arrays.items()}


def rich_trainer(out, seed=0, **snapshot_options):
    stop = triggers.EarlyStoppingTrigger(
        (2, "iteration"), "main/loss", 99, max_trigger=(4, "epoch")
    )
    trainer = new_trainer(out, stop, seed)
    validation = catena.iterators.SerialIterator(DATA, 5, repeat=False)
    for extension in [
        extensions.Evaluator(validation, model_of(trainer)),
        extensions.ExponentialShift("lr", 0.9),
        extensions.WarmupShift("lr", 0.01, 2, 0.1),
        extensions.MultistepShift("momentum", 0.5, [2, 7], None),
        extensions.MicroAverage("main/loss", "main/loss", "one", (3, "iteration")),
        extensions.ParameterStatistics(model_of(trainer).predictor.l2, {"max": numpy.max}),
        extensions.observe_lr(),
        extensions.LogReport(trigger=(3, "iteration"), postprocess=lambda e: e.pop("elapsed_time")),
    ]:
        trainer.extend(extension)
    trainer.extend(lambda _: None, "best", triggers.MinValueTrigger("main/loss", (3, "iteration")))
    trainer.extend(extensions.snapshot(**snapshot_options), trigger=(1, "iteration"))
    return trainer


def final_state(trainer):
    trainer.run()
    return state_of(trainer) | {"_snapshot_elapsed_time": 0}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    return out, final_state(rich_trainer(out))


@pytest.mark.parametrize("iteration", [1, 4, 5])
def test_a_resumed_run_matches_bit_for_bit(unbroken, tmp_path, iteration):
    out, expected = unbroken
    resumed = rich_trainer(tmp_path, seed=1, condition=lambda: False)
    serializers.load_npz(out / f"snapshot_iter_{iteration}", resumed)
    assert final_state(resumed) == expected
    assert (tmp_path / "log").read_text() == (out / "log").read_text()


def test_autoload_restores_schedules_too(unbroken, tmp_path):
    out, expected = unbroken
    (tmp_path / "snapshot_iter_4").write_bytes((out / "snapshot_iter_4").read_bytes())
    assert (
        final_state(rich_trainer(tmp_path, 1, autoload=True, condition=lambda: False)) == expected
    )


@pytest.mark.parametrize("lost", ["extensions/LogReport/_log", "_python_random"])
def test_a_refused_load_changes_nothing(unbroken, tmp_path, lost):
    with numpy.load(unbroken[0] / "snapshot_iter_4") as file:
        arrays = {key: file[key] for key in file if key != lost}
    trainer = rich_trainer(tmp_path, seed=1)
    before = state_of(trainer)
    with pytest.raises(KeyError, match=lost):
        serializers.NpzDeserializer(arrays).load(trainer)
    assert state_of(trainer) == before


@pytest.mark.skipif(not TINY_MLP.exists(), reason="the shared data is not here")
def test_chainers_snapshot_resumes_to_the_recorded_weights(tmp_path):
    with numpy.load(TINY_MLP / "io.npz") as file:
        data = catena.datasets.TupleDataset(file["x"], file["t"])
    optimizer = catena.optimizers.Adam(0.01).setup(L.Classifier(Net(is_noisy=False)))
    iterator = catena.iterators.SerialIterator(data, 8, shuffle=False)
    updater = training.StandardUpdater(iterator, optimizer)
    trainer = training.Trainer(updater, (10, "iteration"), tmp_path)
    trainer.extend(extensions.LogReport(trigger=(1, "iteration")))
    serializers.load_npz(TINY_MLP / "adam_snapshot_iter_5", trainer)
    trainer.run()
    assert [entry["iteration"] for entry in trainer.get_extension("LogReport").log] == [
        *range(1, 11)
    ]
    with numpy.load(TINY_MLP / "adam_model_iter_10.npz") as expected:
        for path, param in optimizer.target.namedparams():
            numpy.testing.assert_allclose(param.array, expected[path[1:]], rtol=1e-5, atol=1e-6)


def test_ctrl_c_finalizes_everything(tmp_path):
    trainer, events = new_trainer(tmp_path), []
    trainer.updater.get_iterator("main").finalize = lambda: events.append("iterator")

    @training.make_extension(
        priority=999, finalizer=lambda: events.append("extension"), on_error=events.append
    )
    def interrupt(trainer):
        raise KeyboardInterrupt

    trainer.extend(interrupt)
    trainer.extend(extensions.DumpGraph("main/loss"))
    with pytest.raises(KeyboardInterrupt):
        trainer.run()
    assert events == ["extension", "iterator"]
    assert not catena.config.keep_graph_on_report


def test_a_failing_finalizer_does_not_stop_the_others(tmp_path):
    trainer, events = new_trainer(tmp_path), []
    for finalizer in (lambda: 1 / 0, lambda: events.append("second")):
        trainer.extend(training.make_extension(finalizer=finalizer)(lambda _: None))
    with pytest.raises(ZeroDivisionError):
        trainer.run()
    assert events == ["second"]


def test_names_and_order_of_extensions(tmp_path):
    trainer = new_trainer(tmp_path, (1, "iteration"))
    for _ in range(2):
        batches = catena.iterators.SerialIterator(DATA, 5, repeat=False)
        trainer.extend(extensions.Evaluator(batches, model_of(trainer)), trigger=(1, "iteration"))
    seen = []
    trainer.extend(lambda t: seen.append(len(t.observation)), priority=400)
    trainer.run()
    assert seen == [2]
    losses = [key for key in trainer.observation if key.endswith("loss")]
    assert losses == ["main/loss", "validation/main/loss", "validation_1/main/loss"]
    with pytest.raises(RuntimeError, match="has run already"):
        trainer.run()


def test_log_table_and_bar(tmp_path):
    trainer, table, bar = new_trainer(tmp_path, (2, "iteration")), io.StringIO(), io.StringIO()
    trainer.extend(extensions.observe_value("x", lambda t: t.updater.iteration), None, lambda _: 1)
    trainer.extend(extensions.LogReport(["x"], (2, "iteration"), lambda e: e.update(note="hi")))
    trainer.extend(extensions.PrintReport(["iteration", "none", "x", "note"], out=table))
    trainer.extend(extensions.ProgressBar(update_interval=1, bar_length=4, out=bar))
    trainer.run()
    (entry,) = json.loads((tmp_path / "log").read_text())
    assert list(entry) == ["x", "epoch", "iteration", "elapsed_time", "note"]
    assert table.getvalue() == (
        "iteration   none        x           note      \n"
        "\033[J2                       1.5         hi          \n"
    )
    assert bar.getvalue().splitlines()[:3] == [
        "\033[J     total [##..] 50.00%",
        "this epoch [#...] 40.00%",
        "         1 iter, 0 epoch / 2 iterations",
    ]


def test_a_bar_needs_no_known_length(tmp_path):
    trainer, bar = new_trainer(tmp_path, lambda t: t.updater.iteration == 1), io.StringIO()
    trainer.extend(extensions.ProgressBar(update_interval=1, out=bar))
    trainer.run()
    assert bar.getvalue().splitlines()[1] == "         1 iter, 0 epoch"


def test_plots_are_written_under_any_name(tmp_path):
    pytest.importorskip("matplotlib").use("agg")
    trainer, once = new_trainer(tmp_path, (1, "iteration")), (1, "iteration")
    trainer.extend(extensions.observe_value(r"$\oops$", lambda _: 1), trigger=once)
    trainer.extend(extensions.PlotReport([r"$\oops$"], trigger=once, file_name="curve"))
    trainer.extend(extensions.VariableStatisticsPlot(model_of(trainer), 9, False, trigger=once))
    trainer.run()
    starts = {path.name: path.read_bytes()[1:4] for path in tmp_path.iterdir()}
    assert starts == {"curve": b"PNG", "statistics.png": b"PNG"}


def test_dump_graph_and_unchain_share_the_setting(tmp_path):
    trainer, seen = new_trainer(tmp_path), []
    trainer.extend(extensions.unchain_variables())
    trainer.extend(extensions.dump_graph("main/loss"))
    for priority in (1, -1):
        look = lambda t: seen.append(t.observation["main/loss"].creator is None)  # noqa: E731
        trainer.extend(look, priority=priority)
    trainer.run()
    assert seen == [False, True] * 3
    assert 'label="W: (8, 4), float32"' in (tmp_path / "cg.dot").read_text()
    assert not catena.config.keep_graph_on_report


@pytest.mark.parametrize(
    ("kind", "arguments", "expected"),
    [
        ("ExponentialShift", (0.5, None, 3), [8, 4, 3, 3]),
        ("ExponentialShift", (0.5, None, 0), [8, 4, 2, 1]),
        ("ExponentialShift", (1e300, None, 9), [8, 9, 9, 9]),
        ("StepShift", (2, 2), [8, 8, 16, 16]),
        ("InverseShift", (1, 1, None, 3), [8, 4, 3, 3]),
        ("PolynomialShift", (1, 2), [8, 4, 0, 0]),
        ("PolynomialShift", (-1, 2, None, 20), [8, 16, 20, 20]),
        ("LinearShift", ((1, 3), (0, 2)), [1, 2, 3, 3]),
        ("MultistepShift", (0.5, [3, 1], None), [8, 4, 4, 2]),
        ("WarmupShift", (1, 2, 5), [1, 3, 5, 5]),
    ],
)
def test_schedules(kind, arguments, expected):
    optimizer = SimpleNamespace(lr=8)
    shift = getattr(extensions, kind)("lr", *arguments, optimizer=optimizer)
    shift.initialize(None)
    assert [optimizer.lr] + [shift(None) or optimizer.lr for _ in range(3)] == expected


def firings(trigger, losses):
    steps = [SimpleNamespace(iteration=count + 1, epoch_detail=0) for count in range(len(losses))]
    return [
        trigger(SimpleNamespace(updater=step, observation={"loss": loss}))
        for step, loss in zip(steps, losses, strict=True)
    ]


def test_triggers():
    every = 1, "iteration"
    best = triggers.MinValueTrigger("loss", every)
    assert firings(best, [numpy.nan, 3, 4, 2]) == [False, True, False, True]
    early = triggers.EarlyStoppingTrigger(every, "loss", 2)
    assert firings(early, [3, 4, 2, 2, 5]) == [False, False, False, False, True]
    manual = triggers.ManualScheduleTrigger(range(1, 4, 2), "iteration")
    assert firings(manual, [0] * 4) == [True, False, True, False]
    with pytest.raises(ValueError, match="cannot be 0"):
        training.get_trigger((0, "epoch"))


def test_a_non_number_is_named(tmp_path):
    trainer = new_trainer(tmp_path)
    model_of(trainer).predictor.l2.b.array[1] = numpy.inf
    with pytest.raises(RuntimeError, match="/predictor/l2/b of optimizer 'main'"):
        extensions.FailOnNonNumber()(trainer)


WRITERS = ["Simple", "Thread", "Process", "ThreadQueue", "ProcessQueue"]
forks = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@forks
@pytest.mark.parametrize("kind", WRITERS)
def test_writers_save_the_values_of_that_moment(tmp_path, kind):
    writer, values = getattr(snapshot_writers, f"{kind}Writer")(), numpy.zeros(3)
    for name in "ab":
        writer(name, tmp_path, {"x": values})
        values += 1
    writer.finalize()
    assert sorted(os.listdir(tmp_path)) == ["a", "b"]
    for count, name in enumerate("ab"):
        with numpy.load(tmp_path / name) as file:
            assert file["x"].tolist() == [count] * 3


def fill_the_disk(path, target):
    Path(path).write_text("half")
    raise OSError(errno.ENOSPC, "full")


@forks
@pytest.mark.parametrize("kind", WRITERS)
def test_a_failed_write_is_raised_and_keeps_the_earlier_file(tmp_path, kind):
    (tmp_path / "a").write_text("good")
    writer = getattr(snapshot_writers, f"{kind}Writer")(fill_the_disk)
    with pytest.raises(RuntimeError if "Process" in kind else OSError):
        writer("a", tmp_path, {})
        writer.finalize()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "good"}


@pytest.mark.parametrize("kind", ["Simple", "ThreadQueue"])
def test_n_retains_deletes_only_older_snapshots(tmp_path, kind):
    (tmp_path / "m[1]_5.best").write_text("mine")
    trainer, writer = new_trainer(tmp_path), getattr(snapshot_writers, f"{kind}Writer")()
    name = "m[1]_{.updater.iteration}"
    keeper = extensions.snapshot_object(model_of(trainer), name, writer=writer, n_retains=2)
    trainer.extend(keeper, trigger=(1, "iteration"))
    trainer.run()
    assert sorted(os.listdir(tmp_path)) == ["m[1]_2", "m[1]_3", "m[1]_5.best"]


def test_chainers_module_paths():
    from catena.training.extensions.exponential_shift import ExponentialShift
    from catena.training.triggers.interval_trigger import IntervalTrigger

    assert ExponentialShift is extensions.ExponentialShift
    assert IntervalTrigger is training.trigger.IntervalTrigger
    assert training.updater.StandardUpdater is training.updaters.standard_updater.StandardUpdater
