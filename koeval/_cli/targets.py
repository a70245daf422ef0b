"""No output may replace an input, under whatever name or link, nor another output."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from koeval._errors import InputError
from koeval._input.tables import STANDARD_INPUT
from koeval._safe_writing import require_folder_of

_READ_IN_FOLDERS = ("*.json*", "*.parquet")


def require_free(
    targets: Iterable[Path], names: Iterable[str | None], specs: Iterable[str]
) -> None:
    """`names` are of the files and folders that are read. Specs may name more in their options."""
    in_specs = [value.strip() for spec in specs for value in re.findall("=([^,]*)", spec)]
    taken = {each for name in [*names, *in_specs] if name for each in _read_through(name)}
    for path in targets:
        require_folder_of(path)
        if (identity := _identity(path)) in taken:
            raise InputError(f"Writing {path} would replace an input or another output.")
        taken.add(identity)


def _read_through(name: str) -> Iterator[object]:
    if name == STANDARD_INPUT:
        with suppress(OSError, AttributeError):  # it may be closed, or no file
            status = os.fstat(sys.stdin.fileno())
            yield status.st_dev, status.st_ino
        return
    yield _identity(Path(name))
    if os.path.isdir(name):  # noqa: PTH112 - Path's raises for an option too long to be a name
        for pattern in _READ_IN_FOLDERS:
            yield from map(_identity, Path(name).rglob(pattern))


def _identity(path: Path) -> object:
    """Its place on disk; or, if it is not there yet, its full name."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
