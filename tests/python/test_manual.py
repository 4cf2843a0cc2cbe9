import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import catena

ROOT = Path(__file__).parents[2]


def test_the_samples_of_the_python_page_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.random.seed(0)
    samples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    exec("".join(samples), {"__name__": "samples"})
    assert float(capsys.readouterr().out.split()[1]) > 0.95
    assert (tmp_path / "model.npz").exists()


def test_the_onnx_converter_says_that_it_is_unavailable():
    done = subprocess.run(
        [sys.executable, "-m", "catena", "-c", "import onnx_chainer; onnx_chainer.export(None)"],
        env=os.environ | {"PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
    )
    assert "UnavailableError: The ONNX converter" in done.stderr


def test_a_plan_decays_a_frozen_parameter_as_eager_code_does():
    link = catena.links.Linear(1, 1, initialW=2, initial_bias=1)
    link.W.requires_grad = False
    sgd = catena.optimizers.SGD(0.5).setup(link)
    sgd.add_hook(catena.optimizer_hooks.WeightDecay(0.2))
    step = catena.static_graph(lambda x: sgd.update(lambda: catena.functions.sum(link(x))))
    for _ in range(3):
        step(np.ones((1, 1), np.float32))
    assert link.W.item() == pytest.approx(2 * 0.9**3)
