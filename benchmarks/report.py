"""Holds the results, and writes them as Markdown."""

import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

# Maps column titles to values. A missing column is a dash.
Row = dict[str, Any]


@dataclass
class Goal:
    what: str
    measured: float
    bound: Literal["at least", "at most"]
    limit: float
    met: bool = field(init=False)

    def __post_init__(self) -> None:
        sign = 1 if self.bound == "at least" else -1
        self.met = sign * self.measured >= sign * self.limit


@dataclass
class Section:
    """One table, with the goals that it decides."""

    caption: str
    columns: list[str]
    rows: list[Row] = field(default_factory=list)
    goals: list[Goal] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def aim_mean(self, what: str, ratios: Iterable[float], **limit: float) -> None:
        """Sets a goal, `at_least` or `at_most`, for the geometric mean."""
        if values := list(ratios):
            what += f", geometric mean of {len(values)}"
            self._aim(what, statistics.geometric_mean(values), limit)

    def aim_all(self, what: str, figures: Iterable[float], **limit: float) -> None:
        """Sets a goal, `at_least` or `at_most`, for the worst figure."""
        if values := list(figures):
            worst = min(values) if "at_least" in limit else max(values)
            self._aim(f"{what}, worst of {len(values)}", worst, limit)

    def _aim(self, what: str, measured: float, limit: dict[str, float]) -> None:
        if "at_least" in limit:
            self.goals.append(Goal(what, measured, "at least", limit["at_least"]))
        else:
            self.goals.append(Goal(what, measured, "at most", limit["at_most"]))

    def column(self, title: str) -> list[Any]:
        return [row[title] for row in self.rows if title in row]


def format_cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return "-" if value is None else str(value).replace("|", "\\|")


def format_table(columns: list[str], rows: list[Row]) -> str:
    """Returns a table that also lines up as plain text, without empty columns."""
    formatted = []
    for title in columns:
        values = [row.get(title) for row in rows]
        if all(value is None for value in values):
            continue
        cells = [title, *map(format_cell, values)]
        width = max(3, *map(len, cells))
        is_text = any(isinstance(value, str | bool) for value in values)
        cells = [cell.ljust(width) if is_text else cell.rjust(width) for cell in cells]
        cells.insert(1, "-" * (width - 1) + ("-" if is_text else ":"))
        formatted.append(cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*formatted, strict=True))


def format_section(section: Section) -> str:
    goals = [
        {
            "Figure": goal.what,
            "Measured": goal.measured,
            "Goal": f"{goal.bound} {goal.limit:g}",
            "Met": goal.met,
        }
        for goal in section.goals
    ]
    parts = [
        section.caption if section.rows else "",
        format_table(section.columns, section.rows),
        *section.notes,
        format_table(["Figure", "Measured", "Goal", "Met"], goals),
    ]
    return "\n\n".join(filter(None, parts))


def replace_blocks(page: str, blocks: dict[str, str]) -> str:
    """Replaces what lies between <!-- begin NAME --> and <!-- end NAME -->."""
    for name, text in blocks.items():
        match = re.search(f"<!-- begin {name} -->(.*?)<!-- end {name} -->", page, re.S)
        if not match:
            raise ValueError(f"the page has no <!-- begin {name} --> and its end")
        page = f"{page[: match.start(1)]}\n{text}\n{page[match.end(1) :]}"
    return page
