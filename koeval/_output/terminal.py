"""Text that fits a terminal. Users' text is never read as markup or as control codes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from koeval._output.tables import GAP, Bold, Grid, narrowed, paged
from koeval._util.errors import shown
from koeval._util.messages import translate

WIDTH = 100  # when there is no terminal to measure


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
