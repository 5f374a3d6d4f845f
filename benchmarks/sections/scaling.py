"""Measures how our time follows the window, unknown sizes, batch and threads."""

import os
from collections.abc import Sequence
from dataclasses import replace

from ..compiler import Job
from ..context import Context
from ..layers import Layer, square_pool
from ..report import Row, Section
from ..timing import Failure, Runner, race
from ..workload import Workload

_WINDOW_SIZES = (3, 5, 9, 15, 31, 63)


def measure_window(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        return {f"{n}x{n}": Job(replace(layer, window=(n, n))) for n in _WINDOW_SIZES}

    def measure(layer: Layer) -> Row:
        runners = {
            title: [context.compiled(job, Workload(job.layer))]
            for title, job in jobs(layer).items()
        }
        times = race(runners, context.budget)
        return times | {"31x31 / 5x5": times["31x31"] / times["5x5"]}

    shapes = {"nhwc": (1, 128, 128, 32), "nchw": (1, 32, 128, 128)}
    layers = [
        replace(square_pool(op, layout, shape, 5, 1), name=f"{op} {layout}")
        for layout, shape in shapes.items()
        for op in ("max", "avg")
    ]
    section = Section(
        "Microseconds for a 128x128 f32 image of 32 channels, stride 1, SAME padding.",
        ["Layer", *jobs(layers[0]), "31x31 / 5x5"],
        context.tabulate(layers, measure, jobs),
    )
    section.aim_all("31x31 / 5x5", section.column("31x31 / 5x5"), at_most=3)
    return section


def measure_dynamic(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        return {
            "Static": Job(layer),
            "Dynamic": Job(layer, (0, *layer.spatial_dims)),
            "Channels too": Job(layer, tuple(range(len(layer.input)))),
        }

    def measure(layer: Layer) -> Row:
        times = race(context.compiled_all(jobs(layer), Workload(layer)), context.budget)
        return times | {
            f"{title} / static": times[title] / times["Static"]
            for title in ("Dynamic", "Channels too")
        }

    ratios = ["Dynamic / static", "Channels too / static"]
    section = Section(
        "Microseconds. Dynamic means that the batch and spatial sizes are unknown.",
        ["Layer", *jobs(context.layers[0]), *ratios],
        context.tabulate(context.layers, measure, jobs),
    )
    for ratio in ratios:
        section.aim_mean(ratio, section.column(ratio), at_most=1.3)
    return section


def measure_batch(context: Context) -> Section:
    ratio = "Our growth / floor's"

    def jobs(layer: Layer) -> dict[str, Job]:
        return {"": Job.of(layer), ", 10x": Job.of(layer.scaled(0, 10))}

    def measure(layer: Layer) -> Row:
        runners: dict[str, Sequence[Runner]] = {}
        for suffix, job in jobs(layer).items():
            work = Workload(job.layer)
            runners["Ours" + suffix] = [context.compiled(job, work)]
            runners["Floor" + suffix] = context.harness.floors(work)
        times = race(runners, context.budget)
        ours, floor = (times[f"{who}, 10x"] / times[who] for who in ("Ours", "Floor"))
        return times | {ratio: ours / floor}

    section = Section(
        "Microseconds with the layer's own batch and with ten times as much.",
        ["Layer", "Ours", "Ours, 10x", "Floor", "Floor, 10x", ratio],
        context.tabulate(context.layers, measure, jobs),
    )
    section.aim_mean(ratio, section.column(ratio), at_most=1.2)
    section.aim_all(ratio, section.column(ratio), at_most=1.2)
    return section


def measure_threads(context: Context) -> Section:
    def jobs(layer: Layer) -> dict[str, Job]:
        return {"One thread": Job.of(layer), "Two threads": Job.of(layer, threads=2)}

    def measure(layer: Layer) -> Row:
        work = Workload(layer)
        runners = context.compiled_all(jobs(layer), work)
        bits = {b"".join(map(bytes, runner.run())) for (runner,) in runners.values()}
        if len(bits) > 1:
            raise Failure("two threads give other bits than one")
        times = race({**runners, "Floor": context.harness.floors(work)}, context.budget)
        one = times["One thread"]
        return times | {
            "Speed-up": one / times["Two threads"],
            "Compute-bound": one > max(100, 2 * times["Floor"]),
        }

    section = Section(
        "Microseconds. Compute-bound layers take over 100 µs and over twice the floor.",
        ["Layer", "Floor", "One thread", "Two threads", "Speed-up", "Compute-bound"],
    )
    if len(os.sched_getaffinity(0)) < 2:
        section.notes.append("Not measured: there is only one core.")
        return section
    section.rows = context.tabulate(context.layers, measure, jobs)
    bound = [row["Speed-up"] for row in section.rows if row["Compute-bound"]]
    section.aim_mean("Speed-up on compute-bound layers", bound, at_least=1.6)
    section.aim_all("Speed-up on compute-bound layers", bound, at_least=1.6)
    section.aim_all("Speed-up on any layer", section.column("Speed-up"), at_least=0.9)
    return section
