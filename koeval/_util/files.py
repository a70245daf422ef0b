"""Reads text files in any Korean encoding, and writes files whole or not at all."""

import codecs
import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TextIO

import charset_normalizer

from koeval._util.errors import InputError, os_reason, shortened
from koeval._util.messages import _

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def open_text(
    path: str | PathLike[str], encoding: str | None = None, newline: str | None = None
) -> Iterator[TextIO]:
    """Open a file for reading. Whatever stops that, then or later, becomes an InputError.

    Finding the encoding reads the whole file. To open it again, pass the first file's `encoding`.
    """
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError(_("{value} is not the path of a file.", value=shortened(path)))
    path = Path(path)
    try:
        if path.is_file() and not path.stat().st_size:
            raise InputError(_("{path} is empty.", path=path))
        name = codecs.lookup(encoding or _encoding_of(path)).name
        with path.open(encoding="utf-8-sig" if name == "utf-8" else name, newline=newline) as file:
            yield file
    except OSError as error:
        reason = os_reason(error)
        raise InputError(_("Cannot read {path}: {reason}.", path=path, reason=reason)) from error
    except UnicodeError as error:
        problem = _("{path} is damaged or mixes encodings: {reason}.", path=path, reason=error)
        raise InputError(problem) from error
    except LookupError as error:
        if type(error) is not LookupError:  # a KeyError or IndexError is not about encodings
            raise
        raise InputError(_("Unknown encoding {name!r}.", name=encoding)) from error


def _encoding_of(path: Path) -> str:
    # Model output can look like noise, so noise must not count against an encoding.
    best = charset_normalizer.from_path(
        path, cp_isolation=["utf_8", "utf_16", "cp949"], threshold=100, preemptive_behaviour=False
    ).best()
    if best is None:
        raise InputError(
            _(
                "{path} is not text in UTF-8, UTF-16 or CP949, or mixes encodings. "
                "Save it as UTF-8, or name its encoding.",
                path=path,
            )
        )
    return best.encoding


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """An atomic write: yields a temporary file, which replaces `path` on success."""
    with _one_line_errors(path):
        if _is_stream(target := Path(path)):
            yield target
            return
        target = target.resolve()
        _require_writable(target)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".koeval-") as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb+") as file:  # some disks report that they are full only at fsync
                os.fsync(file)
            if target.is_file():
                _copy_access(target, draft)
            draft.replace(target)


@contextmanager
def filling(path: Path) -> Iterator[Path]:
    """Yields a temporary folder, whose files move into `path` on success.

    The folder itself is not renamed, because that fails on Windows and on a mounted volume.
    """
    with _one_line_errors(path):
        _require_writable(path)
        is_new = not path.exists()
        path.mkdir(exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(dir=path, prefix=".koeval-") as draft:
                yield Path(draft)
                for file in list(Path(draft).iterdir()):
                    file.replace(path / file.name)
        finally:
            if is_new and not any(path.iterdir()):
                path.rmdir()


def write_text(path: str | PathLike[str], text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode(encoding, "backslashreplace"))


def require_folder_of(path: Path) -> None:
    """Checks that `path` can be written. Call it before long work."""
    with _one_line_errors(path):
        if not path.parent.is_dir():
            raise InputError(
                _(
                    "Cannot write {path}: there is no folder {folder}.",
                    path=path,
                    folder=path.parent,
                )
            )
        if not _is_stream(path):
            _require_writable(path.resolve())


def _is_stream(path: Path) -> bool:
    """Such as /dev/stdout, which must never be replaced, even if it leads to a file."""
    return path.is_char_device() or path.is_fifo() or path.parent in (Path("/dev"), Path("/dev/fd"))


def _require_writable(target: Path) -> None:
    """Checks the mode itself, because a rename, or root, could overwrite a read-only file."""
    if target.is_file() and not (target.stat().st_mode & _WRITE_BITS):
        raise PermissionError(None, _("it is read-only"))
    for each in (target,) if target.is_dir() else (target, target.parent):
        if each.exists() and not os.access(each, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _copy_access(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        status = old.stat()
        for owner in (-1, status.st_uid):  # anyone may keep a group, but only root an owner
            with suppress(OSError):
                os.chown(new, owner, status.st_gid)
    with suppress(PermissionError):  # on disks that have no modes
        shutil.copymode(old, new)


@contextmanager
def _one_line_errors(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            _("Cannot write {path}: {reason}.", path=path, reason=os_reason(error))
        ) from error
