"""Tools for testing functions, links and extensions, under unittest or pytest."""

from catena.testing import (
    array,
    attr,
    backend,
    condition,
    distribution_test,
    function_link,
    helper,
    matrix,
    parameterized,
    random,
    serializer,
    training,
    unary_math_function_test,
)
from catena.testing.array import assert_allclose
from catena.testing.backend import BackendConfig, inject_backend_tests
from catena.testing.distribution_test import distribution_unittest
from catena.testing.function_link import (
    FunctionTestCase,
    FunctionTestError,
    InitializerArgument,
    LinkInitializersTestCase,
    LinkTestCase,
    LinkTestError,
)
from catena.testing.helper import assert_warns, patch, run_module, with_requires, without_requires
from catena.testing.matrix import generate_matrix
from catena.testing.parameterized import (
    from_pytest_parameterize,
    parameterize,
    parameterize_pytest,
    product,
    product_dict,
)
from catena.testing.random import fix_random, generate_seed
from catena.testing.serializer import save_and_load, save_and_load_hdf5, save_and_load_npz
from catena.testing.training import get_trainer_with_mock_updater
from catena.testing.unary_math_function_test import unary_math_function_unittest
