"""Measures what people who stay on LiteRT should know."""

import statistics
from pathlib import Path

from ..compiler import Job
from ..context import Context, say
from ..layers import Layer, square_pool
from ..peers import PEER_TITLES
from ..report import Row, Section
from ..timing import Unsupported, race
from ..workload import Workload

_NO_LITERT = "Not measured: LiteRT with XNNPACK is not among the contenders."


def measure_l2(context: Context) -> Section:
    peers = [name for name in ("xnnpack", "litert") if name in context.peers]
    models = {"l2": "L2_POOL_2D", "square-avg-sqrt": "SQUARE, AVERAGE_POOL_2D, SQRT"}

    def measure(layer: Layer) -> Row:
        work = Workload(layer)
        runners = {PEER_TITLES[n]: context.peer_runners(n, work) for n in peers}
        runners["Ours"] = [context.compiled(Job(layer), work)]
        return {"Operators": models[layer.op], **race(runners, context.budget)}

    section = Section(
        "Microseconds for a 3x3 L2 pool of 1x28x28x256 f32 values, fused and not.",
        ["Operators", *(PEER_TITLES[name] for name in peers), "Ours"],
    )
    if "xnnpack" not in peers:
        section.notes.append(_NO_LITERT)
        return section
    layers = [square_pool(op, "nhwc", (1, 28, 28, 256), 3, 1) for op in models]
    section.rows = context.tabulate(layers, measure)
    if len(times := section.column("XNNPACK")) == 2:
        section.notes.append(
            "On LiteRT with XNNPACK, the fused operator takes "
            f"{times[0] / times[1]:.1f} times as long as the chain."
        )
    return section


def _measure_model(context: Context, path: Path) -> Row | None:
    from ..peers.litert import LiteRT, extract_pools

    litert = LiteRT(xnnpack=True)
    content = path.read_bytes()
    pools = extract_pools(content)
    if not pools:
        return None
    runners = {"model": [litert.load(content)]}
    runners |= {f"pool {i}": [litert.load(pool)] for i, pool in enumerate(pools)}
    times = race(runners, context.budget)
    whole = times.pop("model")
    return {
        "Model": path.name,
        "Pools": len(pools),
        "Whole model": whole,
        "Pooling": sum(times.values()),
        "Share, %": 100 * sum(times.values()) / whole,
    }


def measure_models(context: Context) -> Section:
    section = Section(
        "Microseconds on LiteRT with XNNPACK, for the models that have pools or means.",
        ["Model", "Pools", "Whole model", "Pooling", "Share, %"],
    )
    if "xnnpack" not in context.peers:
        section.notes.append(_NO_LITERT)
        return section
    if not context.models:
        section.notes.append("Not measured: name a folder of models with `--models`.")
        return section

    refused = []
    for path in sorted(context.models.glob("*.[tT][fF][lL][iI][tT][eE]")):
        say(f"  {path.name}")
        try:
            if row := _measure_model(context, path):
                section.rows.append(row)
        except Unsupported:
            refused.append(path.name)
    if shares := section.column("Share, %"):
        small, median = sum(s <= 3 for s in shares), statistics.median(shares)
        section.notes.append(
            f"Pooling takes 3% or less of the time in {small} of these {len(shares)} "
            f"models; the median is {median:.1f}%."
        )
    else:
        section.notes.append("The folder has no .tflite model with pooling that runs.")
    if refused:
        section.notes.append(f"LiteRT could not run {', '.join(refused)}.")
    return section
