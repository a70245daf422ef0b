"""A table for people, before it is set in any format."""

import math
from typing import NamedTuple

from rich.cells import cell_len

from koeval._errors import printable

GAP = 2


class Bold(str):
    """A cell whose value is the best, or cannot be told from the best."""


class Grid(NamedTuple):
    """The first `labels` columns are text and the rest are numbers. An empty row is a rule."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1

    @property
    def widths(self) -> list[int]:
        return [
            max(
                cell_len(printable(cell))
                for cell in (*name.split("\n", 1), *(row[place] for row in self.rows if row))
            )
            for place, name in enumerate(self.header)
        ]

    @property
    def width(self) -> int:
        return sum(self.widths) + GAP * (len(self.header) - 1)


def paged(grid: Grid, width: int) -> list[Grid]:
    """As many tables as it takes to fit the columns into the width. Each repeats the labels."""
    widths = [each + GAP for each in grid.widths]
    pages: list[list[int]] = []
    room = 0
    for place in range(grid.labels, len(widths)):
        if widths[place] > room:
            pages.append(list(range(grid.labels)))
            room = width + GAP - sum(widths[: grid.labels])
        pages[-1].append(place)
        room -= widths[place]
    tables = [
        [row and [row[n] for n in page] for row in [grid.header, *grid.rows]] for page in pages
    ]
    return [Grid(header, rows, grid.labels) for header, *rows in tables] or [grid]


def narrowed(grid: Grid, width: int, shortest: int = 16) -> Grid:
    """With the middle cut from its longest labels, as long as they stay different."""
    widths = grid.widths
    place = max(range(grid.labels), key=widths.__getitem__)
    room = widths[place] - (grid.width - width)
    if room < shortest:  # it will be paged, and half of a page is enough for labels
        room = max(shortest, width // 2 - sum(widths[: grid.labels]) + widths[place])
    if room >= widths[place]:
        return grid
    labels = {row[place] for row in grid.rows if row}
    for cells in range(room, widths[place]):
        short = {label: _shortened(printable(label), cells) for label in labels}
        if len(set(short.values())) == len(labels):
            rows = [
                row and [*row[:place], short[row[place]], *row[place + 1 :]] for row in grid.rows
            ]
            return grid._replace(rows=rows)
    return grid


def _shortened(text: str, cells: int) -> str:
    kept = min(len(text), cells)
    short = text
    while cell_len(short) > cells:
        kept -= 1
        short = f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
    return short


def number(value: float, percent: bool, sign: str = "") -> str:
    if math.isnan(value):
        return "–"
    if percent:
        return f"{100 * value:{sign}.1f}"
    return f"{value:{sign},.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3}f}"


def with_interval(value: float, low: float, high: float, percent: bool, sign: str = "") -> str:
    text = number(value, percent, sign)
    if math.isnan(low):
        return text
    return f"{text} [{number(low, percent, sign)}, {number(high, percent, sign)}]"
