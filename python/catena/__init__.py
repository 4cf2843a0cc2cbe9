"""Catena: define-by-run deep learning, with the API of Chainer 7."""

import gc
from typing import TYPE_CHECKING

from catena import (
    _bridge,
    _core,
    backend,
    configuration,
    errors,
    function,
    function_hook,
    function_node,
    variable,
)
from catena._backprop import backward, grad, hessian, hvp, jacobian, jvp
from catena._lazy import lazy_members
from catena.backend import (
    get_array_types,
    get_cpu_array_types,
    get_device,
    is_arrays_compatible,
    using_device,
)
from catena.configuration import (
    DebugMode,
    config,
    force_backprop_mode,
    get_compute_mode,
    get_dtype,
    global_config,
    is_debug,
    mixed16,
    mixed_precision,
    no_backprop_mode,
    set_debug,
    using_config,
)
from catena.function import Function, FunctionAdapter
from catena.function_hook import FunctionHook, get_function_hooks
from catena.function_node import FunctionNode
from catena.variable import Parameter, Variable, as_array, as_variable

if TYPE_CHECKING:
    from catena import (
        backends,
        computational_graph,
        cuda,
        dataset,
        datasets,
        device_resident,
        distributed,
        distribution,
        distributions,
        exporters,
        function_hooks,
        functions,
        gradient_check,
        graph_optimizations,
        initializer,
        initializers,
        iterators,
        link,
        link_hook,
        link_hooks,
        links,
        memory_layouts,
        models,
        optimizer,
        optimizer_hooks,
        optimizers,
        reporter,
        sequential,
        serializer,
        serializers,
        testing,
        training,
        types,
        utils,
    )
    from catena._runtime import (
        Profiler,
        from_dlpack,
        instruction_set,
        num_threads,
        print_runtime_info,
        release_memory,
        set_num_threads,
    )
    from catena._static_graph import CarriedState, static_code, static_graph
    from catena.backends.cuda import should_use_cudnn, should_use_cudnn_tensor_core
    from catena.device_resident import DeviceResident
    from catena.distribution import Distribution, cross_entropy, kl_divergence, register_kl
    from catena.initializer import Initializer
    from catena.link import Chain, ChainList, Link
    from catena.link_hook import LinkHook
    from catena.optimizer import GradientMethod, Optimizer, UpdateRule
    from catena.reporter import (
        DictSummary,
        Reporter,
        Summary,
        get_current_reporter,
        report,
        report_scope,
    )
    from catena.sequential import Sequential
    from catena.serializer import AbstractSerializer, Deserializer, Serializer

__version__ = _core.version()
disable_experimental_feature_warning = False

__getattr__, __dir__ = lazy_members(
    __name__,
    submodules="""
        backends computational_graph cuda dataset datasets device_resident distributed distribution
        distributions exporters function_hooks functions gradient_check graph_optimizations
        initializer initializers iterators link link_hook link_hooks links memory_layouts models
        optimizer optimizer_hooks optimizers reporter sequential serializer serializers testing
        training types utils
    """.split(),
    members={
        "_runtime": "Profiler from_dlpack instruction_set num_threads print_runtime_info "
        "release_memory set_num_threads",
        "_static_graph": "CarriedState static_code static_graph",
        "backends.cuda": "should_use_cudnn should_use_cudnn_tensor_core",
        "device_resident": "DeviceResident",
        "distribution": "Distribution cross_entropy kl_divergence register_kl",
        "initializer": "Initializer",
        "link": "Chain ChainList Link",
        "link_hook": "LinkHook",
        "optimizer": "GradientMethod Optimizer UpdateRule",
        "reporter": "DictSummary Reporter Summary get_current_reporter report report_scope",
        "sequential": "Sequential",
        "serializer": "AbstractSerializer Deserializer Serializer",
    },
)

gc.callbacks.append(_core.note_collection)
