"""The table that every reader gives, the user's options for reading, and access to cells."""

import ast
import functools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from itertools import chain, islice
from typing import Any, NamedTuple
from warnings import catch_warnings, simplefilter

from koeval._input import names
from koeval._text.clean import clean
from koeval._text.validation import is_missing, plain_value
from koeval._util.errors import InputError, unknown
from koeval._util.messages import _

SAMPLE_ROWS = 1000  # columns are chosen by looking at this many rows

# Columns that the readers add.
LINE = "line"  # the text, in a file that has one text a line
INDEX = ""  # an unnamed first column, or a data frame's index
MAP_KEY, MAP_VALUE = "{key}", "{value}"  # in a JSON object that maps ids to texts
HISTORY_LENGTH = "turns_before_prediction"  # if `messages` holds the whole conversation

ABSENT: Any = object()  # the value of a field that a record lacks
WHOLE_NUMBER = re.compile("-?[0-9]{1,18}")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What the user says about the files. A column is given by its name or by a field path."""

    prediction: Sequence[str] = ()
    reference: Sequence[str] = ()
    source: str | None = None
    id: str | None = None
    system: str | None = None
    group: str | None = None
    keep: Sequence[str] = ()  # nested fields to keep beside the top-level ones
    records: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    turns: str = "last"  # which replies of a conversation become rows

    def __post_init__(self) -> None:
        for name in [*self.columns(), *filter(None, (self.records, self.sheet, self.encoding))]:
            if not isinstance(name, str):
                raise InputError(
                    _("Give columns, sheets and encodings by name, not {value!r}.", value=name)
                )
        if not isinstance(self.turns, str) or self.turns not in ("last", "all"):
            raise unknown(_("value of turns"), self.turns, ("last", "all"))

    def columns(self) -> list[str]:
        """All the columns that the user named."""
        single = (self.source, self.id, self.system, self.group)
        return [*self.prediction, *self.reference, *filter(None, single)]

    def names_column(self, column: str) -> bool:
        return names.plain(column) in map(names.plain, self.columns())


class Format(Enum):
    CSV = "CSV"
    EXCEL = "Excel"
    FRAME = _("table")
    JSON = "JSON"
    LINES = _("a text a line")
    PARQUET = "Parquet"
    SUBTITLES = _("subtitles")


class Place(NamedTuple):
    """Where a record stands in its file. It is formatted only when a message needs it."""

    unit: str  # "line", "row" or "record"
    number: object
    file: str = ""  # in a folder

    def within(self, table: str) -> str:
        table = table + ", " + self.file if self.file else table
        if self.unit == "line":
            return _("{table}, line {number}", table=table, number=self.number)
        if self.unit == "row":
            return _("{table}, row {number!r}", table=table, number=self.number)
        return _("{table}, record {number}", table=table, number=self.number)

    def error(self, table: str, problem: object) -> InputError:
        return InputError(_("{place}: {problem}", place=self.within(table), problem=problem))


Record = Mapping[str, Any]
Records = Iterator[tuple[Place, Record]]


class Table:
    """Records that can be read once. The first are kept in `head`, to see what columns hold."""

    def __init__(self, name: str, format: Format, records: Records) -> None:
        if not (first := list(islice(records, SAMPLE_ROWS))):
            raise InputError(_("{table} has no rows.", table=name))
        self.name = name
        self.format = format
        self.records: Records = chain(first, records)
        self.head = [record for place, record in first]
        self.columns: list[str] = list(dict.fromkeys(chain.from_iterable(self.head)))
        self._plain_columns = set(map(names.plain, self.columns))

    def with_records(self, records: Records) -> "Table":
        return Table(self.name, self.format, records)

    def error(self, place: Place, problem: object) -> InputError:
        return place.error(self.name, problem)

    def has(self, path: str) -> bool:
        if not {names.plain(path), names.plain(top_field(path))} & self._plain_columns:
            return False
        return any(value_at(record, path) is not ABSENT for record in self.head)

    def values(self, path: str) -> Iterator[Any]:
        """The non-empty cells of the first rows."""
        cells = (value_at(record, path) for record in self.head)
        return (c for c in cells if c is not ABSENT and not is_missing(c) and c not in ("", []))

    def first(self, path: str) -> Any:
        return next(self.values(path), None)

    def is_filled(self, path: str) -> bool:
        return self.first(path) is not None

    def texts(self, path: str) -> list[str]:
        """The cells of the first rows as text. A missing one is ""."""
        cells = (value_at(record, path) for record in self.head)
        return ["" if cell is ABSENT or is_missing(cell) else str(cell).strip() for cell in cells]


@dataclass(frozen=True)
class Unreadable:
    """A cell that is an error only if it is used."""

    reason: str


class Number(str):
    """A JSON number as it is written, so that the id 1.10 does not become 1.1."""


def as_python(value: object) -> object:
    """A cell with Python's own numbers and strings."""
    if isinstance(value, Number):
        return int(value) if WHOLE_NUMBER.fullmatch(value) else float(value)
    if isinstance(value, list):
        return list(map(as_python, value))
    if isinstance(value, dict):
        return {key: as_python(item) for key, item in value.items()}
    return str(value) if isinstance(value, str) else value


