"""Tables for a terminal. Users' text is never read as markup or as control codes."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from koeval._errors import printable
from koeval._output.grid import Grid

WIDTH = 120  # when there is no terminal to measure


def show(console: Console, grids: Sequence[Grid], notes: Iterable[str] = ()) -> None:
    """A table wider than the terminal runs on, rather than have its numbers cut."""
    for grid in grids:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, name in enumerate(grid.header):
            lines = [printable(line) for line in name.split("\n")]
            cells = [printable(row[place]) for row in grid.rows if row]
            table.add_column(
                Text("\n".join(lines)),
                justify="left" if place < grid.labels else "right",
                min_width=max(map(cell_len, lines + cells)),
                no_wrap=True,
            )
        for row in grid.rows:
            table.add_row(*(Text(printable(cell).replace(" ", "\xa0")) for cell in row or [""]))
        unbounded = console.options.update(width=1_000_000)
        for line in console.render_lines(table, unbounded, pad=False):
            text = Text.assemble(*((s.text.replace("\xa0", " "), s.style or "") for s in line))
            text.rstrip()
            console.print(text, soft_wrap=True)
        console.print()
    for note in notes:
        console.print(Text(printable(note), "dim"), soft_wrap=True)


def as_text(grids: Sequence[Grid], notes: Iterable[str]) -> str:
    text = io.StringIO()
    show(Console(file=text, color_system=None, force_jupyter=False), grids, notes)
    return text.getvalue().rstrip()
