"""Step 1: read a file, a folder, standard input or a data frame as a table."""

from __future__ import annotations

import html
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Union
from urllib.parse import unquote

from koeval._input import json_files, names, sheets
from koeval._input.table import INDEX, LINE, Format, Place, ReadOptions, Records, Table, as_json
from koeval._text.validation import plain_value
from koeval._util.arrays import is_frame, pd
from koeval._util.errors import InputError, os_reason
from koeval._util.files import open_text
from koeval._util.messages import _

Origin = Union[str, PathLike[str], "pd.DataFrame"]

STANDARD_INPUT = "-"
_FORMATS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), Format.JSON),
    **dict.fromkeys((".csv", ".tsv"), Format.CSV),
    **dict.fromkeys((".xlsx", ".xlsm"), Format.EXCEL),
    **dict.fromkeys((".parquet", ".pq"), Format.PARQUET),
    **dict.fromkeys((".srt", ".vtt", ".smi", ".ass", ".ssa"), Format.SUBTITLES),
}
_NOT_READ = (".xls", ".gz", ".zip", ".bz2", ".xz", ".zst", ".pkl", ".hwp", ".docx", ".pdf", ".ods")
# Hidden files, and what macOS, Spark and Hugging Face keep beside the data.
_NOT_DATA = re.compile(r"\.|__MACOSX|_temporary$|_delta_log$|dataset_infos?\.json$")
_SUBTITLE_START = re.compile(r"WEBVTT|[0-9]+:[0-9:]+,[0-9]+-->")  # with white space removed
_HANGUL_ESCAPE = re.compile(r"\\u[a-dA-D][0-9a-fA-F]{3}")


def read_table(
    origin: Origin, options: ReadOptions | None = None, warnings: list[str] | None = None
) -> Table:
    """Any table, read whole. The reader's warnings are added to `warnings`."""
    with opened(origin, options or ReadOptions(), [] if warnings is None else warnings) as read:
        table = read()
        return table.with_records(iter(list(table.records)))


@contextmanager
def opened(
    origin: Origin, options: ReadOptions, warnings: list[str]
) -> Iterator[Callable[[], Table]]:
    """Gives a function that streams the table from its start, as often as it is called."""
    if is_frame(origin):
        yield lambda: _decoded(Table(_("The data frame"), Format.FRAME, _frame(origin, options)))
        return
    if not isinstance(origin, str | PathLike):
        raise InputError(_("Give a path or a data frame, not {type}.", type=type(origin).__name__))
    path, is_standard_input = Path(origin), str(origin) == STANDARD_INPUT
    name = _("Standard input") if is_standard_input else str(origin)
    with tempfile.TemporaryDirectory() as folder:
        try:
            if is_standard_input or path.is_fifo():
                path = _copy_of_pipe(path, Path(folder, "input"))
        except OSError as error:
            problem = _("Cannot read {path}: {reason}.", path=path, reason=os_reason(error))
            raise InputError(problem) from error
        choose = _folder_reader if path.is_dir() else _file_reader
        format, read = choose(path, name, options, warnings)
        yield lambda: _decoded(Table(name, format, read()))


def _copy_of_pipe(pipe: Path, copy: Path) -> Path:
    """A pipe can be read only once, and finding the format takes several passes."""
    source = nullcontext(sys.stdin.buffer) if str(pipe) == STANDARD_INPUT else pipe.open("rb")
    with source as stream, copy.open("wb") as target:
        shutil.copyfileobj(stream, target)
        if not target.tell():
            raise InputError(_("Nothing came from {path}.", path=pipe))
    return copy


def _file_reader(
    path: Path, name: str, options: ReadOptions, warnings: list[str]
) -> tuple[Format, Callable[[], Records]]:
    if not path.exists():
        raise InputError(_("There is no file or folder {path}.", path=name))
    if (suffix := path.suffix.lower()) in _NOT_READ:
        problem = _("koeval does not read {suffix} files.", suffix=suffix)
        raise InputError(name + ": " + problem + " " + _("Unpack it, or save it as CSV."))
    format = _FORMATS.get(suffix)
    if format not in (Format.EXCEL, Format.PARQUET):
        with open_text(path, options.encoding) as file:
            options = replace(options, encoding=file.encoding)  # found once for all passes
            start = "".join(file.read(1000).split())
        if format is None and start.startswith(('{"', '[{"')):
            format = Format.JSON
        if format is None and _SUBTITLE_START.match(start):
            format = Format.SUBTITLES
    format = format or (Format.CSV if sheets.has_header(path, options) else Format.LINES)
    readers = {
        Format.CSV: partial(sheets.read_csv, path, name, options, warnings),
        Format.EXCEL: partial(sheets.read_workbook, path, name, options, warnings),
        Format.JSON: partial(json_files.read_json, path, name, options, warnings),
        Format.LINES: partial(_lines, path, name, options, warnings),
        Format.PARQUET: partial(_parquet, path, name),
        Format.SUBTITLES: partial(_subtitles, path, name, options),
    }
    return format, readers[format]


