"""Cells in rows, from a CSV file or a sheet: find the header, and make records of the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, takewhile, zip_longest
from typing import Any

from koeval._errors import InputError, first_few
from koeval._input import headings
from koeval._input.headers import View, views_of
from koeval._input.layout import INDEX, Layout, Records

HEAD_ROWS = 50  # the header must be among these

Cells = Sequence[Any]
Line = tuple[str, Cells]  # a place and its cells


class Merged(str):
    """The text of a merged cell, in each place that it covers but the first."""


class MergedAcross(Merged):
    """The same, to the right of its first column."""


def known_names(cells: Cells, layout: Layout) -> int:
    """How many different column names the cells hold."""
    given = set(map(headings.plain, layout.names()))
    short = {headings.plain(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    return sum(name in given or headings.is_known(name) for name in short)


def records_of(lines: Iterable[Line], name: str, layout: Layout, warnings: list[str]) -> Records:
    lines = iter(lines)
    if not (head := list(islice(lines, HEAD_ROWS))):
        return
    start, end, views = _header([cells for _, cells in head], name, layout)
    named = sorted({column for view in views for column in view.columns})
    if any(_filled(cells) >= max(1, len(named)) for _, cells in head[:start]):
        warnings.append(f"{name}: the header is at {head[start][0]}; rows above it are left out.")
    width = named[-1][0] + 1 if named else 0
    if named and named[0][0]:
        views = [View([(0, INDEX), *view.columns], view.fixed) for view in views]
    one_column = len(head[start][1]) == 1
    gap = None
    for where, cells in chain(head[end:], lines):
        if not _filled(cells) and not (one_column and cells):
            gap = gap or where
            continue
        if gap and one_column:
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
        elif len(named) > 1 and all(type(cells[n]) is MergedAcross for n, _ in named[1:]):
            warnings.append(f"{name}, {where} is one merged cell, and is left out.")
        else:
            for view in views:
                yield where, view.record(cells)


def _header(rows: Sequence[Cells], name: str, layout: Layout) -> tuple[int, int, list[View]]:
    """Where the header starts, where the data starts, and how a row is read."""
    # The first row with the most known names; of two such rows, a title is the narrower.
    merits = [(known_names(cells, layout), min(2, _filled(cells))) for cells in rows]
    place = merits.index(max(merits))
    width = max(map(len, rows))
    margin = next((n for n in range(width) if any(_filled(row[n : n + 1]) for row in rows)), 0)
    table = [row[margin:] for row in rows]
    tops = [top for top in (place, place - 1) if top >= 0 and _has_lower_level(table[top:])]
    if len(tops) > 1 or (tops and _has_lower_level(table[tops[0] + 1 :])):
        raise InputError(f"{name} has a header of more than two rows. Give it one row of names.")
    if tops:
        pairs, height = _two_levels(table[tops[0] :])
        start, end = tops[0], tops[0] + height
        views = views_of([("", "")] * margin + pairs, layout)
    else:
        start, end = place, place + 1
        views = [View(_one_level(rows[place], rows[end:]), {})]
    counts = Counter(column for _, column in views[0].columns)
    if twice := [column for column, count in counts.items() if count > 1]:
        raise InputError(f"{name} has more than one column called {first_few(twice)}.")
    return start, end, views


def _one_level(header: Cells, body: Sequence[Cells]) -> list[tuple[int, str]]:
    """A name that is merged over several columns of texts is numbered, as in 정답, 정답3."""
    columns = []
    for place, column in enumerate(_texts(header)):
        if not isinstance(header[place], MergedAcross):
            columns += [] if headings.is_unnamed(column) else [(place, column)]
        elif any(_filled(cells[place : place + 1]) for cells in body):
            columns.append((place, f"{column}{place + 1}"))
    return columns


def _has_lower_level(rows: Sequence[Cells]) -> bool:
    """Whether the second of these rows goes on with the header that the first begins."""
    if len(rows) < 3 or not _filled(rows[0]) or not _filled(rows[1]):
        return False
    top, low, *body = rows
    if any(
        type(below) is Merged and _filled([cell]) for cell, below in zip(top, low, strict=False)
    ):
        return True
    if _repeats_a_part(low) and _filled(top) > 1:
        return not {*map(headings.plain, _texts(top))} & {*headings.PREDICTION, *headings.EITHER}
    spanned = [n for n, cell in enumerate(top) if isinstance(cell, MergedAcross)]
    if not _filled(low[:1]):  # the corner over a pandas index
        has_index = all(any(_texts(cells[:1])) for cells in body if _filled(cells))
        is_corner = bool(spanned) or not _filled(top[:1])
        is_title = _filled(top) == 1 and (not spanned or bool(_filled(top[:1])))
        return has_index and is_corner and not is_title and any(map(_filled, body))
    # The corner holds the levels' names, and pandas leaves the next row to the index.
    return _repeats_a_part(top) and _filled(top) > 1 and not _filled(body[0][1:])


def _repeats_a_part(cells: Cells) -> bool:
    parts = [text for text in _texts(cells) if len(text) < 200 and headings.is_text_column(text)]
    return len(set(parts)) < len(parts)


def _two_levels(rows: Sequence[Cells]) -> tuple[list[tuple[str, str]], int]:
    """Each column's two names, and the number of rows that the header takes."""
    pairs: list[tuple[str, str]] = []
    for top, low in zip_longest(_texts(rows[0]), _texts(rows[1]), fillvalue=""):
        was_merged = pairs and low and not top and not headings.is_known(low)  # and saved as CSV
        pairs.append((pairs[-1][0] if was_merged else top, low))
    index = _index_names(pairs, rows[2])
    pairs[: len(index)] = [(each, "") for each in index]
    first = next((_texts(cells[:1]) for cells in rows[2:] if _filled(cells)), [])
    if first == ["0"] and len({*pairs[0]} - {""}) == 2:  # the levels' names, over a bare index
        pairs[0] = ("", "")
    return pairs, 3 if index else 2


def _index_names(pairs: Sequence[tuple[str, str]], cells: Cells) -> list[str]:
    """Under a header of two levels, pandas gives the names of the index a row of their own."""
    found = list(takewhile(bool, _texts(cells)))
    if _filled(cells[len(found) :]) or len(found) >= len(pairs) or any(map(str.isdigit, found)):
        return []
    is_corner = not any(name for pair in pairs[: len(found)] for name in pair)
    return found if is_corner or all(map(headings.is_known, found)) else []


def _texts(cells: Cells) -> list[str]:
    return [str(cell).strip() for cell in cells]


def _filled(cells: Cells) -> int:
    """How many cells have something of their own."""
    return sum(
        bool(cell.strip()) if type(cell) is str else not isinstance(cell, Merged) for cell in cells
    )
