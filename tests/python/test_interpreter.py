"""Threads, signals, forks, the end of the process, and `python -m catena`."""

import os
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import catena
import catena.functions as F
from catena import Variable


@pytest.fixture
def run(tmp_path):
    def run_program(source, *before, after=()):
        (tmp_path / "program.py").write_text(textwrap.dedent(source))
        return subprocess.run(
            [sys.executable, *(before or ["program.py"]), *after],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(Path(catena.__file__).parents[1])},
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run_program


def printed(done):
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_it_loads_after_another_cpp_extension(run):
    # Once libstdc++ has used its thread-local storage, no later library may need that to be static.
    pytest.importorskip("matplotlib")
    assert printed(run("import matplotlib.pyplot, catena; print('done')")) == "done"


def test_settings_are_the_threads_own_over_the_global_ones(monkeypatch):
    def records():
        return (Variable(np.ones(1)) * 2).creator is not None

    with ThreadPoolExecutor(1) as other:
        with catena.no_backprop_mode():
            assert not records() and other.submit(records).result()
        monkeypatch.setattr(catena.global_config, "enable_backprop", False)
        assert not records() and not other.submit(records).result()
        with catena.force_backprop_mode():
            assert records()


def test_a_large_operation_lets_other_threads_run():
    a, go, seen = np.ones((500, 500), np.float32), threading.Event(), []
    other = threading.Thread(target=lambda: go.wait() and seen.append(1))
    interval = sys.getswitchinterval()
    # Now the GIL changes hands only where it is given up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        assert any(F.matmul(a, a) is not None and seen for _ in range(2000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_may_rebind_and_cut_what_others_compute_with(run):
    done = run("""
        import threading, numpy as np, catena, catena.functions as F

        class Same(catena.FunctionNode):
            def forward(self, xs): return xs
            def backward(self, indexes, gys): return gys

        w = catena.Parameter(np.ones(100000, "f"))
        shared = [w * 1]

        def compute():
            for _ in range(150):
                shared[0] = F.tanh(Same().apply((w * w,))[0])
                F.sum(shared[0]).backward()

        threads = [threading.Thread(target=compute) for _ in range(2)]
        for thread in threads: thread.start()
        while any(thread.is_alive() for thread in threads):
            w.array = np.ones(100000, "f")
            w.cleargrad()
            shared[0].unchain_backward()
        print("done")
    """)
    assert printed(done) == "done"


@pytest.mark.parametrize(
    "work", ["(x * x)[0].backward()", "F.dropout(x[:2])", "Same()(x)[0].backward()"]
)
def test_the_process_ends_while_a_daemon_thread_computes(run, work):
    done = run(f"""
        import threading, time, numpy as np, catena, catena.functions as F

        class Same(catena.Function):
            def forward(self, xs): return xs
            def backward(self, xs, gys):
                time.sleep(0.001)
                return gys

        def compute():
            x = catena.Variable(np.ones(50000))
            while True: {work}

        threading.Thread(target=compute, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """)
    assert printed(done) == "done"


