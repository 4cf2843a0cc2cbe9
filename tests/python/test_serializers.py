"""npz, HDF5 and safetensors files."""

import io
import json
import os
import resource
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import catena
from catena import functions as F
from catena import links as L
from catena import serializers
from catena.errors import FileError, GraphError

TESTS = Path(__file__).resolve().parents[1]


@pytest.fixture(params=["npz", "hdf5", "safetensors"])
def io_pair(request):
    if request.param == "hdf5":
        pytest.importorskip("h5py")
    return tuple(getattr(serializers, f"{verb}_{request.param}") for verb in ("save", "load"))


@pytest.fixture
def run():
    if "CATENA_BIN_DIR" not in os.environ:
        pytest.skip("CATENA_BIN_DIR does not name the folder of the C++ programs")

    def run(program, *arguments):
        command = [Path(os.environ["CATENA_BIN_DIR"], program), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return run


class Record:
    def __init__(self, **values):
        self.values = values

    def serialize(self, serializer):
        for key, value in self.values.items():
            self.values[key] = serializer(key, value)


def state_of(obj):
    return {key: array.tolist() for key, array in serializers.npz.serialize(obj).items()}


def network(in_size=3, out_size=2):
    return catena.Chain(
        a=L.Linear(in_size, 4), b=L.BatchNormalization(4), c=L.Linear(4, out_size), d=L.Linear(2)
    )


def test_round_trip_through_a_path_and_a_file_object(io_pair, tmp_path):
    save, load = io_pair
    saved, stream = network(), io.BytesIO()
    saved.b.N = 7
    save(tmp_path / "model", saved)
    save(stream, saved)
    stream.seek(0)
    for file in (tmp_path / "model", stream):
        loaded = network(None)
        weight = loaded.c.W.array
        load(file, loaded)
        assert state_of(loaded) == state_of(saved)
        assert loaded.c.W.array is weight
        assert not loaded.d.W.is_initialized
    assert os.listdir(tmp_path) == ["model"]


def test_values_keep_their_types(io_pair, tmp_path):
    save, load = io_pair
    values = dict(text='["é"]', flag=True, count=2**40, rate=0.1, small=np.float32(2), nothing=None)
    save(tmp_path / "file", Record(**values))
    loaded = Record(**{key: type(value)() for key, value in values.items()})
    load(tmp_path / "file", loaded)
    assert [(value, type(value)) for value in loaded.values.values()] == [
        (value, type(value)) for value in values.values()
    ]


def test_a_load_of_the_wrong_shape_changes_nothing(io_pair, tmp_path):
    save, load = io_pair
    saved, target = network(out_size=1), network(None)
    saved.b.N = 7
    saved.b.avg_mean += 1
    save(tmp_path / "model", saved)
    twin, before = target.copy(), state_of(target)
    with pytest.raises(ValueError, match=r"c/W.*\(1, 4\) is not \(2, 4\)"):
        load(tmp_path / "model", target)
    assert state_of(target) == state_of(twin) == before


def test_a_missing_key_changes_no_counter(io_pair, tmp_path):
    save, load = io_pair
    save(tmp_path / "file", Record(t=5, m=np.ones(2)))
    target = Record(t=1, m=np.zeros(2), epoch=3)
    with pytest.raises(KeyError, match="epoch"):
        load(tmp_path / "file", target)
    assert state_of(target) == {"t": 1, "m": [0, 0], "epoch": 3}


def test_a_load_is_taken_back_past_an_optional_key():
    class Versioned(Record):
        def serialize(self, serializer):
            try:
                serializer("version", None)
                serializer("extra", None)
            except KeyError:
                pass
            super().serialize(serializer)

    target = Versioned(t=1, epoch=3)
    with pytest.raises(KeyError, match="epoch"):
        serializers.NpzDeserializer({"t": np.array(5)}).load(target)
    assert target.values == {"t": 1, "epoch": 3}


@pytest.mark.parametrize("updates", [0, 1])
def test_a_refused_load_leaves_an_optimizer_as_it_was(tmp_path, updates):
    def trained(count):
        optimizer = catena.optimizers.Adam().setup(L.Linear(2, 2))
        for _ in range(count):
            optimizer.update(lambda: F.sum(optimizer.target(np.ones((1, 2), "f"))))
        return optimizer

    arrays = serializers.npz.serialize(trained(3))
    del arrays["b/v"]
    serializers.save_npz(tmp_path / "state", arrays)
    target = trained(updates)
    before = state_of(target)
    with pytest.raises(KeyError, match="b/v"):
        serializers.load_npz(tmp_path / "state", target)
    assert state_of(target) == before


def test_a_file_that_is_cut_short_is_refused(io_pair, tmp_path):
    save, load = io_pair
    save(tmp_path / "whole", L.Linear(200, 200))
    data = (tmp_path / "whole").read_bytes()
    (tmp_path / "half").write_bytes(data[: len(data) // 2])
    with pytest.raises(FileError, match="half"):
        load(tmp_path / "half", L.Linear(200, 200))
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent", L.Linear(200, 200))


@pytest.mark.parametrize("compression", [False, True])
@pytest.mark.parametrize("kind", ["npz", "hdf5"])
def test_a_flipped_bit_in_the_weights_is_refused(kind, compression):
    if kind == "hdf5":
        pytest.importorskip("h5py")
    stream = io.BytesIO()
    getattr(serializers, f"save_{kind}")(stream, L.Linear(200, 200), compression or None)
    data = bytearray(stream.getvalue())
    data[len(data) // 2] ^= 4
    with pytest.raises(FileError, match="W"):
        getattr(serializers, f"load_{kind}")(io.BytesIO(data), L.Linear(200, 200))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.integers(0, 2**16), st.booleans())
def test_any_flipped_bit_of_an_npz_is_harmless_or_changes_nothing(seed, compression):
    random = np.random.RandomState(seed)
    np.random.seed(0)
    saved, target, stream = L.Linear(2, 2, initial_bias=1), L.Linear(2, 2), io.BytesIO()
    serializers.save_npz(stream, saved, compression)
    data = bytearray(stream.getvalue())
    data[random.randint(len(data))] ^= 1 << random.randint(8)
    expected = state_of(target)
    try:
        serializers.load_npz(io.BytesIO(data), target)
        expected = state_of(saved)
    except (FileError, KeyError):
        pass
    assert state_of(target) == expected


def test_a_full_disk_leaves_the_earlier_file(io_pair, tmp_path):
    save, _ = io_pair
    save(tmp_path / "model", L.Linear(200, 200))
    earlier = (tmp_path / "model").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, limits[1]))
    try:
        with pytest.raises(OSError, match="model"):
            save(tmp_path / "model", L.Linear(200, 200))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == ["model"]
    assert (tmp_path / "model").read_bytes() == earlier


def test_a_save_to_a_pipe_writes_into_it(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        serializers.save_npz(tmp_path / "pipe", Record(t=4))
        with np.load(io.BytesIO(pipe.read())) as arrays:
            assert arrays["t"] == 4


def test_a_save_keeps_a_symbolic_link_and_the_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "latest").symlink_to("real")
    serializers.save_npz(tmp_path / "latest", Record(t=1))
    assert (tmp_path / "latest").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
    assert zipfile.is_zipfile(tmp_path / "real")


@pytest.mark.parametrize("given_array", [False, True])
def test_the_graph_notices_a_load_but_not_a_refused_one(given_array):
    link = L.Linear(2, 2)
    if given_array:
        link.W.array = np.ones((2, 2), "f")
    x = catena.Variable(np.ones((1, 2), "f"))
    first, second = F.sum(link(x)), F.sum(link(x))
    with catena.using_config("refuse_changed_values", True):
        with pytest.raises(KeyError):
            serializers.NpzDeserializer({"W": np.zeros((2, 2))}).load(link)
        first.backward()
        serializers.NpzDeserializer({"W": np.zeros((2, 2))}, strict=False).load(link)
        with pytest.raises(GraphError):
            second.backward()


@pytest.mark.parametrize(
    ("stored", "target", "error"),
    [
        (np.array([1e6]), np.zeros(1, "e"), ValueError),
        (np.array([0.5]), np.zeros(1, "i"), ValueError),
        (np.array([2**40]), np.zeros(1, "i"), ValueError),
        (np.array([1.0]), np.zeros(3), ValueError),
        (np.array(["1"]), np.zeros(1), TypeError),
        (np.array(0.5), 0, TypeError),
    ],
)
def test_values_that_do_not_fit_are_refused(stored, target, error):
    with pytest.raises(error, match="'x'"):
        serializers.NpzDeserializer({"x": stored})("x", target)


def test_options_pick_the_keys(tmp_path):
    saved, target = network(), L.Linear(3, 4, initial_bias=9)
    serializers.save_npz(tmp_path / "model", saved)
    with pytest.raises(KeyError, match="path='a/'"):
        serializers.load_npz(tmp_path / "model", target)
    serializers.load_npz(tmp_path / "model", target, "a/", ignore_names="a/b")
    assert state_of(target) == {"W": saved.a.W.array.tolist(), "b": [9] * 4}


def test_none_is_exchanged_with_numpy_and_other_objects_are_refused(tmp_path):
    serializers.save_npz(tmp_path / "ours", Record(file=None))
    with np.load(tmp_path / "ours", allow_pickle=True) as arrays:
        assert arrays["file"][()] is None
    np.savez(tmp_path / "theirs", nothing=None, table={"a": None})
    with np.load(tmp_path / "theirs.npz") as arrays:
        assert serializers.NpzDeserializer(arrays)("nothing", 1) is None
    with pytest.raises(FileError, match="pickled"):
        serializers.load_npz(tmp_path / "theirs.npz", Record(table=None))
    with pytest.raises(TypeError, match="'table'"):
        serializers.save_npz(tmp_path / "ours", Record(table={}))


def test_plain_safetensors_with_metadata_and_dotted_keys(tmp_path):
    arrays = {"a.W": np.arange(2, dtype="f").reshape(2, 1), "a.b": np.array([3, 4])}
    serializers.write_safetensors(tmp_path / "file", arrays, {"step": "5"})
    found, metadata = serializers.read_safetensors(tmp_path / "file")
    assert (found["a.b"].tolist(), found["a.b"].dtype, metadata) == (
        [3, 4],
        np.int64,
        {"step": "5"},
    )
    model = catena.Chain(a=L.Linear(2))
    serializers.load_safetensors(tmp_path / "file", model)
    assert state_of(model) == {"a/W": [[0], [1]], "a/b": [3, 4]}


def test_bfloat16_is_read_as_float32():
    header = json.dumps({"x": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}).encode()
    data = len(header).to_bytes(8, "little") + header + b"\xc0\x3f\x00\xc0"
    x = serializers.read_safetensors(io.BytesIO(data))[0]["x"]
    assert (x.tolist(), x.dtype) == ([1.5, -2], np.float32)


@pytest.mark.parametrize(("ours", "theirs"), [("npz", "safetensors"), ("safetensors", "npz")])
def test_cpp_reads_our_files_and_we_read_its(run, tmp_path, ours, theirs):
    saved, loaded = network(), network(None)
    getattr(serializers, f"save_{ours}")(tmp_path / f"in.{ours}", saved)
    run("catena", "convert", tmp_path / f"in.{ours}", tmp_path / f"out.{theirs}")
    getattr(serializers, f"load_{theirs}")(tmp_path / f"out.{theirs}", loaded)
    assert state_of(loaded) == state_of(saved)


def test_a_snapshot_of_the_cpp_trainer_loads():
    model = catena.Chain(
        conv=L.Convolution2D(3, 2),
        norm=L.BatchNormalization(3),
        lstm=L.LSTM(None, 4),
        out=L.Linear(2),
    )
    file = TESTS / "training/fixtures/snapshot_v1.npz"
    serializers.load_npz(file, model, "updater/model:main/")
    assert model.conv.W.shape == (3, 2, 2, 2)
    assert model.norm.avg_var.max() == pytest.approx(0.946511, abs=1e-6)
    optimizer = catena.optimizers.Adam().setup(model)
    serializers.load_npz(file, optimizer, "updater/optimizer:main/")
    assert optimizer.t == 10
    assert model.conv.W.update_rule.state["v"].shape == (3, 2, 2, 2)


def test_a_cpp_program_runs_a_model_that_python_has_saved(run, tmp_path):
    with np.load(TESTS / "programs/fixtures/dnc_model_v1.npz") as arrays:
        record = Record(**dict.fromkeys(arrays.files))
        serializers.NpzDeserializer(arrays).load(record)
    serializers.save_npz(tmp_path / "model.npz", record)
    story = "Mary went to the garden. Where is Mary?".split()
    assert run("catena-dnc", "ask", tmp_path / "model.npz", *story).startswith("garden")
