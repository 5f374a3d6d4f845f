"""Compares our kernels with the peers, the stock lowering and the floor."""

import statistics
from collections.abc import Sequence

from ..compiler import Job
from ..context import Context
from ..layers import Layer
from ..peers import PEER_TITLES
from ..report import Row, Section
from ..timing import Failure, Runner, race
from ..workload import Workload

TITLES = {"floor": "Floor", "ours": "Ours", **PEER_TITLES, "stock": "Stock MLIR"}

# The speed-up that each group of layers aims at, on average and at worst.
_GOALS = {"core": (4.0, 0.95), "further": (2.5, 0.9)}


def _prepare(context: Context, name: str, work: Workload) -> Sequence[Runner]:
    if name == "floor":
        return context.harness.floors(work)
    if name == "ours":
        return [context.compiled(Job.of(work.layer), work)]
    if name != "stock":
        return context.peer_runners(name, work)
    try:
        return [context.compiled(Job.of(work.layer, stock=True), work)]
    except Failure as failure:
        context.fail(f"{work.layer.name}, stock lowering: {failure}")
        return []


def _measure(context: Context, layer: Layer) -> Row:
    work = Workload(layer)
    runners = {name: _prepare(context, name, work) for name in context.contenders}
    times = race(runners, context.budget)
    row: Row = {TITLES[name]: time for name, time in times.items()}
    row |= {"Group": layer.group, "Job": layer.describe()}
    if peers := [(times[name], name) for name in times if name in PEER_TITLES]:
        fastest, name = min(peers)
        row["Fastest peer"] = TITLES[name]
        if "ours" in times:
            row["Speed-up"] = fastest / times["ours"]
        if "floor" in times:
            row["Peer / floor"] = fastest / times["floor"]
    if "ours" in times and "floor" in times:
        row["Ours / floor"] = times["ours"] / times["floor"]
    if "ours" in times and "stock" in times:
        row["Stock / ours"] = times["stock"] / times["ours"]
    return row


def _summarize(section: Section, group: str) -> None:
    rows = [row for row in section.rows if row["Group"] == group]
    ratios = {
        "we are {:.2f} times as fast as the fastest peer": "Speed-up",
        "we are {:.1f} times as fast as stock MLIR": "Stock / ours",
        "the floor is {:.2f} times as fast as we are": "Ours / floor",
        "the floor is {:.2f} times as fast as the fastest peer": "Peer / floor",
    }
    means = "; ".join(
        text.format(statistics.geometric_mean(values))
        for text, column in ratios.items()
        if (values := [row[column] for row in rows if column in row])
    )
    if means:
        section.notes.append(f"{group.title()} layers, by geometric mean: {means}.")
    if group in _GOALS:
        speed_ups = [row["Speed-up"] for row in rows if "Speed-up" in row]
        what = f"Speed-up on {group} layers"
        section.aim_mean(what, speed_ups, at_least=_GOALS[group][0])
        section.aim_all(what, speed_ups, at_least=_GOALS[group][1])


def measure_layers(context: Context) -> Section:
    context.compiler.prefetch(
        Job.of(layer, stock=name == "stock")
        for layer in context.layers
        for name in context.contenders
        if name in ("ours", "stock")
    )
    section = Section(
        "Microseconds on one thread. The speed-up is over the layer's fastest peer.",
        ["Layer", "Job", *TITLES.values(), "Speed-up", "Ours / floor"],
        context.tabulate(context.layers, lambda layer: _measure(context, layer)),
    )
    for group in dict.fromkeys(section.column("Group")):
        _summarize(section, group)
    if section.column("Speed-up"):
        lost = [
            f"{row['Layer']} ({row['Speed-up']:.2f}, to {row['Fastest peer']})"
            for row in section.rows
            if row.get("Speed-up", 1) < 1
        ]
        section.notes.append(f"Layers that we lose: {', '.join(lost) or 'none'}.")
    return section