def test_a_child_forked_during_another_threads_step_can_run_it(run):
    done = run("""
        import os, threading, warnings, numpy as np, catena
        warnings.simplefilter("ignore", DeprecationWarning)
        inside, forked = threading.Event(), threading.Event()

        @catena.static_graph
        def step(x):
            if threading.current_thread().name == "other":
                inside.set()
                forked.wait()
            return x * 2

        threading.Thread(target=step, args=(np.array(1.0),), name="other").start()
        inside.wait()
        if os.fork() == 0:
            (catena.Variable(np.ones(1)) * 2 * 3).unchain_backward()
            os._exit(int(step(np.array(4.0)).item()))
        forked.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert printed(done) == "8"


def test_ctrl_c_stops_a_loop_and_the_program_can_go_on(run):
    done = run("""
        import os, signal, threading, numpy as np, catena, catena.functions as F
        signal.signal(signal.SIGINT, signal.default_int_handler)
        x = catena.Variable(np.ones((300, 300), "f"))
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            while True: F.sum(x @ x).backward()
        except KeyboardInterrupt:
            print(catena.grad([F.sum(x @ x)], [x])[0].array[0, 0])
    """)
    assert printed(done) == "600.0"


def test_a_forked_child_computes_on_threads(run):
    done = run("""
        import os, warnings, numpy as np, catena, catena.functions as F
        warnings.simplefilter("ignore", DeprecationWarning)
        catena.set_num_threads(2)
        a = np.ones((600, 600), "f")
        F.matmul(a, a)
        if os.fork() == 0:
            os._exit(int(F.matmul(a, a).array[5, 5]) - 593)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert printed(done) == "7"


def test_memory_stays_flat_with_python_functions_in_the_graph(run):
    done = run("""
        import resource, numpy as np, catena, catena.functions as F

        class Square(catena.FunctionNode):
            def forward(self, xs):
                self.retain_inputs((0,))
                return xs[0] ** 2,
            def backward(self, indexes, gys):
                return 2 * self.get_retained_inputs()[0] * gys[0],

        def peak_after(steps):
            for step in range(steps):
                x, square = catena.Variable(np.ones(64, "f")), Square()
                square.loss = F.sum(F.tanh(square.apply((x,))[0]))
                square.loss.backward(enable_double_backprop=step % 2)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

        early = peak_after(10000)
        print(peak_after(100000) - early)
    """)
    assert int(printed(done)) < 4000


PROGRAM = """
    import multiprocessing, subprocess, sys
    import chainer.functions as F
    from chainer.backends import cuda
    from chainer.functions.activation import relu
    import chainer, chainerx, chainer.cuda, chainer.training.extensions

    def same():
        import catena.training.extensions, catena.variable, chainer.variable
        return chainer is catena and chainer.variable is catena.variable and relu.relu is F.relu

    if __name__ == "__main__":
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(same(), pool.apply(same), chainer.cuda is cuda, chainerx.is_available())
        print(sys.argv[1:], sys.flags.optimize, chainer.training.__name__, flush=True)
        subprocess.run([sys.executable, "-c", "import chainer; print(chainer.__name__)"])
        sys.exit(3)
"""


@pytest.mark.parametrize("program", [["program.py"], ["-m", "program"]])
def test_a_chainer_program_runs_with_its_children(run, program):
    done = run(PROGRAM, "-O", "-m", "catena", *program, after=["-m", "a b"])
    assert (done.returncode, done.stderr) == (3, "")
    assert done.stdout.splitlines() == [
        "True True True False",
        "['-m', 'a b'] 1 catena.training",
        "catena",
    ]


def test_a_missing_chainer_module_is_named(run):
    done = run("import chainer.nothing", "-m", "catena", "program.py")
    assert "No module named 'chainer.nothing'" in done.stderr
    assert run("", "-m", "catena").returncode == 2


def test_import_loads_nothing_heavy(run):
    done = run("""
        import sys, catena, catena.functions, catena.links, catena.training.extensions
        print({"cupy", "h5py", "matplotlib", "PIL", "scipy", "unittest"} & set(sys.modules))
    """)
    assert printed(done) == "set()"


def test_what_is_left_out_says_so():
    for use in (lambda: catena.get_device("native:0"), Variable(np.ones(1)).to_chx):
        with pytest.raises(RuntimeError, match="ChainerX is not available"):
            use()
    assert not catena.backends.intel64.is_ideep_available()
    with pytest.raises(ValueError, match="tpu"):
        catena.get_device("tpu")


def test_the_profiler_names_functions(tmp_path):
    x = Variable(np.ones(8))
    with catena.Profiler() as profiler:
        F.sum(F.tanh(x)).backward()
    rows = {(row.function, row.is_backward): row.calls for row in profiler.rows()}
    assert rows["tanh", False] == rows["tanh", True] == 1
    profiler.save_trace(tmp_path / "trace.json")
    assert "tanh" in profiler.table() and "tanh" in (tmp_path / "trace.json").read_text()
