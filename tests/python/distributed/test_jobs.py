"""Starts the programs of `rank_programs.py` under mpirun."""

import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def launch(ranks, program, *arguments):
    mpirun = [ROOT / "scripts/lib/mpirun-locally", str(ranks)] if ranks else []
    command = [sys.executable, "-m", "catena", HERE / "rank_programs.py", program, *arguments]
    path = os.pathsep.join(filter(None, [str(ROOT / "python"), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        [*mpirun, *command], env=environment, capture_output=True, text=True, timeout=120
    )


def succeed(*arguments):
    job = launch(*arguments)
    assert job.returncode == 0, job.stdout + job.stderr
    return job.stdout


@pytest.mark.parametrize("ranks", [0, 2, 3, 4], ids=["no mpirun", "2", "3", "4"])
def test_every_check_passes(ranks):
    assert succeed(ranks, "check_all").count("all passed") == max(ranks, 1)


def test_a_job_that_is_cut_short_ends_and_resumes_to_the_same_bits(tmp_path):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    assert succeed(2, "train", whole).count("from iteration 0") == 2
    assert not list(whole.glob("job.*"))

    thrown = launch(2, "train", cut, "throw", "7")
    assert thrown.returncode != 0
    assert "ValueError: a bad batch" in thrown.stderr
    assert "Rank 1 has failed" in thrown.stderr

    killed = launch(2, "train", cut, "kill", "16")
    assert killed.returncode != 0
    assert "from iteration 6" in killed.stdout
    assert "signal 9" in killed.stdout + killed.stderr
    assert (cut / "job.0of2.16").exists()
    assert not (cut / "job.0of2.2").exists()

    alone = launch(0, "train", cut)
    assert "saved by 2 ranks, not 1" in alone.stderr

    assert succeed(2, "train", cut).count("from iteration 14") == 2
    for name in "rank0.npz", "rank1.npz":
        with numpy.load(whole / name) as expected, numpy.load(cut / name) as found:
            assert len(expected) > 8
            for key in expected:
                assert expected[key].tobytes() == found[key].tobytes(), key
