import os
import subprocess
import sys
import types
import unittest
import warnings

import numpy
import pytest

import catena
from catena import functions, testing
from catena.testing import attr, condition

pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnknownMarkWarning")
on_cpu = testing.inject_backend_tests(None, [{}])


@pytest.fixture
def run(monkeypatch):
    """Decorates a class in a module of its own. Gives the outcomes of each test that ran there."""

    def run(cls, *decorators):
        module = types.ModuleType("suite")
        monkeypatch.setitem(sys.modules, "suite", module)
        module.Case = type("Case", (cls,), {"__module__": "suite"})
        for decorator in (*decorators, testing.fix_random()):
            module.Case = decorator(module.Case)
        outcomes = {}
        for suite in unittest.TestLoader().loadTestsFromModule(module):
            for test in suite:
                result = unittest.TestResult()
                test.run(result)
                assert not result.errors, result.errors[0][1]
                if not result.skipped:
                    name = test._testMethodName.removeprefix("test_")
                    outcomes.setdefault(name, []).append(result.wasSuccessful())
        return outcomes

    monkeypatch.setenv("CHAINER_TEST_GPU_LIMIT", "0")
    return run


def failed(outcomes):
    return {name for name, passes in outcomes.items() if not all(passes)}


def square(x, fault=None):
    class Square(catena.FunctionNode):
        def forward(self, inputs):
            self.retain_inputs((0,))
            y = inputs[0] ** 2 + (fault == "value")
            return (numpy.asarray(y, inputs[0].dtype),)

        def backward(self, indexes, grad_outputs):
            (x,) = self.get_retained_inputs()
            slope = {"first": 3 * x, "second": 2 * x.array}.get(fault, 2 * x)
            return (grad_outputs[0] * slope,)

    return Square().apply((x,))[0]


class SquareCase(testing.function_link.FunctionTestBase):
    def generate_inputs(self):
        return (numpy.random.uniform(-1, 1, (3, 2)).astype(numpy.float32),)

    def forward_expected(self, inputs):
        return (inputs[0] ** 2,)


FAULTS = [
    (None, set()),
    ("value", {"forward"}),
    ("first", {"backward"}),
    ("second", {"double_backward"}),
]


@pytest.mark.parametrize(("fault", "failures"), FAULTS)
def test_function_test_case_fails_just_where_the_fault_is(run, fault, failures):
    class Case(SquareCase, testing.FunctionTestCase):
        def forward(self, inputs, device):
            return (square(inputs[0], fault),)

    outcomes = run(Case, on_cpu)
    assert set(outcomes) == {"forward", "backward", "double_backward"}
    assert failed(outcomes) == failures


def overwriting_square(x):
    y = x * x
    x.array[...] = 0
    return y


@pytest.mark.parametrize(
    ("f", "message"),
    [
        (lambda x: functions.cast(x * x, "d"), "Shapes or dtypes"),
        (lambda x: (x * x).reshape(6), "Shapes or dtypes"),
        (lambda x: (x * x).array, "tuple of variables"),
        (overwriting_square, "changed input 0"),
    ],
)
def test_function_test_case_checks_more_than_values(f, message):
    class Case(SquareCase):
        def forward(self, inputs, device):
            return (f(*inputs),)

    with pytest.raises(testing.FunctionTestError, match=message):
        Case().run_test_forward(testing.BackendConfig({}))


def test_inputs_at_a_kink_are_drawn_again():
    points = [1.0, 1e-4]

    class Case(testing.function_link.FunctionTestBase):
        dodge_nondifferentiable = True

        def generate_inputs(self):
            return (numpy.array([points.pop()]),)

        def forward(self, inputs, device):
            return (abs(inputs[0]),)

        def forward_expected(self, inputs):
            return (abs(inputs[0]),)

    Case().run_test_backward(testing.BackendConfig({}))
    assert points == []


