"""Measures stack use, compile time and code size."""

from dataclasses import replace

from ..compiler import Job
from ..context import Context
from ..layers import Layer, square_pool
from ..report import Row, Section
from ..workload import Workload

# Each makes something large that scratch memory could depend on.
_STACK_PROBES = [
    square_pool("max", "nhwc", (1, 64, 64, 32), 3, 2),
    square_pool("avg", "nchw", (1, 8, 128, 128), 5, 1),
    square_pool("max", "nhwc", (1, 64, 64, 32), 31, 1),
    square_pool("avg", "nhwc", (1, 128, 300, 1), 101, 1),
    square_pool("avg", "nhwc", (1, 8, 70000, 1), 5, 1),
    square_pool("max", "nhwc", (1, 8, 4, 20000), 5, 1),
    replace(square_pool("max", "nhwc", (1, 16, 4000, 8), 9, 1), dynamic=True),
    Layer("mean", "mean", "f32", "nhwc", (1, 256, 256, 8)),
]
_CODE_WINDOW_SIZES = (3, 7, 15, 63, 255, 1023)


def measure_stack(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        variants = {"Stack": layer}
        if layer in _STACK_PROBES:
            variants["10x batch"] = layer.scaled(0, 10)
            variants["10x height"] = layer.scaled(layer.spatial_dims[0], 10)
        return {title: Job.of(variant) for title, variant in variants.items()}

    def measure(layer: Layer) -> Row:
        row: Row = {"Job": layer.describe()}
        for title, job in jobs(layer).items():
            runner = context.compiled(job, Workload(job.layer))
            row[title] = runner.measure_stack() / 1024
            row["Heap"] = row.get("Heap") or context.compiler.get(job).uses_heap()
        return row

    probes = context.tabulate(_STACK_PROBES, measure, jobs)
    listed = context.tabulate(context.layers, measure, jobs)
    rows = probes + listed
    sizes = ["Stack", "10x batch", "10x height"]
    section = Section(
        "KiB of stack written, for extreme shapes and for the three deepest layers.",
        ["Job", *sizes, "Heap"],
        probes + sorted(listed, key=lambda row: -row["Stack"])[:3],
    )
    depths = (row[size] for row in rows for size in sizes if size in row)
    section.aim_all("KiB of stack", depths, at_most=256)
    growth = (row[size] - row["Stack"] for row in probes for size in sizes[1:])
    # Another loop may spill a few more registers.
    section.aim_all("Growth with batch or height, in KiB", growth, at_most=1)
    section.aim_all("Use of the heap", (int(row["Heap"]) for row in rows), at_most=0)
    return section


def measure_compile_time(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        return {"Ours": Job.of(layer), "Stock": Job.of(layer, stock=True)}

    def measure(layer: Layer) -> Row:
        row: Row = {}
        for title, job in jobs(layer).items():
            kernel = context.compiler.get(job)
            row[f"{title}, ms"] = kernel.compile_seconds * 1000
            row[f"{title}, B"] = kernel.code_bytes()
        return row | {"Ours / stock": row["Ours, ms"] / row["Stock, ms"]}

    section = Section(
        "CPU time of `pool-compile` with start-up, and bytes of code and constants.",
        ["Layer", "Ours, ms", "Stock, ms", "Ours / stock", "Ours, B", "Stock, B"],
        context.tabulate(context.layers, measure, jobs),
    )
    ratios = section.column("Ours / stock")
    section.aim_mean("Compile time, ours / stock", ratios, at_most=5)
    section.aim_all("Compile time, ours / stock", ratios, at_most=5)
    return section


def measure_code_size(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        sizes = _CODE_WINDOW_SIZES
        return {f"{n}x{n}": Job(replace(layer, window=(n, n))) for n in sizes}

    def measure(layer: Layer) -> Row:
        get = context.compiler.get
        return {title: get(job).code_bytes() for title, job in jobs(layer).items()}

    last = square_pool("max", "nhwc", (1, 2048, 2048, 32), 3, 1)
    first = square_pool("avg", "nchw", (1, 32, 2048, 2048), 3, 2)
    layers = [
        replace(last, name="max f32 nhwc"),
        replace(last, name="avg i8 nhwc", op="avg", type="i8"),
        replace(first, name="avg f32 nchw, stride 2"),
    ]
    titles = list(jobs(last))
    section = Section(
        "Bytes of code and constants by window, for a 2048x2048 image of 32 channels.",
        ["Layer", *titles],
        context.tabulate(layers, measure, jobs),
    )
    growth = (
        max(row[t] for t in titles[-2:]) / max(row[t] for t in titles[:-2])
        for row in section.rows
    )
    section.aim_all("Largest code beyond 63x63 / largest up to it", growth, at_most=2)
    return section
