"""Extensions of a trainer: evaluation, logs, plots, schedules and snapshots."""

from catena._module_views import add_module_views
from catena.training.extensions import snapshot_writers, util
from catena.training.extensions._observers import (
    FailOnNonNumber,
    MicroAverage,
    observe_lr,
    observe_value,
)
from catena.training.extensions._shifts import (
    ExponentialShift,
    InverseShift,
    LinearShift,
    MultistepShift,
    PolynomialShift,
    StepShift,
    WarmupShift,
)
from catena.training.extensions._snapshot import snapshot, snapshot_object
from catena.training.extensions.computational_graph import DumpGraph, unchain_variables
from catena.training.extensions.evaluator import Evaluator
from catena.training.extensions.log_report import LogReport
from catena.training.extensions.parameter_statistics import ParameterStatistics
from catena.training.extensions.plot_report import PlotReport
from catena.training.extensions.print_report import PrintReport
from catena.training.extensions.progress_bar import ProgressBar
from catena.training.extensions.variable_statistics_plot import VariableStatisticsPlot

dump_graph = DumpGraph

_VIEWS = """
    exponential_shift fail_on_nonnumber inverse_shift linear_shift micro_average multistep_shift
    polynomial_shift step_shift value_observation variable_unchain warmup_shift
"""
add_module_views(__name__, dict.fromkeys(_VIEWS.split(), ""))
