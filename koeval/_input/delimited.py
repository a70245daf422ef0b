"""CSV and TSV files, and files with one text a line."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from koeval._errors import InputError
from koeval._input import headings, spreadsheets
from koeval._input.layout import LINE, Layout, Records
from koeval._limits import MAX_ROW_CHARACTERS
from koeval._textfile import open_text

_SEPARATORS = ",\t;|"


def read_delimited(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    separator, _ = _separator(path, layout)
    literal = separator == "\t" and _quotes_are_text(path, layout)
    with open_text(path, layout.encoding, newline="") as file:
        yield from spreadsheets.records_of(
            _lines(file, name, separator, literal), name, layout, warnings
        )


def has_header(path: Path, layout: Layout) -> bool:
    """Whether a text file is really a table, as Excel's "Unicode text" is."""
    separator, (known, width) = _separator(path, layout)
    if separator == "\t":
        return known > 0 and width > 1
    # Sentences have commas too, so only the first line can be such a header.
    with open_text(path, layout.encoding) as file:
        first = next((line for line in file if line.strip()), "")
    return spreadsheets.known_names(_cells(first, separator) or [], layout) > 1


def read_lines(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    """Only a line feed ends a line, as for wc -l; a carriage return does if there is none."""
    with open_text(path, layout.encoding, newline="\n") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and len(line) < 30 and headings.is_text_column(line):
                warnings.append(f"{name} starts with {line.strip()!r}, which is read as a text.")
            old_mac = number == 1 and not line.endswith("\n")
            for part in line.removesuffix("\r").split("\r") if old_mac else [line.rstrip("\r\n")]:
                yield f"line {number}", {LINE: part}


def _lines(
    file: Iterable[str], name: str, separator: str, literal: bool
) -> Iterator[spreadsheets.Line]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    reader = csv.reader(
        file,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        strict=True,
        skipinitialspace=True,
    )
    number = 1
    try:
        for cells in reader:
            yield f"line {number}", cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: {error}. A double quote may be left open, or not be doubled."
        ) from None


def _separator(path: Path, layout: Layout) -> tuple[str, tuple[int, int]]:
    """The one under which some row has the most known names, and then the most cells."""
    with open_text(path, layout.encoding, newline="") as file:
        head = list(islice(file, spreadsheets.HEAD_ROWS))
    merits = {}
    for separator in sorted(_SEPARATORS, key=lambda each: each != "\t" or path.suffix != ".tsv"):
        rows = [_cells(line, separator) or line.split(separator) for line in head]
        known = [(spreadsheets.known_names(cells, layout), len(cells)) for cells in rows]
        merits[separator] = max(known, key=lambda each: (each[0], min(2, each[1])), default=(0, 0))
    return max(merits.items(), key=lambda item: item[1])


def _cells(line: str, separator: str) -> list[str] | None:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, strict=True, skipinitialspace=True))
    return None


def _quotes_are_text(path: Path, layout: Layout) -> bool:
    """Scripts write TSV with no quoting. Then each line is a row, and some quote makes no sense."""
    widths: set[int] = set()
    stray_quote = False
    with open_text(path, layout.encoding, newline="") as file:
        for line in file:
            if "\t" in line or (widths and line.strip()):
                widths.add(line.count("\t"))
                stray_quote |= '"' in line and _cells(line, "\t") is None
    return stray_quote and len(widths) <= 1
