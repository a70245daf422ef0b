"""Excel workbooks."""

import datetime
import io
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any
from warnings import catch_warnings, simplefilter
from zipfile import ZIP_DEFLATED, ZipFile

from koeval._errors import InputError, first_few, unknown
from koeval._input import spreadsheets
from koeval._input.layout import Layout, Records, Unreadable

_ZERO_PADDED = re.compile("0{2,}")
_SHEET = re.compile(r"worksheets/[^/]+\.xml$")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
# Only what states its own place (r) can go without moving its neighbours.
_EMPTY_CELLS = re.compile(rb'(?:<c r="[^>/]*(?:/>|></c>))+')
_EMPTY_ROW = re.compile(rb'<row r="[^>/]*(?:/>|></row>)')


def read_workbook(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    import openpyxl

    try:
        with catch_warnings():
            simplefilter("ignore", UserWarning)  # about styles and extensions, which we never use
            book, merges = _without_empty_cells(path)
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(book), True, data_only=cached)
                for cached in (True, False)
            )
            title = _sheet(values, formulas, name, layout)
            rows = dict(_rows(values[title], formulas[title]))
            for area in merges.get(values[title]._worksheet_path, ()):
                _spread(rows, area)
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        raise InputError(f"Cannot read {name} as an Excel workbook: {error}.") from error
    yield from spreadsheets.records_of(_lines(rows), name, layout, warnings)


def _without_empty_cells(path: Path) -> tuple[bytes, dict[str, list[str]]]:
    """A copy of the workbook, and each sheet's merged areas, which openpyxl's fast mode omits.

    Colouring a column can leave millions of empty cells, and openpyxl makes an object of each.
    """
    copy = io.BytesIO()
    merges: dict[str, list[str]] = {}
    with ZipFile(path) as book, ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as slim:
        for member in book.namelist():
            with book.open(member) as source, slim.open(member, "w", force_zip64=True) as target:
                if not _SHEET.search(member):
                    shutil.copyfileobj(source, target)
                    continue
                for block in _whole_rows(source):
                    merges.setdefault(member, []).extend(map(bytes.decode, _MERGE.findall(block)))
                    target.write(_EMPTY_ROW.sub(b"", _EMPTY_CELLS.sub(b"", block)))
    return copy.getvalue(), merges


def _whole_rows(sheet: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := sheet.read(1 << 22):
        rows, end, rest = (rest + block).rpartition(b"row>")
        yield rows + end
    yield rest


def _sheet(values: Any, formulas: Any, name: str, layout: Layout) -> str:
    titles: list[str] = [sheet.title for sheet in values.worksheets]
    if layout.sheet is not None:
        if layout.sheet not in titles:
            raise unknown(f"sheet of {name}", layout.sheet, titles)
        return layout.sheet
    merits = {}
    for title in titles:
        head = islice(_rows(values[title], formulas[title]), spreadsheets.HEAD_ROWS)
        merits[title] = min(
            2, max((spreadsheets.known_names(c, layout) for _, c in head), default=-1)
        )
    best = [title for title in titles if merits[title] == max(merits.values())]
    if len(best) > 1 and merits[best[0]] > 0:
        raise InputError(f"{name} has several tables: {first_few(best)}. Name one with --sheet.")
    return best[0]


def _rows(values: Any, formulas: Any) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold something, by number."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    for number, pair in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        cells = list(map(_shown, *pair))
        while cells and isinstance(cells[-1], str) and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _spread(rows: dict[int, list[Any]], area: str) -> None:
    """Excel keeps a merged cell's text in its first place only."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(area)
    text = next(iter(rows.get(top, [])[left - 1 : left]), "")
    if text == "":
        return
    down, across = (
        (spreadsheets.Merged(text), spreadsheets.MergedAcross(text))
        if isinstance(text, str)
        else (text, text)
    )
    for number in filter(rows.__contains__, range(top, bottom + 1)):
        cells = rows[number]
        cells += [""] * (left - len(cells))
        cells[left - 1 : right] = [text if number == top else down, *[across] * (right - left)]


def _lines(rows: dict[int, list[Any]]) -> Iterator[spreadsheets.Line]:
    """All of one width. One blank line stands for a gap of any size."""
    width = max(map(len, rows.values()), default=0)
    last = 0
    for number, cells in rows.items():
        if number > last + 1:
            yield f"row {last + 1}", []
        yield f"row {number}", [*cells, *[""] * (width - len(cells))]
        last = number


def _shown(cell: Any, formula: Any) -> str | Unreadable:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None:
        if formula.data_type == "f" and cell.data_type == "n":
            return Unreadable(f"is a formula that was never calculated ({formula.value})")
        return ""
    if cell.data_type == "e" and formula.data_type == "f":
        return Unreadable(f"is a formula that failed with {value} ({formula.value})")
    if isinstance(value, int) and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(int(value)).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(unescape(value)) if isinstance(value, str) else str(value)
