"""Chainer's deep module paths over the flat packages."""

import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import catena
import catena.functions as F


def test_a_family_holds_modules_and_a_module_holds_functions():
    from catena.functions.activation import sigmoid
    from catena.functions.array.reshape import reshape

    assert sigmoid.__name__ == "catena.functions.activation.sigmoid"
    assert sigmoid.sigmoid is F.sigmoid
    assert reshape is F.reshape
    assert F.math.exponential.log2 is F.log2
    assert F.math.exponential is importlib.import_module("catena.functions.math.exponential")


def test_views_have_specs():
    assert importlib.util.find_spec("catena.functions.noise").submodule_search_locations == []
    spec = importlib.util.find_spec("catena.functions.noise.zoneout")
    assert spec.submodule_search_locations is None
    assert importlib.util.find_spec("catena.functions.noise.nothing") is None
    assert dir(F.util) == ["forget"]


def test_a_missing_name_is_an_import_error():
    with pytest.raises(ImportError, match="Nothing"):
        from catena.functions.array.reshape import Nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError, match="nothing"):
        importlib.import_module("catena.functions.array.nothing")


def test_views_are_loaded_once_under_chainers_name(tmp_path):
    script = tmp_path / "program.py"
    script.write_text(
        "import catena.functions, chainer.functions.array.reshape\n"
        "from chainer.functions.activation import tanh\n"
        "print(tanh is catena.functions.activation.tanh, tanh.tanh is catena.functions.tanh)\n"
        "print(chainer.functions.array.reshape.__name__)\n"
    )
    env = {**os.environ, "PYTHONPATH": str(Path(catena.__file__).parents[1])}
    command = [sys.executable, "-m", "catena", str(script)]
    printed = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["True", "True", "catena.functions.array.reshape"]
