"""Draws each layer's speed-up over its fastest peer."""

from pathlib import Path

from matplotlib.figure import Figure

from .report import Row, format_cell

_WON, _LOST, _FLOOR = "#2f6fb0", "#c8502e", "#444444"


def draw_chart(rows: list[Row], subtitle: str, path: Path) -> None:
    groups = list(dict.fromkeys(row["Group"] for row in rows))
    panels = [[row for row in rows if row["Group"] == group] for group in groups]
    height = 1.8 + 0.24 * max(map(len, panels))
    figure = Figure(figsize=(6 * len(groups), height), layout="constrained")
    all_axes = figure.subplots(1, len(groups), sharex=True, squeeze=False)[0]
    for axes, group, panel in zip(all_axes, groups, panels, strict=True):
        panel.sort(key=lambda row: row["Speed-up"])
        places = range(len(panel))
        speed_ups = [row["Speed-up"] for row in panel]
        colours = [_WON if speed_up >= 1 else _LOST for speed_up in speed_ups]
        axes.barh(places, [s - 1 for s in speed_ups], left=1, color=colours)
        if "Floor" in panel[0]:
            limits = [row["Peer / floor"] for row in panel]
            label = "only moving the data"
            axes.plot(limits, places, "|", color=_FLOOR, markersize=9, label=label)
            axes.legend(loc="lower right", fontsize=8)
        axes.set_yticks(places, [row["Layer"] for row in panel], parse_math=False)
        figures = axes.secondary_yaxis("right")
        figures.set_yticks(places, [f"{format_cell(s)}×" for s in speed_ups])
        figures.tick_params(length=0)
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.axvline(1, color=_FLOOR, linewidth=0.8)
        axes.grid(axis="x", alpha=0.25)
        axes.set_axisbelow(True)
        axes.margins(y=0.01)
        axes.set_title(f"{group.title()} layers", fontsize=10)
    figure.suptitle("Speed-up over each layer's fastest library, on one thread")
    figure.supxlabel(subtitle, fontsize=8, wrap=True)
    figure.savefig(path, dpi=110)