@pytest.mark.parametrize(("fault", "failures"), FAULTS)
def test_unary_math_function_unittest(run, fault, failures):
    decorator = testing.unary_math_function_unittest(lambda x: square(x, fault), numpy.square)
    outcomes = run(unittest.TestCase, decorator)
    assert [len(passes) for passes in outcomes.values()] == [6, 6, 6]
    assert failed(outcomes) == {f"{name}_cpu" for name in failures}


def link_case(base, fault):
    class Scale(catena.Link):
        def __init__(self, initializer):
            super().__init__()
            if initializer is None or fault == "initializer":
                initializer = 1
            with self.init_scope():
                self.w = catena.Parameter(initializer)

        def forward(self, x):
            if not self.w.is_initialized:
                self.w.initialize(x.shape)
            return x * square(self.w, fault)

    class Case(base):
        param_names = ("w",)
        generate_inputs = SquareCase.generate_inputs

        def generate_params(self):
            return (catena.initializers.Normal(1),)

        def create_link(self, initializers):
            return Scale(*initializers)

        def forward_expected(self, link, inputs):
            return (inputs[0] * link.w.array**2,)

        def get_initializers(self):
            return ([testing.InitializerArgument(None, 1), 2, catena.initializers.Zero()],)

    return Case


@pytest.mark.parametrize(
    ("fault", "failures"), [(None, set()), ("first", {"backward"}), ("value", {"forward"})]
)
def test_link_test_case(run, fault, failures):
    outcomes = run(link_case(testing.LinkTestCase, fault), on_cpu)
    assert (set(outcomes), failed(outcomes)) == ({"forward", "backward"}, failures)


@pytest.mark.parametrize("fault", [None, "initializer"])
def test_link_initializers_test_case(run, fault):
    outcomes = run(link_case(testing.LinkInitializersTestCase, fault), on_cpu)
    assert outcomes == {"initializers": [fault is None]}


@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("is_right", [False, True])
def test_distribution_unittest(run, is_right, one_by_one):
    stats = pytest.importorskip("scipy.stats")
    spread = {"cdf", "entropy", "icdf", "log_cdf", "log_prob", "log_survival", "prob", "sample"}
    spread |= {"stddev", "survival", "variance"}

    class Case(testing.distribution_unittest):
        shape, sample_shape, is_variable, scipy_onebyone = (2,), (1,), True, one_by_one

        def setUp_configure(self):
            self.dist, self.scipy_dist = catena.distributions.Normal, stats.norm
            loc, scale = numpy.array([[0, 1], [1, 0.5]], numpy.float32)
            self.params = {"loc": loc, "scale": scale if is_right else 2 * scale}
            self.scipy_params = {"loc": loc, "scale": scale}
            self.test_targets = spread | {"mean", "support"}

        def sample_for_test(self):
            return numpy.array([[0.5, 0.25]], numpy.float32)

    outcomes = run(Case)
    assert len(outcomes) == 13
    assert failed(outcomes) == (set() if is_right else {f"{name}_cpu" for name in spread})


def test_stacked_decorators_give_each_combination_once(run):
    seen = []

    class Case(unittest.TestCase):
        def test_it(self, backend_config):
            seen.append((self.f(self.a), backend_config.autotune, backend_config.xp))

    backends = [{}, {"autotune": True}, {"use_cuda": True}, {"use_ideep": "always"}]
    run(
        Case,
        testing.inject_backend_tests(None, backends),
        testing.parameterize(*testing.product({"a": [1, 2]})),
        testing.parameterize({"f": lambda a: 10 * a}),
    )
    assert sorted(seen) == [(a, autotune, numpy) for a in (10, 20) for autotune in (False, True)]


@pytest.mark.parametrize(
    ("decorator", "runs"),
    [
        (testing.with_requires("numpy>=1.9,!=1.11.*", "chainer~=7.0"), True),
        (testing.with_requires("numpy<1.9"), False),
        (testing.with_requires("numpy", "not-installed-at-all"), False),
        (testing.without_requires("numpy"), False),
        (testing.without_requires("numpy==0.*"), True),
        (attr.slow, True),
        (attr.gpu, False),
        (attr.chainerx, False),
    ],
)
def test_a_skip_reaches_a_class_that_is_already_parameterized(run, decorator, runs):
    class Case(unittest.TestCase):
        def test_it(self): ...

    outcomes = run(Case, testing.parameterize({}, {}), decorator)
    assert outcomes == ({"it": [True, True]} if runs else {})


