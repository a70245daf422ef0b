"""Reads CSV files and Excel workbooks: finds the header, and leaves out titles and totals."""

import csv
import datetime
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile, zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple
from warnings import catch_warnings, simplefilter
from zipfile import ZIP_DEFLATED, ZipFile

from koeval._input import names
from koeval._input.table import INDEX, Place, ReadOptions, Records, Unreadable
from koeval._util.errors import InputError, first_few, unknown
from koeval._util.files import open_text
from koeval._util.limits import MAX_ROW_CHARACTERS
from koeval._util.messages import _

HEAD_ROWS = 50  # the header must be among these

Cells = Sequence[Any]
Line = tuple[Place, Cells]
Pair = tuple[str, str]  # a column's names in a header of two rows


class Merged(str):
    """The text of a merged cell, in each row below its first."""


class MergedAcross(Merged):
    """The text of a merged cell, in each column after its first."""


class View(NamedTuple):
    """The cells of a row that make one record. Systems side by side have a view each."""

    columns: Sequence[tuple[int, str]]  # positions and names
    fixed: Mapping[str, str]  # fields that come from the header

    def record(self, cells: Cells) -> dict[str, Any]:
        record = {name: cells[position] for position, name in self.columns}
        return {**self.fixed, **record} if self.fixed else record


# CSV and TSV.


def read_csv(path: Path, name: str, options: ReadOptions, warnings: list[str]) -> Records:
    separator = _separator(path, options)[0]
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    unquoted = separator == "\t" and _quotes_are_text(path, options)
    with open_text(path, options.encoding, newline="") as file:
        reader = _csv_reader(file, separator, unquoted=unquoted)
        yield from _records(_csv_lines(reader, name), name, options, warnings)


def has_header(path: Path, options: ReadOptions) -> bool:
    """Whether a text file is really a table, as Excel's "Unicode text" is."""
    separator, (known, width) = _separator(path, options)
    if separator == "\t":
        return known > 0 and width > 1
    # Sentences have commas too, so only the first line can be such a header.
    with open_text(path, options.encoding) as file:
        first = next((line for line in file if line.strip()), "")
    return _header_score(_split(first, separator) or [], options)[0] > 1


def _csv_reader(lines: Iterable[str], separator: str, *, unquoted: bool = False) -> Any:
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
    )


def _csv_lines(reader: Any, name: str) -> Iterator[Line]:
    place = Place("line", 1)
    try:
        for cells in reader:
            yield place, cells
            place = Place("line", reader.line_num + 1)
    except csv.Error as error:
        hint = _("A double quote may be left open, or not be doubled.")
        raise place.error(name, f"{error}. " + hint) from None


def _separator(path: Path, options: ReadOptions) -> tuple[str, tuple[int, int]]:
    """The separator that gives the best header, and that header's score."""
    with open_text(path, options.encoding, newline="") as file:
        head = list(islice(file, HEAD_ROWS))
    scores = {}
    for separator in "\t,;|" if path.suffix == ".tsv" else ",\t;|":
        rows = (_split(line, separator) or line.split(separator) for line in head)
        found = ((_header_score(cells, options)[0], min(2, len(cells))) for cells in rows)
        scores[separator] = max(found, default=(0, 0))
    return max(scores.items(), key=lambda item: item[1])


def _split(line: str, separator: str) -> list[str] | None:
    with suppress(csv.Error):
        return list(next(_csv_reader([line], separator)))
    return None


def _quotes_are_text(path: Path, options: ReadOptions) -> bool:
    """Scripts write TSV with no quoting. Then each line is a row, and some quote is unmatched."""
    widths: set[int] = set()
    stray_quote = False
    with open_text(path, options.encoding, newline="") as file:
        for line in file:
            if "\t" in line or (widths and line.strip()):
                widths.add(line.count("\t"))
                stray_quote |= '"' in line and _split(line, "\t") is None
    return stray_quote and len(widths) <= 1


# Excel.

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+[0-9]+:[A-Z]+[0-9]+)"')
# Only a cell or row with an explicit position (r) can be removed without shifting the others.
_EMPTY_CELLS = re.compile(rb'(?:<c r="[^>/]*(?:/>|></c>))+')
_EMPTY_ROW = re.compile(rb'<row r="[^>/]*(?:/>|></row>)')


