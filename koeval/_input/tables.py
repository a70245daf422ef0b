"""The choice of reader for a file, a folder, standard input or a data frame."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import pandas as pd

from koeval._errors import InputError, first_few
from koeval._input import delimited, jsonfiles
from koeval._input.layout import INDEX, Layout, Records, Table
from koeval._input.workbook import read_workbook
from koeval._text.checks import plain_value
from koeval._textfile import open_text

Origin = str | PathLike[str] | pd.DataFrame
Reader = Callable[[Path, str, Layout, list[str]], Records]

STANDARD_INPUT = "-"
_UNREAD = (".xls", ".gz", ".zip", ".bz2", ".xz", ".zst", ".pkl", ".hwp", ".docx", ".pdf", ".ods")


@contextmanager
def opened(origin: Origin, layout: Layout, warnings: list[str]) -> Iterator[Callable[[], Table]]:
    """A function that reads the table from its start, as often as it is called."""
    if isinstance(origin, pd.DataFrame):
        yield lambda: Table("The data frame", _frame_records(origin))
        return
    if not isinstance(origin, str | PathLike):
        raise InputError(f"Give a path or a data frame, not {type(origin).__name__}.")
    path = Path(origin)
    name = "Standard input" if str(origin) == STANDARD_INPUT else str(origin)
    with tempfile.TemporaryDirectory() as folder:
        if str(origin) == STANDARD_INPUT or _is_pipe(path):
            path = _spooled(origin, Path(folder, "input"))
        reader = _reader(path, name, layout)
        yield lambda: Table(name, reader(path, name, layout, warnings))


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


def _reader(path: Path, name: str, layout: Layout) -> Reader:
    suffix = path.suffix.lower()
    if path.is_dir():
        return jsonfiles.read_folder
    if not path.exists():
        raise InputError(f"There is no file or folder {name}.")
    if suffix in _UNREAD:
        raise InputError(
            f"{name}: koeval does not read {suffix} files. Unpack it, or save it as CSV."
        )
    by_suffix: dict[str, Reader] = {
        **dict.fromkeys((".json", ".jsonl", ".ndjson"), jsonfiles.read_json),
        **dict.fromkeys((".csv", ".tsv"), delimited.read_delimited),
        **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
        **dict.fromkeys((".parquet", ".pq"), _read_parquet),
    }
    if suffix in by_suffix:
        return by_suffix[suffix]
    with open_text(path, layout.encoding) as file:
        start = "".join(file.read(1000).split())
    if start.startswith(('{"', '[{"')):
        return jsonfiles.read_json
    return delimited.read_delimited if delimited.has_header(path, layout) else delimited.read_lines


def _read_parquet(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            records = (each for batch in file.iter_batches(4096) for each in batch.to_pylist())
            yield from ((f"row {number}", each) for number, each in enumerate(records, 1))
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from error


def _frame_records(frame: pd.DataFrame) -> Records:
    if frame.columns.has_duplicates:
        twice = first_few(list(frame.columns[frame.columns.duplicated()]))
        raise InputError(f"The data frame has more than one column called {twice}.")
    places = frame.index.tolist()
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = list(map(str, frame.columns))
    for place, cells in zip(places, frame.itertuples(index=False, name=None), strict=True):
        yield (
            f"row {place!r}",
            {**dict(zip(columns, map(plain_value, cells), strict=True)), INDEX: place},
        )
