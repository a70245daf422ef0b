"""Text and grids that fit a terminal. Users' text is never read as markup or as control codes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from koeval._util.errors import shown
from koeval._util.messages import translate

GAP = 2  # between columns
WIDTH = 100  # when there is no terminal to measure


class Bold(str):
    """A cell whose value is the best, or cannot be told from the best."""


class Grid(NamedTuple):
    """The first `labels` columns are text and the rest are numbers. An empty row is a rule.

    A header may have a second line, after a newline.
    """

    header: list[str]
    rows: list[list[str]]
    labels: int = 1

    @property
    def widths(self) -> list[int]:
        return [
            max(
                cell_len(shown(cell))
                for cell in (
                    *translate(name).split("\n", 1),
                    *(row[place] for row in self.rows if row),
                )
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
    """Shortens the labels of the widest column by cutting their middle, if they stay distinct."""
    widths = grid.widths
    place = max(range(grid.labels), key=widths.__getitem__)
    room = widths[place] - (grid.width - width)
    if room < shortest:  # it will be paged, and half of a page is enough for labels
        room = max(shortest, width // 2 - sum(widths[: grid.labels]) + widths[place])
    if room >= widths[place]:
        return grid
    labels = {row[place] for row in grid.rows if row}
    for cells in range(room, widths[place]):
        short = {name: _shortened(shown(name), cells) for name in labels}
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


class Note(NamedTuple):
    text: str


class Verbatim(NamedTuple):
    """A line that is not wrapped, so that it can be copied."""

    text: str


class Quote(NamedTuple):
    heading: str
    lines: list[tuple[str, str]]  # a label and its text


Block = str | Note | Verbatim | Quote | Grid


def show(blocks: Iterable[Block]) -> None:
    console = Console()
    for line in lines(blocks, console.width):
        console.print(line, soft_wrap=True)


def as_text(blocks: Iterable[Block], width: int = WIDTH) -> str:
    return "\n".join(line.plain for line in lines(blocks, width)).rstrip()


def lines(blocks: Iterable[Block], width: int) -> list[Text]:
    found: list[Text] = []
    for block in blocks:
        if isinstance(block, Grid):
            for page in paged(narrowed(block, width), width):
                found += [*_table(page), Text()]
        elif isinstance(block, Quote):
            found += _wrapped(block.heading, width, "bold")
            room = max((cell_len(shown(label)) for label, _ in block.lines), default=0)
            for label, text in block.lines:
                margin = f"  {_padded(shown(label), room)}  "
                found += _wrapped(" ".join(translate(text).split()), width, margin=margin)
        elif isinstance(block, Verbatim):
            found.append(Text(shown(block.text)))
        elif isinstance(block, Note):
            found += _wrapped(block.text, width, "dim")
        else:
            found += _wrapped(block, width)
    for line in found:
        line.rstrip()
    return found


def _wrapped(text: str, width: int, style: str = "", margin: str = "") -> Iterator[Text]:
    room = max(10, width - cell_len(margin))
    for line in Text(shown(text), style).wrap(Console(), room, overflow="fold"):
        yield Text.assemble((margin, "dim"), line)
        margin = " " * cell_len(margin)


def _table(grid: Grid) -> Iterator[Text]:
    widths = grid.widths

    def line(cells: Iterable[str], style: str = "") -> Text:
        return Text(" " * GAP).join(
            Text(
                _padded(shown(cell), room, right=place >= grid.labels),
                "bold" if isinstance(cell, Bold) else style,
            )
            for place, (cell, room) in enumerate(zip(cells, widths, strict=False))
        )

    names, _, below = zip(*(translate(name).partition("\n") for name in grid.header), strict=True)
    yield line(names)
    if any(below):
        yield line(below, "dim")
    yield Text("─" * grid.width, "dim")
    yield from map(line, grid.rows)


def _padded(text: str, room: int, *, right: bool = False) -> str:
    padding = " " * (room - cell_len(text))
    return padding + text if right else text + padding
