"""Opening a user's text file in any encoding that Korean software saves."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

import charset_normalizer

from koeval._errors import InputError, shortened
from koeval._messages import _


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
        reason = error.strerror or error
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