def read_workbook(path: Path, name: str, options: ReadOptions, warnings: list[str]) -> Records:
    from openpyxl import load_workbook

    try:
        with catch_warnings():
            simplefilter("ignore", UserWarning)  # about styles and extensions, which we never use
            book, merges = _without_empty_cells(path)
            values = load_workbook(io.BytesIO(book), read_only=True, data_only=True)
            formulas = load_workbook(io.BytesIO(book), read_only=True)
            title = _choose_sheet(values, formulas, name, options)
            rows = dict(_sheet_rows(values[title], formulas[title]))
            for area in merges.get(values[title]._worksheet_path, ()):
                _fill_merged(rows, area)
    except InputError:
        raise
    except Exception as error:  # zipfile, the XML parser and openpyxl each have their own
        problem = _("Cannot read {path} as an Excel workbook: {reason}.", path=name, reason=error)
        raise InputError(problem) from error
    yield from _records(_sheet_lines(rows), name, options, warnings)


def _without_empty_cells(path: Path) -> tuple[bytes, dict[str, list[str]]]:
    """A copy of the workbook, and each sheet's merged areas, which openpyxl's fast mode omits.

    Colouring a column can leave millions of empty cells, and openpyxl makes an object of each.
    """
    copy = io.BytesIO()
    merges: dict[str, list[str]] = {}
    with ZipFile(path) as book, ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as slim:
        for member in book.namelist():
            with book.open(member) as source, slim.open(member, "w", force_zip64=True) as target:
                if not re.search(r"worksheets/[^/]+\.xml$", member):
                    shutil.copyfileobj(source, target)
                    continue
                for xml in _whole_rows(source):
                    merges.setdefault(member, []).extend(map(bytes.decode, _MERGE.findall(xml)))
                    target.write(_EMPTY_ROW.sub(b"", _EMPTY_CELLS.sub(b"", xml)))
    return copy.getvalue(), merges


