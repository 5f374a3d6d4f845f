"""The parts of the benchmark, in the order in which they run."""

from collections.abc import Callable

from ..context import Context
from ..report import Section
from . import comparison, plugin, resources, runtime, scaling

SECTIONS: dict[str, Callable[[Context], Section]] = {
    "layers": comparison.measure_layers,
    "window": scaling.measure_window,
    "dynamic": scaling.measure_dynamic,
    "batch": scaling.measure_batch,
    "threads": scaling.measure_threads,
    "stack": resources.measure_stack,
    "compile": resources.measure_compile_time,
    "code": resources.measure_code_size,
    "plugin": plugin.measure_plugin,
    "l2": runtime.measure_l2,
    "models": runtime.measure_models,
}
