"""Measures a TOSA pool through stock mlir-opt, with and without our plugin."""

import numpy as np

from ..context import Context, check
from ..harness import NATIVE_SOURCES, NativeRunner, load_library, run_tool
from ..layers import Array, Layer, square_pool
from ..report import Row, Section
from ..sources import tosa_source
from ..timing import race
from ..workload import Workload

_STOCK = [
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor)",
    "canonicalize",
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}",
    "buffer-results-to-out-params{modify-public-functions hoist-static-allocs}",
    "buffer-deallocation-pipeline",
    "convert-linalg-to-affine-loops",
    "canonicalize",
    "func.func(llvm-request-c-wrappers)",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-vector-to-llvm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
_PIPELINES = {
    "Stock": _STOCK,
    "Plugin": ["convert-tosa-to-pool", "convert-pool-to-affine", *_STOCK],
}


def _describe_memref(array: Array) -> Array:
    strides = [stride // array.itemsize for stride in array.strides]
    address = array.ctypes.data
    return np.array([address, address, 0, *array.shape, *strides], np.int64)


def _compile(context: Context, title: str, work: Workload) -> NativeRunner:
    folder = context.scratch / f"tosa-{work.layer.name}-{title.lower()}"
    folder.mkdir(exist_ok=True)
    source, lowered, llvm = (folder / n for n in ("in.mlir", "out.mlir", "kernel.ll"))
    source.write_text(tosa_source(work.layer))
    flags = [f"--pass-pipeline=builtin.module({','.join(_PIPELINES[title])})"]
    if title == "Plugin":
        plugin = context.build / "lib/PoolPlugin.so"
        flags[:0] = [f"--load-{kind}-plugin={plugin}" for kind in ("dialect", "pass")]
    run_tool("mlir-opt-22", *flags, source, "-o", lowered)
    run_tool("mlir-translate-22", "--mlir-to-llvmir", lowered, "-o", llvm)
    # The stock lowering pads by calling upstream's runtime.
    libraries = run_tool("llvm-config-22", "--libdir").strip()
    runtime = f"-L{libraries}", "-lmlir_c_runner_utils", "-rpath", libraries
    caller = NATIVE_SOURCES / "memref.c"
    library = load_library(folder / "kernel.so", llvm, caller, *runtime)
    memrefs = map(_describe_memref, [work.input, *work.outputs])
    runner = context.harness.bind([(library.runKernel, *memrefs)], work.outputs)
    check(runner, work)
    return runner


def measure_plugin(context: Context) -> Section:
    def measure(layer: Layer) -> Row:
        work = Workload(layer)
        runners = {title: [_compile(context, title, work)] for title in _PIPELINES}
        times = race(runners, context.budget)
        speed_up = times["Stock"] / times["Plugin"]
        return {"Job": layer.describe(), **times, "Speed-up": speed_up}

    layers = [
        square_pool("max", "nhwc", (1, 112, 112, 64), 3, 2),
        square_pool("max", "nhwc", (1, 20, 20, 256), 5, 1),
        square_pool("avg", "nhwc", (1, 35, 35, 256), 3, 1),
        square_pool("avg", "nhwc", (1, 56, 56, 128), 2, 2),
    ]
    return Section(
        "Microseconds for a TOSA pool that `mlir-opt` lowers and `clang -O3` compiles.",
        ["Job", *_PIPELINES, "Speed-up"],
        context.tabulate(layers, measure),
    )
