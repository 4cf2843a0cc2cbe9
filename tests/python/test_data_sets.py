import multiprocessing
import os
import pickle
import zipfile

import numpy
import pytest

from catena import datasets
from catena.iterators import SerialIterator


def test_wrappers():
    pairs = datasets.TupleDataset(numpy.arange(3), numpy.arange(3) * 2)
    assert (pairs[1], pairs[1:]) == ((1, 2), [(1, 2), (2, 4)])
    assert SerialIterator(pairs, 4, shuffle=False).next() == [(0, 0), (1, 2), (2, 4), (0, 0)]
    assert datasets.DictDataset(a="xy", b=[1, 2])[1:] == [dict(a="y", b=2)]
    assert datasets.ConcatenatedDataset("ab", "", "c")[[0, 2, -1, -3]] == list("acca")
    assert list(datasets.TransformDataset("ab", str.upper)) == ["A", "B"]
    with pytest.raises(ValueError, match="one length"):
        datasets.TupleDataset("a", "bc")
    with pytest.raises(IndexError, match="index -3 is out of range"):
        datasets.SubDataset("abcd", 1, 3)[-3]


def test_seeded_splits_are_chainers():
    assert datasets.split_dataset_random(range(6), 3, seed=1)[0][:] == [2, 1, 4]
    assert datasets.split_dataset_n_random(range(6), 2, seed=1)[1][:] == [0, 3, 5]
    folds = datasets.get_cross_validation_datasets_random(range(11), 4, seed=1)
    assert [test[:] for _, test in folds] == [[10, 8, 5], [6, 0, 7], [4, 9, 1], [2, 3]]
    assert folds[1][0][:] == [10, 8, 5, 2, 3, 4, 9, 1]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("end", ["", "\n"])
def test_text_as_editors_save_it(tmp_path, mark, newline, end):
    (tmp_path / "a").write_text(f"{mark}é\n\nb{end}", "utf-8", newline=newline)
    lines = datasets.TextDataset(tmp_path / "a")
    assert lines[[2, 0, 1, 0]] == ["b" + end, "é\n", "\n", "é\n"]


def test_parallel_texts(tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    a.write_text("1\n2\n3\n"), b.write_text("x\ny\nz\n", "utf-16"), c.write_text("1\n")
    pairs = datasets.TextDataset([a, b], [None, "utf-16"], filter_func=lambda a, b: a != "2\n")
    assert pickle.loads(pickle.dumps(pairs))[::-1] == [("3\n", "z\n"), ("1\n", "x\n")]
    pairs.close()
    with pytest.raises(ValueError, match="closed"):
        pairs[0]
    with pytest.raises(ValueError, match="a has 3, .*c has 1"):
        datasets.TextDataset([a, c])
    with pytest.raises(UnicodeDecodeError, match="Give `encoding`"):
        datasets.TextDataset(b, "utf-8")


def write_pickles(path, examples):
    with datasets.open_pickle_dataset_writer(path) as writer:
        for example in examples:
            writer.write(example)


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
@pytest.mark.parametrize("kind", ["text", "pickle", "open file"])
def test_a_forked_reader_leaves_the_parents_position_alone(tmp_path, kind):
    path, lines = tmp_path / "data", [f"{i:099}\n" for i in range(500)]
    if kind == "text":
        path.write_text("".join(lines))
        data = datasets.TextDataset(path)
    else:
        write_pickles(path, lines)
        data = datasets.open_pickle_dataset(path)
        data = data if kind == "pickle" else datasets.PickleDataset(path.open("rb"))
    assert data[0] == lines[0]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(data[300] != lines[300])
    )
    child.start()
    child.join()
    assert (child.exitcode, data[:]) == (0, lines)
    data.close()


def test_pickle_files_are_replaced_whole_and_checked(tmp_path):
    path = tmp_path / "data"
    write_pickles(path, ["old"])
    with pytest.raises(ZeroDivisionError):
        write_pickles(path, (1 / i for i in (1, 0)))
    assert (datasets.open_pickle_dataset(path)[:], os.listdir(tmp_path)) == (["old"], ["data"])
    write_pickles(path, [1, "two"])
    assert pickle.loads(pickle.dumps(datasets.open_pickle_dataset(path)))[:] == [1, "two"]
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises((pickle.UnpicklingError, EOFError), match="the pickle at byte 5 of"):
        datasets.open_pickle_dataset(path)


@pytest.fixture
def pictures(tmp_path):
    image = pytest.importorskip("PIL.Image")
    image.new("RGB", (2, 1), (10, 20, 30)).save(tmp_path / "my colour.png")
    image.new("L", (2, 1), 40).save(tmp_path / "grey.png")
    image.new("CMYK", (2, 1), (0, 255, 255, 0)).save(tmp_path / "print.tiff")
    palette = image.new("P", (2, 1), 1)
    palette.putpalette([0, 0, 0, 50, 60, 70])
    palette.save(tmp_path / "palette.png")
    return tmp_path


def test_images_of_each_kind(pictures):
    names = ["my colour.png", "grey.png", "print.tiff", "palette.png"]
    images = datasets.ImageDataset(names, pictures)[:]
    assert [x[:, 0, 0].tolist() for x in images] == [[10, 20, 30], [40], [255, 0, 0], [50, 60, 70]]
    assert (images[0].shape, images[0].dtype, images[0].flags.writeable) == ((3, 1, 2), "f", True)
    assert datasets.ImageDataset(names, pictures, numpy.int32)[3].tolist() == [[[1, 1]]]


def test_lists_of_images_as_editors_save_them(pictures):
    listing = pictures / "list"
    listing.write_bytes(b"\xef\xbb\xbfmy colour.png 3\r\n\r\ngrey.png\t4 ")
    pairs = datasets.LabeledImageDataset(listing, pictures)[:]
    assert [(len(x), t.item(), t.dtype) for x, t in pairs] == [(3, 3, "i"), (1, 4, "i")]
    listing.write_text("grey.png 1\ngrey.png,2\n")
    with pytest.raises(ValueError, match="line 2 of .*'grey.png,2'"):
        datasets.LabeledImageDataset(listing)
    with pytest.raises(OSError, match="while reading the image .*list"):
        datasets.ImageDataset(["list"], pictures)[0]


def test_zipped_images(pictures):
    path = pictures / "all.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for litter in ("a/", "a/.DS_Store", "__MACOSX/a/._grey.png"):
            archive.writestr(litter, "")
        archive.write(pictures / "grey.png", "a/grey.png")
    twice = pickle.loads(pickle.dumps(datasets.MultiZippedImageDataset([path, path])))
    assert [x.tolist() for x in twice] == [[[[40, 40]]]] * 2
    (pictures / "list").write_text("a/grey.png 7\n")
    image, label = datasets.LabeledZippedImageDataset(path, pictures / "list")[0]
    assert (image.tolist(), label) == ([[[40, 40]]], 7)
