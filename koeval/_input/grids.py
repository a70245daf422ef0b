"""Cells in rows, from a CSV file or a sheet: find the header, and make records of the rest."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from koeval._errors import InputError, first_few
from koeval._input import names
from koeval._input.layout import INDEX, Layout, Records

HEAD_ROWS = 50  # the header must be among these

Line = tuple[str, Sequence[Any]]  # a place and its cells


def known_names(cells: Sequence[Any], layout: Layout) -> int:
    """How many different column names the cells hold."""
    given = set(map(names.plain, layout.names()))
    short = {names.plain(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return sum(name in given or names.is_known(name) for name in short)


def header_place(head: Sequence[Line], layout: Layout) -> int:
    """The first row with the most known names; of two such rows, a title is the narrower."""
    merits = [(known_names(cells, layout), min(2, _filled(cells))) for _, cells in head]
    return merits.index(max(merits))


def records_of(lines: Iterable[Line], name: str, layout: Layout, warnings: list[str]) -> Records:
    lines = iter(lines)
    if not (head := list(islice(lines, HEAD_ROWS))):
        return
    place = header_place(head, layout)
    header = [str(cell).strip() for cell in head[place][1]]
    named = [(n, column) for n, column in enumerate(header) if not names.is_unnamed(column)]
    if twice := [column for n, column in named if column in header[:n]]:
        raise InputError(f"{name} has more than one column called {first_few(twice)}.")
    if any(_filled(cells) >= max(1, len(named)) for _, cells in head[:place]):
        warnings.append(f"{name}: the header is at {head[place][0]}; rows above it are left out.")
    width = named[-1][0] + 1 if named else 0
    index = [(0, INDEX)] if named and named[0][0] else []
    gap = None
    for where, cells in chain(head[place + 1 :], lines):
        if not _filled(cells) and not (len(header) == 1 and cells):
            gap = gap or where
            continue
        if gap and len(header) == 1:
            raise InputError(
                f"{name}, {gap} is blank. In a table of one column that may be an empty text or "
                "no row at all: add an id column, or delete the row."
            )
        if len(cells) < width or _filled(cells[width:]):
            raise InputError(
                f"{name}, {where} has {len(cells)} cells, and the header has {width}. "
                "A text that holds the separator or a line break needs double quotes."
            )
        if len(named) > 1 and all(cells[n] == column for n, column in named):
            warnings.append(f"{name}: the header is repeated further down; that row is left out.")
            continue
        yield where, {column: cells[n] for n, column in index + named}


def _filled(cells: Sequence[Any]) -> int:
    return sum(not isinstance(cell, str) or bool(cell.strip()) for cell in cells)