def as_name(value: object) -> str:
    """An id, a system or a group, as text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return clean(str(value)).strip()


def as_json(value: object) -> str:
    """JSON with Hangul left unescaped."""
    return json.dumps(as_python(value), ensure_ascii=False, default=lambda v: str(plain_value(v)))


# Field paths, such as `output.answer`, `abstractive[0]` and `text[][].sentence`.

_STEP = re.compile(r"\[(-?[0-9]{1,9})?\]|[^.\[\]]+")


def value_at(record: Any, path: str) -> Any:
    """The value, or ABSENT. `[]` takes every item, and the results come as one flat list."""
    if (whole := _field(record, path)) is not ABSENT:
        return whole
    steps = _steps(path)
    values = [record]
    for step in steps:
        if isinstance(step, str):
            values = [plain_value(_field(value, step)) for value in values]
        elif not all(isinstance(value, list) for value in values):
            return ABSENT
        elif step is None:
            values = [item for value in values for item in value]
        else:
            values = [each[step] if -len(each) <= step < len(each) else ABSENT for each in values]
    if not steps or any(value is ABSENT for value in values):
        return ABSENT
    return values if None in steps else values[0]


def top_field(path: str) -> str:
    return str(next(iter(_steps(path)), ""))


def _field(record: Any, name: str) -> Any:
    if not isinstance(record, Mapping):
        return ABSENT
    if name in record:
        return record[name]
    return next((record[key] for key in record if names.plain(key) == names.plain(name)), ABSENT)


@functools.lru_cache(maxsize=256)
def _steps(path: str) -> tuple[str | int | None, ...]:
    return tuple(
        step[0] if step[0][0] != "[" else None if step[1] is None else int(step[1])
        for step in _STEP.finditer(path)
    )


# Lists and objects that json.dumps, pandas or NumPy saved into one cell.

_LIST_START = re.compile(r"""\s*(?:array\(|[\[(])[\[\s]*(?:['"{\]]|np\.|None|nan|null)""")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_ITEM_END = re.compile(rf"""({_STRING}|[}})]|None|nan)(\s*(?=['"{{]|None|nan|np\.))?""")
_NUMPY_CALLS = ("array", "np.array", "np.str_", "np.float64", "np.int64")


def parse_list(cell: Any) -> Any:
    """The list that a cell holds as text, or else the cell. `[속보] 비` is not a list."""
    if not isinstance(cell, str) or not _LIST_START.match(cell):
        return cell
    found = _parse(cell.strip())
    is_list = isinstance(found, list) and all(isinstance(i, str | dict | None) for i in found)
    return found if is_list else cell


def parse_object(cell: Any) -> Any:
    """The object that a cell holds, or else the cell."""
    is_object = isinstance(cell, str) and cell.lstrip().startswith("{")
    return found if is_object and isinstance(found := _parse(cell.strip()), dict) else cell


def _parse(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    # NumPy prints an array without commas, so put them back.
    code = _ITEM_END.sub(lambda end: end[1] if end[2] is None else f"{end[1]},", cell)
    if cell.startswith("(") and code != cell:  # ("네" "아니요") is a text in brackets
        return None
    failures = SyntaxError, ValueError, TypeError, RecursionError, MemoryError
    with suppress(*failures), catch_warnings():
        simplefilter("ignore")  # Python warns of a backslash that starts no escape
        return _literal(ast.parse(code, mode="eval").body)
    return None


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return list(map(_literal, items))
        case ast.Dict(keys, values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(function, [wrapped]) if ast.unparse(function) in _NUMPY_CALLS:
            return _literal(wrapped)
        case ast.Name("nan") | None:
            return None
    return ast.literal_eval(node)
