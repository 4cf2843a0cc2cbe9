"""The built-in probability distributions."""

from catena._module_views import add_module_views
from catena.distributions._continuous import (
    Beta,
    Cauchy,
    Chisquare,
    Exponential,
    Gamma,
    Gumbel,
    Laplace,
    LogNormal,
    Normal,
    Pareto,
    Uniform,
)
from catena.distributions._discrete import (
    Bernoulli,
    Categorical,
    Geometric,
    OneHotCategorical,
    Poisson,
)
from catena.distributions._independent import Independent
from catena.distributions._multivariate import Dirichlet, MultivariateNormal

_MODULES = """
    bernoulli beta categorical cauchy chisquare dirichlet exponential gamma geometric gumbel
    independent laplace log_normal multivariate_normal normal one_hot_categorical pareto poisson
    uniform
"""
add_module_views(__name__, dict.fromkeys(_MODULES.split(), ""))
