"""From a record's cells to a checked row."""

import ast
import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any
from warnings import catch_warnings, simplefilter

from koeval._corpus import Row
from koeval._errors import InputError, first_few, shortened
from koeval._input import names
from koeval._input.columns import Columns, find_columns
from koeval._input.layout import INDEX, LINE, Layout, Number, Table, Unreadable
from koeval._input.paths import ABSENT, value_at
from koeval._text.checks import checked_text, is_missing
from koeval._text.clean import clean

_WHOLE = re.compile("-?[0-9]{1,18}")
_LITERAL = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_WRITTEN_LIST = re.compile(rf"\[\s*(?:(?:{_LITERAL})[,\s]*)+\]")


def as_name(value: object) -> str:
    """An id, a system or a group, as text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return clean(str(value)).strip()


class TableRows:
    """A table's records as rows. Where there is no id, a row's number in its system stands in."""

    def __init__(
        self, table: Table, layout: Layout, holds: str, beside: Collection[str] = ()
    ) -> None:
        self.name = table.name
        if (first := next(table.records, None)) is None:
            raise InputError(f"{table.name} has no rows.")
        self.columns: Columns = find_columns(first[1], table.name, layout, holds, beside)
        self._records = chain([first], table.records)
        self._first = first[1]
        self._layout = layout
        self._used = self.columns.used()
        self._is_extra: dict[str, bool] = {}
        self.is_shuffled = False  # whether the index of the rows read so far ever falls

    def has(self, path: str) -> bool:
        return value_at(self._first, path) is not ABSENT

    def rows(self, system: str) -> Iterator[tuple[str, Row]]:
        """Each row with its number in its system."""
        counts: dict[str, int] = {}
        last_index = -1
        for where, record in self._records:
            if _WHOLE.fullmatch(index := str(record.get(INDEX))):
                self.is_shuffled |= int(index) < last_index
                last_index = int(index)
            try:
                for row in self._rows_of(record, system):
                    counts[row.system] = number = counts.get(row.system, 0) + 1
                    yield str(number), row if self.columns.id else row._replace(id=str(number))
            except InputError as error:
                raise InputError(f"{self.name}, {where}: {error}") from None

    def _rows_of(self, record: Mapping[str, Any], system: str) -> Iterator[Row]:
        columns = self.columns
        id = _name(record, columns.id) if columns.id else ""
        group = _name(record, columns.group) if columns.group else None
        system = _name(record, columns.system) if columns.system else system
        references = self._references(record) if columns.references else ()
        source = _source(record, columns.source) if columns.source else None
        extras = self._extras(record)
        if not columns.predictions:
            yield Row(system, id, "", references, source, group, extras)
        for path in columns.predictions:
            value = _value(record, path)
            text = _text(value[0] if isinstance(value, list) and len(value) == 1 else value, path)
            name = system
            if len(columns.predictions) > 1:
                name = f"{system}/{path}" if columns.system else path
            if text.startswith("[") and len(columns.references) == 1 and _written_list(text):
                # The task is to write a list, so the reference's cell is one text too.
                whole = _value(record, columns.references[0])
                references = (_text(whole, path),) if isinstance(whole, str) else references
            yield Row(name, id, text, references, source, group, extras)

    def _references(self, record: Mapping[str, Any]) -> tuple[str, ...]:
        paths = list(self.columns.references)
        if len(paths) == 1 and record.keys() == self._first.keys():
            return tuple(_texts(_value(record, paths[0]), paths[0]))
        # Rows may have fewer references than there are columns, or more than the first record.
        stem = names.unnumbered(paths[0])
        if not self._layout.reference and stem in names.REFERENCE:
            paths += [key for key in record if key not in paths and names.unnumbered(key) == stem]
        cells = {path: value_at(record, path) for path in paths}
        given = {
            p: cell for p, cell in cells.items() if cell is not ABSENT and not is_missing(cell)
        }
        if not given:
            return tuple(_texts(_value(record, paths[0]), paths[0]))
        texts = [text for path, cell in given.items() for text in _texts(cell, path)]
        return tuple(text for text in texts if text.strip()) or ("",)

    def _extras(self, record: Mapping[str, Any]) -> dict[str, object]:
        for key in record.keys() - self._is_extra.keys():
            self._is_extra[key] = key not in self._used and not names.is_unnamed(key)
        extras = {
            key: _as_given(value)
            for key, value in record.items()
            if self._is_extra[key] and not isinstance(value, dict | Unreadable)
        }
        for path in self._layout.keep:
            if value_at(record, path) is not ABSENT:
                extras[path] = _as_given(_value(record, path))
        return extras


def _as_given(value: object) -> object:
    if isinstance(value, Number):
        return int(value) if _WHOLE.fullmatch(value) else float(value)
    return list(map(_as_given, value)) if isinstance(value, list) else value


def _value(record: Mapping[str, Any], path: str) -> Any:
    value = record[path] if path in record else value_at(record, path)
    if value is ABSENT:
        raise InputError(f"there is no {path!r}. Fields found: {first_few(list(record), 30)}.")
    if isinstance(value, Unreadable):
        raise InputError(f"{path!r} {value.reason}. Store it as text.")
    return value


def _text(value: object, path: str) -> str:
    is_number = isinstance(value, int | float) and not is_missing(value)
    return checked_text(str(value) if is_number else value, repr(path))


def _texts(value: object, path: str) -> list[str]:
    if isinstance(value, Unreadable):
        return [_value({path: value}, path)]
    if isinstance(value, str) and value.startswith("[") and path != LINE:
        value = _written_list(value) or value
    if value == []:
        raise InputError(f"{path!r} is an empty list.")
    return [_text(item, path) for item in (value if isinstance(value, list) else [value])]


def _written_list(cell: str) -> list[str] | None:
    """A list of texts that was saved into one cell, by json.dumps or by pandas."""
    if not _WRITTEN_LIST.fullmatch(cell):
        return None
    with suppress(ValueError):
        return list(json.loads(cell))
    with suppress(SyntaxError, ValueError), catch_warnings():
        simplefilter("ignore")  # of a backslash that starts no escape
        return list(map(ast.literal_eval, re.findall(_LITERAL, cell)))
    return None


def _source(record: Mapping[str, Any], path: str) -> str:
    """A list of sentences or turns is joined by line breaks."""
    if value_at(record, path) is ABSENT or is_missing(value := _value(record, path)):
        return ""
    if isinstance(value, list):
        value = "\n".join(_text(item, path) for item in value)
    return _text(value, path)


def _name(record: Mapping[str, Any], path: str) -> str:
    value = _value(record, path)
    if isinstance(value, dict | list):
        raise InputError(f"{path!r} must be a name or a number, not {shortened(value)}.")
    if is_missing(value) or not (name := as_name(value)):
        raise InputError(f"{path!r} is empty.")
    return name
