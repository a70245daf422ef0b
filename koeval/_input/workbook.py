"""Excel workbooks."""

import datetime
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any
from warnings import catch_warnings, simplefilter

from koeval._errors import InputError, first_few, unknown
from koeval._input import grids
from koeval._input.layout import Layout, Records, Unreadable

_ZERO_PADDED = re.compile("0{2,}")


def read_workbook(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    import openpyxl

    try:
        with ExitStack() as stack, catch_warnings():
            simplefilter("ignore", UserWarning)  # about styles and extensions, which we never use
            values, formulas = (
                openpyxl.load_workbook(stack.enter_context(path.open("rb")), True, data_only=cached)
                for cached in (True, False)
            )
            title = _sheet(values, formulas, name, layout)
            lines = list(_lines(values[title], formulas[title]))
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        raise InputError(f"Cannot read {name} as an Excel workbook: {error}.") from error
    width = max((len(cells) for _, cells in lines), default=0)
    filled_out = (
        (w, [*cells, *[""] * (width - len(cells))] if cells else []) for w, cells in lines
    )
    yield from grids.records_of(filled_out, name, layout, warnings)


def _sheet(values: Any, formulas: Any, name: str, layout: Layout) -> str:
    titles: list[str] = [sheet.title for sheet in values.worksheets]
    if layout.sheet is not None:
        if layout.sheet not in titles:
            raise unknown(f"sheet of {name}", layout.sheet, titles)
        return layout.sheet
    merits = {}
    for title in titles:
        head = islice(_lines(values[title], formulas[title]), grids.HEAD_ROWS)
        merits[title] = min(2, max((grids.known_names(c, layout) for _, c in head), default=-1))
    best = [title for title in titles if merits[title] == max(merits.values())]
    if len(best) > 1 and merits[best[0]] > 0:
        raise InputError(f"{name} has several tables: {first_few(best)}. Name one with --sheet.")
    return best[0]


def _lines(values: Any, formulas: Any) -> Iterator[grids.Line]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    for number, pair in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        cells = list(map(_shown, *pair))
        while cells and cells[-1] == "":
            cells.pop()
        yield f"row {number}", cells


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
