"""The choice of reader for a file, a folder, standard input or a data frame."""

from __future__ import annotations

import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Union

from koeval._errors import InputError, first_few
from koeval._input import delimited, jsonfiles, parquet
from koeval._input.headers import View, views_of
from koeval._input.layout import INDEX, Format, Layout, Records, Table
from koeval._input.workbook import read_workbook
from koeval._pandas import is_frame, pd
from koeval._text.validation import plain_value
from koeval._textfile import open_text

Origin = Union[str, PathLike[str], "pd.DataFrame"]
Reader = Callable[[], Records]

STANDARD_INPUT = "-"
_UNREAD = (".xls", ".gz", ".zip", ".bz2", ".xz", ".zst", ".pkl", ".hwp", ".docx", ".pdf", ".ods")
_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Format.JSON),
    **dict.fromkeys((".csv", ".tsv"), Format.CSV),
    **dict.fromkeys((".xlsx", ".xlsm"), Format.EXCEL),
    **dict.fromkeys((".parquet", ".pq"), Format.PARQUET),
}
_READERS: dict[Format, Callable[[Path, str, Layout, list[str]], Records]] = {
    Format.JSON: jsonfiles.read_json,
    Format.CSV: delimited.read_delimited,
    Format.LINES: delimited.read_lines,
    Format.EXCEL: read_workbook,
    Format.PARQUET: lambda path, name, *_: parquet.read_parquet(path, name),
}
# Hidden files, and what macOS, Spark and Hugging Face keep beside the data.
_NOT_DATA = re.compile(r"\.|__MACOSX|_temporary$|_delta_log$|dataset_infos?\.json$")


@contextmanager
def opened(origin: Origin, layout: Layout, warnings: list[str]) -> Iterator[Callable[[], Table]]:
    """A function that reads the table from its start, as often as it is called."""
    if is_frame(origin):
        yield lambda: Table("The data frame", Format.FRAME, _frame_records(origin, layout))
        return
    if not isinstance(origin, str | PathLike):
        raise InputError(f"Give a path or a data frame, not {type(origin).__name__}.")
    path = Path(origin)
    name = "Standard input" if str(origin) == STANDARD_INPUT else str(origin)
    with tempfile.TemporaryDirectory() as folder:
        if str(origin) == STANDARD_INPUT or _is_pipe(path):
            path = _spooled(origin, Path(folder, "input"))
        format, read = _reader(path, name, layout, warnings)
        yield lambda: Table(name, format, read())


def _is_pipe(path: Path) -> bool:
    try:
        return path.is_fifo()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _spooled(origin: str | PathLike[str], copy: Path) -> Path:
    """A pipe is copied to disk, because finding its format takes more than one pass."""
    with copy.open("wb") as target:
        if str(origin) == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, target)
        else:
            with Path(origin).open("rb") as pipe:
                shutil.copyfileobj(pipe, target)
        if not target.tell():
            raise InputError(f"Nothing came from {origin}.")
    return copy


def _reader(path: Path, name: str, layout: Layout, warnings: list[str]) -> tuple[Format, Reader]:
    if path.is_dir():
        return _folder_reader(path, layout, warnings)
    if not path.exists():
        raise InputError(f"There is no file or folder {name}.")
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise InputError(
            f"{name}: koeval does not read {suffix} files. Unpack it, or save it as CSV."
        )
    format = _FORMATS.get(suffix)
    if format not in (Format.EXCEL, Format.PARQUET):
        with open_text(path, layout.encoding) as file:
            layout = replace(layout, encoding=file.encoding)  # found once for all passes
            start = "".join(file.read(1000).split())
        if format is None and start.startswith(('{"', '[{"')):
            format = Format.JSON
    if format is None:
        format = Format.CSV if delimited.has_header(path, layout) else Format.LINES
    return format, partial(_READERS[format], path, name, layout, warnings)


def _folder_reader(folder: Path, layout: Layout, warnings: list[str]) -> tuple[Format, Reader]:
    files: dict[Format | None, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if path.is_file() and not any(map(_NOT_DATA.match, inside.parts)):
            files.setdefault(_FORMATS.get(path.suffix.lower()), []).append(inside)
    if Format.PARQUET in files:
        if Format.JSON not in files:
            return Format.PARQUET, partial(parquet.read_parts, folder, files[Format.PARQUET])
        warnings.append(f"{folder} holds JSON and Parquet files; only the JSON is read.")
    if Format.JSON not in files:
        raise InputError(f"The folder {folder} holds no JSON or Parquet files.")
    read = partial(jsonfiles.read_json_files, folder, files[Format.JSON], layout, warnings)
    return Format.JSON, read


def _frame_records(frame: pd.DataFrame, layout: Layout) -> Records:
    if frame.columns.has_duplicates:
        twice = first_few(list(frame.columns[frame.columns.duplicated()]))
        raise InputError(f"The data frame has more than one column called {twice}.")
    places = frame.index.tolist()
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    views = [View(list(enumerate(map(str, frame.columns))), {})]
    if frame.columns.nlevels > 1:
        pairs = [(".".join(filter(None, map(str, c[:-1]))), str(c[-1])) for c in frame.columns]
        views = views_of(pairs, layout)
    for place, cells in zip(places, frame.itertuples(index=False, name=None), strict=True):
        values = list(map(plain_value, cells))
        for view in views:
            yield f"row {place!r}", {**view.record(values), INDEX: place}
