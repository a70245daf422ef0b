"""From a table's records to rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from koeval._corpus import History, Row, Turn
from koeval._errors import InputError, first_few, shortened
from koeval._input import headings
from koeval._input.columns import Finder, Purpose
from koeval._input.conversations import fields_of, is_conversation, last_reply, turns_of
from koeval._input.known import recognised
from koeval._input.layout import (
    HISTORY_LENGTH,
    INDEX,
    LINE,
    WHOLE_NUMBER,
    Format,
    Layout,
    Record,
    Table,
    Unreadable,
    as_given,
)
from koeval._input.paths import ABSENT, top_field, value_at
from koeval._input.values import (
    as_name,
    is_plain_text,
    items_of,
    real_references,
    source_of,
    text_of,
)
from koeval._input.written import as_list_if_written, as_object_if_written, written_list
from koeval._text.validation import is_missing

_NO_VARIANT = "none"


class TableRows:
    """A table's records as rows. Where there is no id, a row's number in its system stands in."""

    def __init__(self, table: Table, layout: Layout, purpose: Purpose, warnings: list[str]) -> None:
        self.name = table.name
        self.known, self.sample, self._table = recognised(table, layout, warnings)
        finder = Finder(self.sample, table.name, self.known, layout, purpose)
        self.columns = finder.columns()
        warnings += finder.doubts
        self.is_shuffled = False  # whether the index of the rows read so far ever falls
        self._layout = layout
        self._purpose = purpose
        self._warnings = warnings
        self._used = {*self.columns.used(), HISTORY_LENGTH}
        self._nested = set(map(top_field, self._used))
        self._is_extra: dict[str, bool] = {}
        self._reference_paths = list(self.columns.references)
        self._conversations: dict[int, tuple[object, tuple[Turn, ...]]] = {}
        self._ending_in_replies = 0
        # A pipeline returns a list of one text, which pandas then saves with its brackets.
        cells = [cell for path in self.columns.predictions for cell in self.sample.texts(path)]
        self._is_boxed = table.format is not Format.LINES and all(
            len(written_list(cell) or ()) == 1 for cell in cells
        )

    def has_question_as_source(self) -> bool:
        return (
            not self._layout.source
            and headings.plain(self.columns.source or "") in headings.QUESTION
        )

    def give_up_source(self) -> None:
        """Another table has the contexts, so this one's question is only the question."""
        self.columns = replace(self.columns, source=None, question=self.columns.source)

    def description(self) -> str:
        """The layout, and the column that plays each part."""
        columns = self.columns
        parts = [
            f"{part.replace('_', ' ').removesuffix('s')} {' and '.join(map(repr, paths))}"
            + " (its reply)" * (part != "conversation" and columns.conversation in paths)
            for part, paths in columns.by_part().items()
            if paths != [LINE] and not (part == "conversation" and self._gives_reply())
        ]
        return f"{self.name} ({self.known.name})" + (f": {', '.join(parts)}" if parts else "")

    def _gives_reply(self) -> bool:
        return self.columns.conversation in (*self.columns.predictions, *self.columns.references)

    def rows(self, system: str) -> Iterator[tuple[str, Row]]:
        """Each row with its number in its system."""
        counts: dict[str, int] = {}
        last_index = -1
        for where, record in self._table.records:
            if WHOLE_NUMBER.fullmatch(index := str(record.get(INDEX))):
                self.is_shuffled |= int(index) < last_index
                last_index = int(index)
            try:
                for row in self._rows_of(record, system):
                    counts[row.system] = number = counts.get(row.system, 0) + 1
                    yield str(number), row if self.columns.id else row._replace(id=str(number))
            except InputError as error:
                raise InputError(f"{self.name}, {where}: {error}") from None
        if self.columns.predictions and 2 * self._ending_in_replies > max(counts.values()):
            self._warnings.append(
                f"{self.name}: {self.columns.conversation!r} ends with a reply, which is read as "
                f"history. If it is the gold one, give --reference-column "
                f"{self.columns.conversation}."
            )

    def _rows_of(self, record: Record, system: str) -> Iterator[Row]:
        columns = self.columns
        id = _name(record, columns.id) if columns.id else ""
        group = _name(record, columns.group) if columns.group else None
        system = self._system(record, system)
        source = self._source(record, columns.source) if columns.source else None
        extras = self._extras(record)
        history = self._history(record)
        items, is_question = self._source_kind(record, source)
        reply = None
        if columns.conversation and self._gives_reply():
            history, reply = last_reply(tuple(history), repr(columns.conversation))
            extras |= fields_of(reply)
        elif history and not isinstance(history, History):
            self._ending_in_replies += history[-1].role == "assistant"
        if reply and columns.conversation in columns.references:
            references: tuple[str, ...] = (reply.text,)
        else:
            references = self._references(record)
        if not columns.predictions:
            yield Row(
                system, id, "", references, source, group, extras, history, items, is_question
            )
        for path in columns.predictions:
            is_reply = reply and path == columns.conversation
            text = reply.text if reply and is_reply else self._prediction(record, path)
            name = system
            if len(columns.predictions) > 1:
                name = f"{system}/{path}" if columns.system or columns.variant else path
            own = references
            if len(columns.references) == 1 and written_list(text) is not None:
                # The task is to write a list, so the reference's cell is one text too.
                whole = _cell(record, columns.references[0])
                own = (text_of(whole, path),) if whole and isinstance(whole, str) else own
            yield Row(name, id, text, own, source, group, extras, history, items, is_question)

    def _system(self, record: Record, of_file: str) -> str:
        system = _name(record, self.columns.system) if self.columns.system else of_file
        variant = _name(record, self.columns.variant) if self.columns.variant else _NO_VARIANT
        if variant == _NO_VARIANT:
            return system
        is_alone = not self.columns.system and "predictions" not in self._purpose.beside
        return variant if is_alone else f"{system}/{variant}"

    def _prediction(self, record: Record, path: str) -> str:
        value = _required(record, path)
        if self._is_boxed:
            value = as_list_if_written(value)
        return text_of(value[0] if isinstance(value, list) and len(value) == 1 else value, path)

    def _references(self, record: Record) -> tuple[str, ...]:
        given: list[str | None] = []
        for path in self._reference_paths:
            cell = _cell(record, path)
            if path != LINE:
                cell = as_list_if_written(cell)
            if isinstance(cell, list) and all(map(is_plain_text, cell)):
                given += cell
            elif isinstance(cell, list) and not is_conversation(cell):
                given += [None if is_missing(item) else text_of(item, path) for item in cell]
            else:
                given.append(None if self._is_null(cell) else text_of(cell, path))
        return real_references(given)

    def _is_null(self, cell: object) -> bool:
        """CSV and Excel have no null, and write an empty cell for it."""
        is_grid = self._table.format in (Format.CSV, Format.EXCEL)
        return not cell.strip() and is_grid if isinstance(cell, str) else is_missing(cell)

    def _source(self, record: Record, path: str) -> str:
        cell = _cell(record, path)
        return source_of(cell if path == LINE else as_list_if_written(cell), path)

    def _source_kind(self, record: Record, source: str | None) -> tuple[tuple[str, ...], bool]:
        """The source's items, and whether it is a question."""
        if (path := self.columns.source) is None or path == LINE:
            return (), False
        if path == "source" and source == record.get("question"):  # as `read` writes them
            return (), True
        cell = record.get(path == "source" and "passages")
        if not isinstance(cell, list) or source_of(cell, path).split() != (source or "").split():
            cell = as_list_if_written(_cell(record, path))
        return items_of(cell, path), headings.plain(path.split(".")[-1]) in headings.QUESTION

    def _history(self, record: Record) -> Sequence[Turn]:
        columns = self.columns
        turns = self._turns(record, columns.conversation) if columns.conversation else ()
        if turns and not self._is_null(length := record.get(HISTORY_LENGTH)):
            if not as_name(length).isdecimal() or not 0 <= int(as_name(length)) <= len(turns):
                raise InputError(f"{HISTORY_LENGTH!r} must be from 0 to {len(turns)}.")
            return History(turns, int(as_name(length)))
        if columns.system_prompt and (prompt := self._source(record, columns.system_prompt)):
            turns = (
                turns if turns[:1] == (("system", prompt),) else (Turn("system", prompt), *turns)
            )
        asked = columns.question or (columns.source if turns and not columns.conversation else None)
        if asked and (question := self._source(record, asked)):
            if not turns and columns.source == "source" and question == record.get("source"):
                return ()
            turns = (*turns, Turn("user", question))
        return turns

    def _turns(self, record: Record, path: str) -> tuple[Turn, ...]:
        if self._is_null(cell := _cell(record, path)):
            return ()
        if self._table.format is not Format.FRAME:
            return turns_of(cell, repr(path))
        # The rows of one conversation share a list in a frame from `read`: parse it once.
        if id(cell) not in self._conversations:
            self._conversations[id(cell)] = cell, turns_of(cell, repr(path))
        return self._conversations[id(cell)][1]

    def _extras(self, record: Record) -> dict[str, object]:
        if not record.keys() <= self._is_extra.keys():
            self._meet([key for key in record if key not in self._is_extra])
        extras = {
            key: as_given(value)
            for key, value in record.items()
            if self._is_extra[key] and not isinstance(value, Unreadable)
            if not (isinstance(value, dict) and key in self._nested)
        }
        if self.columns.source == "source" and self._table.format is Format.FRAME:
            extras.pop("passages", None)
            if extras.get("question") == record.get("source"):
                extras.pop("question", None)
        if "expect" in extras:
            extras["expect"] = as_object_if_written(extras["expect"])
        for path in self._layout.keep:
            if value_at(record, path) is not ABSENT:
                extras[path] = as_given(_cell(record, path))
        return extras

    def _meet(self, keys: list[str]) -> None:
        """A column of references may first appear far down, where the sample did not see it."""
        finds_references = not self._layout.reference and self._purpose.holds != "sources"
        for key in keys:
            is_late = (
                key not in self.sample.columns and headings.unnumbered(key) in headings.REFERENCE
            )
            if is_late and finds_references:
                self._reference_paths.append(key)
                self._used.add(key)
            self._is_extra[key] = key not in self._used and not headings.is_unnamed(key)


def _cell(record: Record, path: str) -> Any:
    """None if the record lacks it."""
    value = record[path] if path in record else value_at(record, path)
    if isinstance(value, Unreadable):
        raise InputError(f"{path!r} {value.reason}. Store it as text.")
    return None if value is ABSENT else value


def _required(record: Record, path: str) -> Any:
    if (value := _cell(record, path)) is None and value_at(record, path) is ABSENT:
        raise InputError(f"there is no {path!r}. Fields found: {first_few(list(record), 30)}.")
    return value


def _name(record: Record, path: str) -> str:
    value = _required(record, path)
    if isinstance(value, dict | list):
        raise InputError(f"{path!r} must be a name or a number, not {shortened(value)}.")
    if is_missing(value) or not (name := as_name(value)):
        raise InputError(f"{path!r} is empty.")
    return name