def _whole_rows(sheet: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while block := sheet.read(1 << 22):
        rows, end, rest = (rest + block).rpartition(b"row>")
        yield rows + end
    yield rest


def _choose_sheet(values: Any, formulas: Any, name: str, options: ReadOptions) -> str:
    titles: list[str] = [sheet.title for sheet in values.worksheets]
    if options.sheet is not None:
        if options.sheet not in titles:
            raise unknown(_("sheet of {path}", path=name), options.sheet, titles)
        return options.sheet
    scores = {}
    for title in titles:
        head = islice(_sheet_rows(values[title], formulas[title]), HEAD_ROWS)
        scores[title] = min(2, max((_header_score(row[1], options)[0] for row in head), default=-1))
    best = [title for title in titles if scores[title] == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 0:
        problem = _("{path} has several tables: {names}.", path=name, names=first_few(best))
        raise InputError(problem + " " + _("Name one with {option}.", option="--sheet"))
    return best[0]


def _sheet_rows(values: Any, formulas: Any) -> Iterator[tuple[int, list[Any]]]:
    """The rows that hold something, with their numbers."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    for number, pair in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        cells = list(map(_as_shown, *pair))
        while cells and isinstance(cells[-1], str) and not cells[-1].strip():
            cells.pop()
        if cells:
            yield number, cells


def _as_shown(cell: Any, formula: Any) -> str | Unreadable:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if formula.data_type == "f" and value is None and cell.data_type == "n":
        return Unreadable(_("a formula that was never calculated ({text})", text=formula.value))
    if formula.data_type == "f" and cell.data_type == "e":
        return Unreadable(
            _("a formula that gave {value} ({text})", value=value, text=formula.value)
        )
    if isinstance(value, int) and re.fullmatch("0{2,}", cell.number_format):
        return str(int(value)).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(unescape(str(value)))


def _fill_merged(rows: dict[int, list[Any]], area: str) -> None:
    """Excel keeps a merged cell's text only in its first position."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(area)
    text = next(iter(rows.get(top, [])[left - 1 : left]), "")
    if text == "":
        return
    down, across = (Merged(text), MergedAcross(text)) if isinstance(text, str) else (text, text)
    for number in filter(rows.__contains__, range(top, bottom + 1)):
        cells = rows[number]
        cells += [""] * (left - len(cells))
        cells[left - 1 : right] = [text if number == top else down, *[across] * (right - left)]


def _sheet_lines(rows: dict[int, list[Any]]) -> Iterator[Line]:
    """The rows, all of one width. One blank line stands for a gap of any size."""
    width = max(map(len, rows.values()), default=0)
    last = 0
    for number, cells in rows.items():
        if number > last + 1:
            yield Place("row", last + 1), []
        yield Place("row", number), [*cells, *[""] * (width - len(cells))]
        last = number


# From rows of cells to records.

_UNIT = re.compile(
    r"\(.{1,20}\)|\[.{1,20}\]|단위.{0,15}|[-–%점초분원개회자건명]|m?s|sec|토큰|tokens"
)
_NUMBER = re.compile(r"[-+]?[0-9][0-9,./ ]*[%점초개건]?")
_TOTAL = re.compile(
    r"※.*|계|전체|.{0,10}?(합계|총계|소계|집계|통계|평균|총점|(문항|건) ?수|정답률|정확도"
    r"|통과율?|실패|total|average|mean|sum|count|accuracy)( ?점수|s)? ?([:：(].*|[0-9].{0,9})?",
    re.IGNORECASE,
)


def _records(
    lines: Iterator[Line], name: str, options: ReadOptions, warnings: list[str]
) -> Records:
    if not (head := list(islice(lines, HEAD_ROWS))):
        return
    start, end, views = _header([cells for place, cells in head], name, options)
    named = sorted({column for view in views for column in view.columns})
    if any(_filled(cells) >= max(1, len(named)) for place, cells in head[:start]):
        header = head[start][0].within(name)
        warnings.append(_("{place} is the header; rows above it are left out.", place=header))
    width = named[-1][0] + 1 if named else 0
    if named and named[0][0]:
        views = [View([(0, INDEX), *view.columns], view.fixed) for view in views]
    has_one_column = len(head[start][1]) == 1
    texts = [n for n, column in named if _holds_texts(column, options)] * (len(named) > 1)
    if head[end:] and _is_units(head[end][1], texts):
        end += 1
    gap = None  # the blank row since the last item
    left_out = []
    for place, cells in chain(head[end:], lines):
        if not _filled(cells) and not (has_one_column and cells):
            gap = gap or place
        elif gap and has_one_column:
            problem = _(
                "{place} is blank. In a table of one column that may be an empty text or no row at "
                "all: add an id column, or delete the row.",
                place=gap.within(name),
            )
            raise InputError(problem)
        elif _is_not_data(cells, named, texts, after_gap=bool(gap)):
            left_out.append(place.number)
        elif len(cells) < width or _filled(cells[width:]):
            problem = _(
                "{place} has {count} cells, and the header has {width}. A text that holds the "
                "separator or a line break needs double quotes.",
                place=place.within(name),
                count=len(cells),
                width=width,
            )
            raise InputError(problem)
        else:
            gap = None
            for view in views:
                yield place, view.record(cells)
    if left_out:
        warnings.append(
            _(
                "{path}: these rows hold totals, notes or the header, and are left out: {rows}.",
                path=name,
                rows=first_few(left_out),
            )
        )


def _holds_texts(column: str, options: ReadOptions) -> bool:
    is_named = names.plain(column) in map(names.plain, (*options.prediction, *options.reference))
    return is_named or names.is_a(column, *names.OUTPUT, "source", "text", "messages")


def _is_units(cells: Cells, texts: Sequence[int]) -> bool:
    """Whether the row under the header holds only units, such as (점) and (초)."""
    filled = {n: text for n, text in enumerate(_texts(cells)) if text}
    return bool(filled.keys() - set(texts)) and all(map(_UNIT.fullmatch, filled.values()))


def _is_not_data(
    cells: Cells, named: Sequence[tuple[int, str]], texts: Sequence[int], *, after_gap: bool
) -> bool:
    """Whether a row is the header again, a note or a total. `texts` are the columns of texts."""
    if len(named) > 1 and len(cells) > named[-1][0]:
        last, name = cells[named[-1][0]], named[-1][1]
        if last == name and all(cells[n] == column for n, column in named):
            return True
        if type(last) is MergedAcross and all(type(cells[n]) is type(last) for n, c in named[1:]):
            return True
        if not after_gap and all(map(cells.__getitem__, texts)):  # nearly every row ends here
            return False
    (first, label), *rest = [(n, text) for n, text in enumerate(_texts(cells)) if text]
    rest = [(n, text) for n, text in rest if not isinstance(cells[n], Merged | Unreadable)]
    # After a blank row, a total may have its figures in any column.
    if not texts or any(n in texts and not (after_gap and _NUMBER.fullmatch(t)) for n, t in rest):
        return False
    if not _TOTAL.fullmatch(label):
        is_id = re.fullmatch(r"[\w.-]*[0-9]", label)
        return after_gap and first not in texts and not is_id
    has_figure = any(_NUMBER.fullmatch(text) for n, text in rest)
    return first not in texts or after_gap or has_figure


# The header.


def repeated_columns(table: str, columns: Sequence[object]) -> InputError:
    return InputError(
        _("{table} has more than one column called {names}.", table=table, names=first_few(columns))
    )


def _header_score(cells: Cells, options: ReadOptions) -> tuple[int, int]:
    """How much a row looks like a header: its known names, then whether it has several cells."""
    short = {names.plain(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
    known = sum(names.is_known(name) or options.names_column(name) for name in short)
    return known, min(2, _filled(cells))


def _header(rows: Sequence[Cells], name: str, options: ReadOptions) -> tuple[int, int, list[View]]:
    """The row where the header starts, the row where the data starts, and how to read a row."""
    scores = [_header_score(cells, options) for cells in rows]
    best = scores.index(max(scores))
    width = max(map(len, rows))
    margin = next((n for n in range(width) if any(_filled(row[n : n + 1]) for row in rows)), 0)
    table = [row[margin:] for row in rows]
    tops = [top for top in (best, best - 1) if top >= 0 and _has_second_row(table[top:])]
    if len(tops) > 1 or (tops and _has_second_row(table[tops[0] + 1 :])):
        raise InputError(
            _("{path} has a header of more than two rows. Give it one row of names.", path=name)
        )
    if tops:
        pairs, height = _two_rows(table[tops[0] :])
        start, end = tops[0], tops[0] + height
        views = two_level_views([("", "")] * margin + pairs, options)
    else:
        start, end = best, best + 1
        views = [View(_one_row(rows[best], rows[end:]), {})]
    counts = Counter(column for position, column in views[0].columns)
    if twice := [column for column, count in counts.items() if count > 1]:
        raise repeated_columns(name, twice)
    return start, end, views


def _one_row(header: Cells, body: Sequence[Cells]) -> list[tuple[int, str]]:
    """A name that is merged over several columns of texts is numbered, as in 정답, 정답3."""
    columns = []
    for position, column in enumerate(_texts(header)):
        if not isinstance(header[position], MergedAcross):
            columns += [] if names.is_unnamed(column) else [(position, column)]
        elif any(_filled(cells[position : position + 1]) for cells in body):
            columns.append((position, f"{column}{position + 1}"))
    return columns


def _has_second_row(rows: Sequence[Cells]) -> bool:
    """Whether a header that starts in the first of these rows goes on in the second."""
    if len(rows) < 3 or not _filled(rows[0]) or not _filled(rows[1]):
        return False
    top, low, *body = rows
    if any(type(b) is Merged and _filled([a]) for a, b in zip(top, low, strict=False)):
        return True  # a name is merged over both rows
    if _repeats_an_output(low) and _filled(top) > 1:
        return not names.find(_texts(top), "prediction", "answer", "label")
    if not _filled(low[:1]):  # pandas leaves the corner over its index empty
        spans = any(isinstance(cell, MergedAcross) for cell in top)
        has_index = all(any(_texts(cells[:1])) for cells in body if _filled(cells))
        is_corner = spans or not _filled(top[:1])
        is_title = _filled(top) == 1 and (not spans or bool(_filled(top[:1])))
        return has_index and is_corner and not is_title and any(map(_filled, body))
    # The corner holds the levels' names, and pandas leaves the next row to the index.
    return _repeats_an_output(top) and _filled(top) > 1 and not _filled(body[0][1:])


def _repeats_an_output(cells: Cells) -> bool:
    outputs = [text for text in _texts(cells) if len(text) < 200 and names.is_output(text)]
    return len(set(outputs)) < len(outputs)


def _two_rows(rows: Sequence[Cells]) -> tuple[list[Pair], int]:
    """Each column's two names, and the number of rows that the header takes."""
    pairs: list[Pair] = []
    for top, low in zip_longest(_texts(rows[0]), _texts(rows[1]), fillvalue=""):
        was_merged = pairs and low and not top and not names.is_known(low)  # and saved as CSV
        pairs.append((pairs[-1][0] if was_merged else top, low))
    index = _index_names(pairs, rows[2])
    pairs[: len(index)] = [(each, "") for each in index]
    first = next((_texts(cells[:1]) for cells in rows[2:] if _filled(cells)), [])
    if first == ["0"] and len({*pairs[0]} - {""}) == 2:  # the levels' names, over a bare index
        pairs[0] = ("", "")
    return pairs, 3 if index else 2


def _index_names(pairs: Sequence[Pair], cells: Cells) -> list[str]:
    """Under a header of two rows, pandas writes the names of the index in a third."""
    found = list(takewhile(bool, _texts(cells)))
    if _filled(cells[len(found) :]) or len(found) >= len(pairs) or any(map(str.isdigit, found)):
        return []
    is_corner = not any(name for pair in pairs[: len(found)] for name in pair)
    return found if is_corner or all(map(names.is_known, found)) else []


def two_level_views(pairs: Sequence[Pair], options: ReadOptions) -> list[View]:
    """If one level says "prediction" more than once, the other level names the systems."""
    pairs = [
        ("" if names.is_unnamed(top) else top, "" if names.is_unnamed(low) or low == top else low)
        for top, low in pairs
    ]
    level, systems = (0, []) if options.prediction else _systems(pairs)
    shared = {n: pair for n, pair in enumerate(pairs) if any(pair) and pair[level] not in systems}
    columns = list(zip(shared, _flat_names(list(shared.values()), options), strict=True))
    views = []
    for system in systems:
        own = [(n, pair[1 - level]) for n, pair in enumerate(pairs) if pair[level] == system]
        views.append(View([*columns, *own], {"system": system}))
    return views or [View(columns, {})]


def _systems(pairs: Sequence[Pair]) -> tuple[int, list[str]]:
    """The level that names the systems, and their names."""
    for kinds in (["prediction"], ["answer", "label"], ["likely prediction", "likely answer"]):
        for level in (0, 1):
            found = [pair[level] for pair in pairs if names.is_a(pair[1 - level], *kinds)]
            systems = [name for name in found if name and not names.is_a(name, "reference")]
            if len(systems) == len(set(systems)) > 1:
                return level, systems
    return 0, []


def _flat_names(pairs: Sequence[Pair], options: ReadOptions) -> list[str]:
    """The name from one level where that is enough, and else both, as "top.low"."""
    counts = Counter(name for pair in pairs for name in pair)

    def score(name: str) -> tuple[bool, ...]:
        is_clear = names.is_a(name, "prediction", "reference")
        is_known, is_single = names.is_known(name), counts[name] == 1
        return options.names_column(name), is_known and is_single, is_clear, is_known, is_single

    flat: list[str] = []
    for number, (top, low) in enumerate(pairs, 1):
        name = max(filter(None, (low, top)), key=score)
        both = ".".join(filter(None, (top, low)))
        if options.names_column(both):
            name = both
        elif counts[name] > 1:
            name = f"{name}{number}" if names.is_a(name, "reference") else both
        flat.append(name)
    return flat


def _texts(cells: Cells) -> list[str]:
    return [str(cell).strip() for cell in cells]


def _filled(cells: Cells) -> int:
    """The number of non-empty cells, without the copies in merged cells."""
    return sum(
        bool(cell.strip()) if type(cell) is str else not isinstance(cell, Merged) for cell in cells
    )
