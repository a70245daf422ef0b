"""The disk cache of analyses, model outputs and judges' answers: one SQLite file for each kind.

Values are plain bytes with a checksum, so a damaged file can only cause work to be done again.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from koeval._util.errors import unknown
from koeval._util.messages import _
from koeval._util.progress import tell_once

try:
    import sqlite3
except ImportError:  # Python can be built without it
    sqlite3 = None  # type: ignore[assignment]

Key = TypeVar("Key")  # anything that JSON can write

FORMAT = 1
MAX_BYTES = 500_000_000  # for each kind, so that vectors never evict a judge's paid answers

_WAIT_SECONDS = 60
_KEYS_A_QUERY = 500
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, value BLOB, checksum BLOB)"

_wanted = ContextVar("wanted", default=True)


@contextmanager
def using(wanted: bool) -> Iterator[None]:
    """Turns the cache on or off for every `Store` that is made inside the block."""
    token = _wanted.set(wanted)
    try:
        yield
    finally:
        _wanted.reset(token)


def folder() -> Path:
    if named := os.environ.get("KOEVAL_CACHE"):
        return Path(named).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("koeval", appauthor=False)


class Store:
    """The entries of one kind. `conditions` are everything but the key that decides a value.

    Threads and processes may share it. Only digests of keys are written, never the keys.
    """

    def __init__(self, kind: str, *conditions: object) -> None:
        self._path = folder() / f"{kind}.v{FORMAT}.koeval-cache"
        self._salt = hashlib.sha256(json.dumps(conditions).encode()).digest()
        self._works = _wanted.get() and _has_sqlite()

    def get(self, keys: Iterable[Key]) -> dict[Key, bytes]:
        """The values of those keys that have one."""
        found: dict[Key, bytes] = {}
        if not self._works or not os.path.exists(self._path):  # noqa: PTH110 - Path's can raise
            return found
        by_digest = {self._digest(key): key for key in keys}
        digests = list(by_digest)
        with self._never_failing(), _opened(self._path) as database:
            for start in range(0, len(digests), _KEYS_A_QUERY):
                some = digests[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                query = f"SELECT key, value, checksum FROM entries WHERE key IN ({marks})"
                for digest, value, checksum in database.execute(query, some):
                    is_whole = digest in by_digest and isinstance(value, bytes)
                    if is_whole and checksum == _checksum(digest, value):
                        found[by_digest[digest]] = value
        return found

    def put(self, values: Mapping[Key, bytes]) -> None:
        if not self._works or not values:
            return
        pairs = ((self._digest(key), value) for key, value in values.items())
        entries = [(digest, value, _checksum(digest, value)) for digest, value in pairs]
        with self._never_failing(), _opened(self._path) as database, database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", entries)
            _drop_oldest(database)

    def _digest(self, key: object) -> bytes:
        return hashlib.sha256(self._salt + json.dumps(key).encode()).digest()

    @contextmanager
    def _never_failing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error, UnicodeError) as error:
            if _is_damage(error):
                tell_once(
                    _("The cache file {path} was damaged, and starts again.", path=self._path)
                )
                with suppress(OSError):
                    _remove(self._path)
            else:
                self._works = False
                tell_once(
                    _(
                        "The cache in {parent} cannot be used: {error}.",
                        parent=self._path.parent,
                        error=error,
                    )
                )


def sizes() -> dict[str, tuple[int | None, int]]:
    """By kind: the number of entries, or None if the file cannot be read, and its bytes."""
    found = {}
    for path in _files():
        count = None
        if _has_sqlite():
            with suppress(OSError, sqlite3.Error, UnicodeError), _opened(path) as database:
                [(count,)] = database.execute("SELECT count(*) FROM entries")
        found[_kind_of(path)] = count, path.stat().st_size
    return found


def clear(kinds: Iterable[str] = ()) -> None:
    """Deletes the named kinds of entry, or all kinds. Other files in the folder stay."""
    files, kinds = _files(), set(kinds)
    for kind in kinds - (held := set(map(_kind_of, files))):
        raise unknown(_("kind in the cache"), kind, sorted(held))
    for path in files:
        if not kinds or _kind_of(path) in kinds:
            _remove(path)


def _has_sqlite() -> bool:
    if sqlite3 is None:
        tell_once(_("This Python has no sqlite3 module, so nothing is cached."))
    return sqlite3 is not None


def _files() -> list[Path]:
    return sorted(folder().glob("*.koeval-cache"))


def _kind_of(path: Path) -> str:
    return path.stem.removesuffix(f".v{FORMAT}")


def _remove(path: Path) -> None:
    for each in (Path(f"{path}-journal"), path):
        each.unlink(missing_ok=True)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):  # SQLite would make it readable by all
        path.touch(mode=0o600, exist_ok=False)
    if hasattr(os, "getuid") and path.stat().st_uid != os.getuid():
        raise PermissionError(f"{path.name} belongs to another user")
    with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS)) as database:
        database.execute(_TABLE)
        yield database


def _drop_oldest(database: sqlite3.Connection) -> None:
    def pragma(name: str) -> int:
        return int(database.execute(f"PRAGMA {name}").fetchone()[0])

    a_tenth = "SELECT rowid FROM entries ORDER BY rowid LIMIT (SELECT count(*)/10 + 1 FROM entries)"
    while (pragma("page_count") - pragma("freelist_count")) * pragma("page_size") > MAX_BYTES:
        if not database.execute(f"DELETE FROM entries WHERE rowid IN ({a_tenth})").rowcount:
            break


def _checksum(digest: bytes, value: bytes) -> bytes:
    return hashlib.blake2b(digest + value, digest_size=16).digest()


def _is_damage(error: Exception) -> bool:
    """A full, locked or read-only file gives an OperationalError, as do damaged names in it."""
    if isinstance(error, sqlite3.OperationalError):
        return any(each in str(error) for each in ("column", "table", "decode", "file format"))
    return not isinstance(error, OSError)