def _folder_reader(
    folder: Path, name: str, options: ReadOptions, warnings: list[str]
) -> tuple[Format, Callable[[], Records]]:
    files: dict[Format | None, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        inside = path.relative_to(folder)
        if path.is_file() and not any(map(_NOT_DATA.match, inside.parts)):
            files.setdefault(_FORMATS.get(path.suffix.lower()), []).append(inside)
    if Format.JSON in files:
        if Format.PARQUET in files:
            warnings.append(
                _("{path} holds JSON and Parquet files; only the JSON is read.", path=name)
            )
        return Format.JSON, partial(_json_folder, folder, files[Format.JSON], options, warnings)
    if Format.PARQUET in files:
        return Format.PARQUET, partial(_parquet_folder, folder, files[Format.PARQUET])
    raise InputError(_("The folder {path} holds no JSON or Parquet files.", path=name))


def _json_folder(
    folder: Path, files: Sequence[Path], options: ReadOptions, warnings: list[str]
) -> Records:
    for file in files:
        path = folder / file
        for place, record in json_files.read_json(path, str(path), options, warnings, file.stem):
            yield place._replace(file=str(file)), record


def _parquet_folder(folder: Path, files: Sequence[Path]) -> Records:
    """A subfolder `model=base` gives its rows that column, as text, so that 001 stays 001."""

    def by_number(file: Path) -> str:  # part 10 comes after part 9
        return re.sub("[0-9]+", lambda number: number[0].zfill(20), str(file))

    for file in sorted(files, key=by_number):
        pairs = (map(unquote, part.split("=", 1)) for part in file.parent.parts if "=" in part)
        partition = {k: None if v == "__HIVE_DEFAULT_PARTITION__" else v for k, v in pairs}
        for place, record in _parquet(folder / file, str(folder / file)):
            yield place._replace(file=str(file)), {**partition, **record}


def _parquet(path: Path, name: str) -> Records:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            records = (each for batch in file.iter_batches(4096) for each in batch.to_pylist())
            yield from ((Place("row", number), each) for number, each in enumerate(records, 1))
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        problem = _("Cannot read {path} as Parquet: {reason}", path=name, reason=error)
        raise InputError(problem) from error


def _lines(path: Path, name: str, options: ReadOptions, warnings: list[str]) -> Records:
    """Lines end at LF, as for wc -l. In a file with no LF, they end at CR."""
    with open_text(path, options.encoding, newline="\n") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and len(line) < 30 and names.is_output(line):
                text = line.strip()
                warnings.append(
                    _("{path} starts with {text!r}, which is read as a text.", path=name, text=text)
                )
            old_mac = number == 1 and not line.endswith("\n")
            for part in line.removesuffix("\r").split("\r") if old_mac else [line.rstrip("\r\n")]:
                yield Place("line", number), {LINE: part}


def _subtitles(path: Path, name: str, options: ReadOptions) -> Records:
    import pysubs2

    with open_text(path, options.encoding) as file:
        content = file.read()
    try:
        cues = pysubs2.SSAFile.from_string(content)
    except (pysubs2.Pysubs2Error, ValueError) as error:
        problem = _("Cannot read {path} as subtitles: {reason}", path=name, reason=error)
        raise InputError(problem) from error
    for number, cue in enumerate((cue for cue in cues if not cue.is_comment), 1):
        text = cue.plaintext
        if cues.format == "vtt":  # pysubs2 leaves in word times, and the notes between cues
            text = html.unescape(re.sub("<[0-9:.]+>", "", text.partition("\n\n")[0]))
        yield Place("record", number), {"start": cue.start / 1000, LINE: " ".join(text.split())}


def _frame(frame: pd.DataFrame, options: ReadOptions) -> Records:
    if frame.columns.has_duplicates:
        twice = list(frame.columns[frame.columns.duplicated()])
        raise sheets.repeated_columns(_("The data frame"), twice)
    labels = frame.index.tolist()
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    views = [sheets.View(list(enumerate(map(str, frame.columns))), {})]
    if frame.columns.nlevels > 1:
        pairs = [(".".join(filter(None, map(str, c[:-1]))), str(c[-1])) for c in frame.columns]
        views = sheets.two_level_views(pairs, options)
    for label, cells in zip(labels, frame.itertuples(index=False, name=None), strict=True):
        values = list(map(plain_value, cells))
        for view in views:
            yield Place("row", label), {**view.record(values), INDEX: label}


def _decoded(table: Table) -> Table:
    """Some tools, such as Langfuse, save every cell as JSON, with its quotes and escapes.

    Quotation marks alone could be part of the texts. So a table is decoded only if it has escaped
    Hangul, or JSON in both `input` and `output`.
    """
    columns = [column for column in table.columns if _holds_json(table, column)]
    is_trace = {"input", "output"} <= set(columns)
    if not is_trace and not any(_HANGUL_ESCAPE.search("".join(table.texts(c))) for c in columns):
        return table
    return table.with_records(
        (place, {k: _decoded_cell(v, is_trace) if k in columns else v for k, v in record.items()})
        for place, record in table.records
    )


def _holds_json(table: Table, column: str) -> bool:
    cells = (record.get(column) for record in table.head)
    filled = (cell for cell in cells if not isinstance(cell, str | None) or cell)
    return all(_json_cell(cell) is not None for cell in filled) and table.is_filled(column)


def _json_cell(cell: object) -> Any:
    if isinstance(cell, str) and cell.startswith(('"', "{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return None


def _decoded_cell(cell: Any, is_trace: bool) -> Any:
    value = _json_cell(cell)
    if is_trace and isinstance(value, dict):
        if "role" in value:
            return value
        if len(fields := names.find(value, *names.OUTPUT, "messages", "source")) == 1 == len(value):
            return value[fields[0]]  # such as {"answer": "네"}
    if isinstance(value, str):
        return value
    return as_json(value) if value and _HANGUL_ESCAPE.search(cell) else cell
