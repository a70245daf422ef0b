"""Parquet files, and the folders of them that Spark, Dask and pandas write."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from koeval._errors import InputError
from koeval._input.layout import Records

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(path: Path, name: str) -> Records:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            records = (each for batch in file.iter_batches(4096) for each in batch.to_pylist())
            yield from ((f"row {number}", each) for number, each in enumerate(records, 1))
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name} as Parquet: {error}") from error


def read_parts(folder: Path, files: Sequence[Path]) -> Records:
    """A folder called `model=base` gives its rows that column, as text, so that 001 stays 001."""
    for file in sorted(files, key=_by_number):
        pairs = (map(unquote, part.split("=", 1)) for part in file.parent.parts if "=" in part)
        partition = {key: None if value == _NULL_PARTITION else value for key, value in pairs}
        for where, record in read_parquet(folder / file, str(folder / file)):
            yield f"{file}, {where}", {**partition, **record}


def _by_number(file: Path) -> str:
    """Part 10 comes after part 9, or rows without ids would be paired wrongly."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), str(file))
