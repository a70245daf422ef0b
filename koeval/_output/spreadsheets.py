"""Tables as data files. In a spreadsheet, no text becomes a formula."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from koeval._saved.storage import to_json
from koeval._text.validation import is_missing
from koeval._util.arrays import pd
from koeval._util.errors import InputError
from koeval._util.files import replacing, write_text
from koeval._util.messages import _

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_EXCEL_ROWS = 1_048_576
_EXCEL_CHARACTERS = 32_767


def suffix_of(path: Path, known: tuple[str, ...]) -> str:
    if path.suffix.lower() not in known:
        raise InputError(
            _(
                "Cannot tell the format of {path}. End its name in {suffixes}.",
                path=path,
                suffixes=", ".join(known),
            )
        )
    return path.suffix.lower()


def save_table(table: pd.DataFrame, path: Path) -> None:
    suffix = suffix_of(path, TABLE_SUFFIXES)
    if suffix in (".csv", ".tsv"):
        # Without the byte order mark, Korean Excel reads the file as CP949.
        write_text(path, delimited(table, "," if suffix == ".csv" else "\t"), "utf-8-sig")
    elif suffix == ".json":
        write_text(path, to_json(table.to_dict("records")) + "\n")
    elif suffix == ".jsonl":
        write_text(path, "".join(to_json(row) + "\n" for row in table.to_dict("records")))
    else:
        with replacing(path) as draft:
            if suffix == ".xlsx":
                write_workbook({"rows": table}, draft)
                return
            try:
                table.to_parquet(draft, index=False)
            except (ValueError, TypeError, NotImplementedError) as error:
                raise InputError(
                    _("Parquet cannot hold these rows: {error}. Use .jsonl.", error=error)
                ) from error


def delimited(table: pd.DataFrame, separator: str = ",") -> str:
    """CSV or TSV. A text that looks like a formula gets an apostrophe before it."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [f"'{cell}" if _would_run(cell) else cell for cell in row] for row in _rows(table)
    )
    return text.getvalue()


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook

    contents = {title: excel_rows(title, table) for title, table in tables.items()}
    book = Workbook(write_only=True)
    for title, rows in contents.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in rows:
            sheet.append([excel_cell(sheet, value) for value in row])
    book.save(path)


def excel_cell(sheet: Any, value: object) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, _for_xml(value))
    if isinstance(cell.value, str):
        cell.data_type = "s"  # openpyxl would take "=1+1" for a formula
    return cell


def _would_run(cell: object) -> bool:
    return isinstance(cell, str) and bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _for_xml(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _NOT_IN_XML.sub(lambda sign: f"_x{ord(sign[0]):04X}_", value)


def excel_rows(title: str, table: pd.DataFrame, instead: str = ".jsonl") -> list[list[Any]]:
    """The header and the rows, if they fit a sheet. `instead` is a format that holds long texts."""
    rows = list(_rows(table))
    if len(rows) > _EXCEL_ROWS:
        raise InputError(
            _(
                "An Excel sheet holds {limit:,} rows. Save {table} as .csv.",
                limit=_EXCEL_ROWS,
                table=title,
            )
        )
    for number, row in enumerate(rows):
        if any(len(str(_for_xml(cell))) > _EXCEL_CHARACTERS for cell in row):
            raise InputError(
                _(
                    "Row {row} of {table} has a text over the {limit:,} characters "
                    "that an Excel cell holds. Save it as {suffix}.",
                    suffix=instead,
                    row=number,
                    table=title,
                    limit=_EXCEL_CHARACTERS,
                )
            )
    return rows


def _rows(table: pd.DataFrame) -> Iterator[list[Any]]:
    yield list(map(str, table.columns))
    for row in table.itertuples(index=False, name=None):
        yield list(map(_cell, row))


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict):
        return to_json(value)
    if is_missing(value):
        return None
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, int | float) and math.isfinite(value) else str(value)
