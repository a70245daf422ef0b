"""Files and folders are written whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from koeval._errors import InputError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """A place to write, which takes the place of `path` if the block ends well."""
    target = Path(path)
    try:
        if target.is_char_device() or target.is_fifo():  # such as /dev/stdout: never replace it
            yield target
            return
        target = target.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".koeval-") as folder:
            draft = Path(folder, target.name)
            yield draft
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: str | PathLike[str], text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode(encoding, "backslashreplace"))


def require_folder_of(path: Path) -> None:
    """For a check before long work."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