def test_products():
    pairs = testing.product({"b": [1, 2], "a": [3, 4]})
    assert [(each["a"], each["b"]) for each in pairs] == [(3, 1), (3, 2), (4, 1), (4, 2)]
    assert testing.product({"a,b": [(1, 2)], "c": [(3,)]}) == [{"a": 1, "b": 2, "c": (3,)}]
    assert testing.product_dict([{"a": 1}], [{"b": 2}]) == [{"a": 1, "b": 2}]
    assert testing.from_pytest_parameterize("a, b", [(1, 2)]) == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    ("decorator", "passes", "runs"),
    [
        (condition.retry(3), True, 3),
        (condition.retry(2), False, 2),
        (condition.repeat(3), False, 1),
        (condition.repeat_with_success_at_least(9, 2), True, 4),
    ],
)
def test_each_repetition_draws_other_data_even_with_a_fixed_seed(run, decorator, passes, runs):
    draws = []

    class Case(unittest.TestCase):
        def setUp(self):
            draws.append(numpy.random.rand())

        @decorator
        def test_it(self):
            assert len(draws) > 2

    assert run(Case) == {"it": [passes]}
    assert len(set(draws)) == len(draws) == runs


def test_fix_random_repeats_its_numbers_and_restores_the_generator():
    draw = testing.fix_random()(lambda: numpy.random.rand())
    numpy.random.seed(1)
    assert draw() == draw() == 0.5434049417909654
    assert numpy.random.rand() == 0.417022004702574


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(2, 2), (4, 2, 3), (3, 2), (0, 2, 2)])
def test_generate_matrix(shape, dtype):
    matrix = testing.generate_matrix(shape, dtype, singular_values=[3, 0.5])
    assert (matrix.shape, matrix.dtype) == (shape, dtype)
    values = numpy.linalg.svd(matrix, compute_uv=False)
    numpy.testing.assert_allclose(values, numpy.broadcast_to([3, 0.5], values.shape))


def test_assert_warns_and_patch():
    with testing.assert_warns(UserWarning):
        warnings.warn("expected", stacklevel=1)
    with pytest.raises(AssertionError, match="UserWarning"), testing.assert_warns(UserWarning):
        warnings.warn("another", FutureWarning, stacklevel=1)
    with testing.patch("os.path.basename") as spy:
        assert os.path.basename("a/b") == "b"
    spy.assert_called_once_with("a/b")


def test_save_and_load():
    source, target = catena.links.Linear(2, 1, initialW=3), catena.links.Linear(2, 1)
    testing.save_and_load_npz(source, target)
    assert target.W.array.tolist() == [[3, 3]]


def test_the_mock_updater_counts_epochs():
    seen = []
    trainer = testing.get_trainer_with_mock_updater((2, "epoch"), 1.5)
    trainer.extend(lambda t: seen.append((t.updater.epoch, t.updater.is_new_epoch)))
    trainer.run()
    assert seen == [(0, False), (1, True), (2, True)]


def test_importing_needs_no_pytest_mock_or_scipy():
    code = (
        "import sys, catena.testing;"
        "print({'pytest', 'mock', 'unittest.mock', 'scipy', 'cupy'} & set(sys.modules))"
    )
    env = {**os.environ, "PYTHONPATH": os.path.dirname(catena.__path__[0])}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True) == "set()\n"


@testing.parameterize({"n": 1}, {"n": 2})
@testing.fix_random()
@on_cpu
class TestAClassInTheStyleOfPytest:
    def setup_method(self, method):
        self.drawn = method.__name__, numpy.random.rand()

    def test_gets_everything(self, backend_config, tmp_path):
        assert self.n in (1, 2)
        assert self.drawn == ("test_gets_everything", 0.5434049417909654)
        assert (backend_config.xp, tmp_path.is_dir()) == (numpy, True)
