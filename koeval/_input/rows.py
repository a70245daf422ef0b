"""Step 3: make rows of a table's records, and check them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TypeGuard

from koeval._corpus import History, Row, Turn
from koeval._input import names
from koeval._input.columns import PARTS, ColumnFinder, Purpose
from koeval._input.conversations import fields_of, is_conversation, last_reply, text_key, turns_of
from koeval._input.layouts import Layout
from koeval._input.table import (
    ABSENT,
    HISTORY_LENGTH,
    INDEX,
    LINE,
    SAMPLE_ROWS,
    WHOLE_NUMBER,
    Format,
    ReadOptions,
    Record,
    Table,
    Unreadable,
    as_name,
    as_python,
    parse_list,
    parse_object,
    top_field,
    value_at,
)
from koeval._text.clean import clean
from koeval._text.validation import checked_text, is_missing
from koeval._util.errors import InputError, first_few, printable, shortened
from koeval._util.limits import MAX_ROW_CHARACTERS, MAX_TEXT_CHARACTERS
from koeval._util.messages import _, join

_NO_VARIANT = "none"
_SPEAKER = re.compile("^(speaker|participant)(id|name)?$|^(role|from|name|발?화자)$")
_ESCAPED_HANGUL = re.compile(r"(?:\\u[a-dA-D][0-9a-fA-F]{3}){2}")


class TableRows:
    """A table's records as rows. Where there is no id, a row's number in its system is its id."""

    def __init__(
        self,
        table: Table,
        layout: Layout,
        options: ReadOptions,
        purpose: Purpose,
        warnings: list[str],
    ) -> None:
        finder = ColumnFinder(table, layout, options, purpose)
        self.columns = columns = finder.find()
        warnings += finder.warnings
        self.name = table.name
        self.table = table
        self.layout = layout
        self.is_shuffled = False  # whether an index column has decreased so far
        self._options = options
        self._purpose = purpose
        self._warnings = warnings
        self._used = {*columns.used(), HISTORY_LENGTH}
        self._used -= set(names.find(self._used, "system prompt"))  # users slice by it
        self._nested = set(map(top_field, self._used))
        self._is_extra: dict[str, bool] = {}
        self._reference_paths = list(columns.reference)
        self._conversations: dict[int, tuple[object, tuple[Turn, ...]]] = {}
        self._ending_in_replies = 0
        self._gives_reply = columns.conversation in (*columns.prediction, *columns.reference)
        source = names.plain(columns.source or "")
        is_layouts_question = bool(source) and source == names.plain(layout.question)
        self._source_is_question = is_layouts_question or names.is_a(source, "question")
        # A pipeline returns a list of one text, which pandas then saves with its brackets.
        cells = (parse_list(cell) for path in columns.prediction for cell in table.texts(path))
        self._is_wrapped_in_list = table.format is not Format.LINES and all(
            isinstance(cell, list) and len(cell) == 1 for cell in cells
        )

    def has_question_as_source(self) -> bool:
        return self._source_is_question and not self._options.source

    def give_up_source(self) -> None:
        """Another table has the passages, so this one's question is only the question."""
        self.columns = replace(self.columns, source=None, question=self.columns.source)
        self._source_is_question = False

    def description(self) -> str:
        """The layout, and the column that plays each part."""
        parts = []
        for part, paths in self.columns.by_part().items():
            text = PARTS[part] + " " + ", ".join(map(repr, paths))
            if part in ("prediction", "reference") and self.columns.conversation in paths:
                text = _("{column} (its reply)", column=text)
            if paths != [LINE] and not (part == "conversation" and self._gives_reply):
                parts.append(text)
        name = self.name if self.name.isprintable() else printable(self.name)
        return join(": ", filter(None, [name + " (" + self.layout.name + ")", join(", ", parts)]))

    def rows(self, system: str) -> Iterator[tuple[str, Row]]:
        """Each row with its number in its system."""
        counts: dict[str, int] = {}
        last_index: dict[str, int] = {}
        orders = [c for c in self.table.columns if names.plain(c).endswith(("idx", "index"))]
        order = next(iter(orders), INDEX)
        for place, record in self.table.records:
            try:
                rows = self._rows_of(record, system)
            except InputError as error:
                raise self.table.error(place, error) from None
            for row in rows:
                if order in record and WHOLE_NUMBER.fullmatch(index := str(record[order])):
                    self.is_shuffled |= int(index) < last_index.get(row.system, -1)
                    last_index[row.system] = int(index)
                counts[row.system] = number = counts.get(row.system, 0) + 1
                yield str(number), row if self.columns.id else row._replace(id=str(number))
        if self.columns.prediction and 2 * self._ending_in_replies > max(counts.values()):
            self._warnings.append(
                _(
                    "{table}: {name!r} ends with a reply, which is read as history. If it is the "
                    "gold one, give --reference-column {name}.",
                    table=self.name,
                    name=self.columns.conversation,
                )
            )

    def _rows_of(self, record: Record, system: str) -> list[Row]:
        """One row for each column of predictions."""
        columns = self.columns
        id = _name(record, columns.id) if columns.id else ""
        group = _name(record, columns.group) if columns.group else None
        system = self._system(record, system)
        source = self._source(record, columns.source)
        question = self._source(record, columns.question)
        # A frame from `read` repeats the source as the question, to show that it is one.
        is_repeated = columns.question not in (None, columns.source) and question == source
        history = self._history(record, None if is_repeated else question)
        extras = self._extras(record)
        reply = None
        if self._gives_reply:
            history, reply = last_reply(tuple(history), repr(columns.conversation))
            extras |= fields_of(reply)
        if reply and columns.conversation in columns.reference:
            references: tuple[str, ...] = (reply.text,)
        else:
            references = self._references(record)
        context = self._passages(record, source), self._source_is_question or is_repeated
        rows = []
        for path in columns.prediction:
            is_reply = path == columns.conversation
            text = reply.text if reply and is_reply else self._prediction(record, path)
            name = system
            if len(columns.prediction) > 1:
                name = f"{system}/{path}" if columns.system or columns.variant else path
            wanted = references
            if len(columns.reference) == 1 and parse_list(text) is not text:
                # The task is to write a list, so the reference's cell is one text too.
                whole = _cell(record, columns.reference[0])
                wanted = (text_of(whole, path),) if whole and isinstance(whole, str) else wanted
            before = history if reply or not history else self._without_prediction(history, text)
            rows.append(Row(name, id, text, wanted, source, group, extras, before, *context))
        return rows or [Row(system, id, "", references, source, group, extras, history, *context)]

    def _system(self, record: Record, of_file: str) -> str:
        system = _name(record, self.columns.system) if self.columns.system else of_file
        variant = _name(record, self.columns.variant) if self.columns.variant else _NO_VARIANT
        if variant == _NO_VARIANT:
            return system
        is_alone = not self.columns.system and "predictions" not in self._purpose.beside
        return variant if is_alone else f"{system}/{variant}"

    def _prediction(self, record: Record, path: str) -> str:
        value = _required(record, path)
        if self._is_wrapped_in_list:
            value = parse_list(value)
        return text_of(value[0] if isinstance(value, list) and len(value) == 1 else value, path)

    def _references(self, record: Record) -> tuple[str, ...]:
        given: list[str | None] = []
        for path in self._reference_paths:
            cell = _cell_or_list(record, path)
            if isinstance(cell, list) and all(map(is_plain_text, cell)):
                given += cell
            elif isinstance(cell, list) and not is_conversation(cell):
                given += [None if is_missing(item) else text_of(item, path) for item in cell]
            else:
                given.append(None if self._is_null(cell) else text_of(cell, path))
        return real_references(given)

    def _is_null(self, cell: object) -> bool:
        """CSV and Excel have no null, and write an empty cell for it."""
        is_sheet = self.table.format in (Format.CSV, Format.EXCEL)
        return not cell.strip() and is_sheet if isinstance(cell, str) else is_missing(cell)

    def _source(self, record: Record, path: str | None) -> str | None:
        return source_of(_cell_or_list(record, path), path) if path else None

    def _passages(self, record: Record, source: str | None) -> tuple[str, ...]:
        path = self.columns.passages or self.columns.source
        return passages_of(_cell_or_list(record, path), path) if path and source else ()

    def _history(self, record: Record, question: str | None) -> Sequence[Turn]:
        turns = self._turns(record, self.columns.conversation) if self.columns.conversation else ()
        if turns and not self._is_null(length := record.get(HISTORY_LENGTH)):
            if not as_name(length).isdecimal() or int(as_name(length)) > len(turns):
                raise InputError(
                    _("{name!r} must be from 0 to {most}.", name=HISTORY_LENGTH, most=len(turns))
                )
            return History(turns, int(as_name(length)))
        prompt = self._source(record, self.columns.system_prompt)
        if prompt and turns[:1] != (("system", prompt),):
            turns = (Turn("system", prompt), *turns)
        return (*turns, Turn("user", question)) if question else turns

    def _turns(self, record: Record, path: str) -> tuple[Turn, ...]:
        if self._is_null(cell := _cell(record, path)):
            return ()
        if self.table.format is not Format.FRAME:
            return turns_of(cell, repr(path))
        # In a frame from `read`, the rows of one conversation share a list, so parse it once.
        if id(cell) not in self._conversations:
            self._conversations[id(cell)] = cell, turns_of(cell, repr(path))
        return self._conversations[id(cell)][1]

    def _without_prediction(self, history: Sequence[Turn], prediction: str) -> Sequence[Turn]:
        """A log may have the reply both in a column and as its last message."""
        if isinstance(history, History) or history[-1].role != "assistant":
            return history
        if history[-1].text == prediction:
            return history[:-1]
        self._ending_in_replies += 1
        return history

    def _extras(self, record: Record) -> dict[str, object]:
        if not record.keys() <= self._is_extra.keys():
            self._add_columns([key for key in record if key not in self._is_extra])
        extras = {
            key: as_python(value)
            for key, value in record.items()
            if self._is_extra[key] and not isinstance(value, Unreadable)
            if not (isinstance(value, dict) and key in self._nested)
        }
        if "expect" in extras:
            extras["expect"] = parse_object(extras["expect"])
        for path in self._options.keep:
            if value_at(record, path) is not ABSENT:
                extras[path] = as_python(_cell(record, path))
        return extras

    def _add_columns(self, keys: list[str]) -> None:
        """A column of references may first appear below the table's head."""
        finds_references = not self._options.reference and self._purpose.holds != "sources"
        for key in keys:
            if finds_references and key not in self.table.columns and names.is_a(key, "reference"):
                self._reference_paths.append(key)
                self._used.add(key)
            self._is_extra[key] = key not in self._used and not names.is_unnamed(key)


# One cell.


def _cell(record: Record, path: str) -> Any:
    """None if the record lacks it."""
    value = record[path] if path in record else value_at(record, path)
    if isinstance(value, Unreadable):
        raise InputError(_("{name!r} is {what}. Store it as text.", name=path, what=value.reason))
    return None if value is ABSENT else value


def _cell_or_list(record: Record, path: str) -> Any:
    cell = _cell(record, path)
    return cell if path == LINE else parse_list(cell)


def _required(record: Record, path: str) -> Any:
    if (value := _cell(record, path)) is None and value_at(record, path) is ABSENT:
        fields = _("Fields found: {names}.", names=first_few(list(record), 30))
        raise InputError(_("there is no {name!r}.", name=path) + " " + fields)
    return value


def _name(record: Record, path: str) -> str:
    value = _required(record, path)
    if isinstance(value, dict | list):
        value = shortened(value)
        raise InputError(
            _("{name!r} must be a name or a number, not {value}.", name=path, value=value)
        )
    if is_missing(value) or not (name := as_name(value)):
        raise InputError(_("{name!r} is empty.", name=path))
    return name


def is_plain_text(value: object) -> TypeGuard[str]:
    """The quick test that nearly every cell passes."""
    return type(value) is str and len(value) <= MAX_TEXT_CHARACTERS


def text_of(value: object, path: str) -> str:
    """A text, a number, or the text of a chat message."""
    if is_plain_text(value):
        return value
    messages = [value] if isinstance(value, Mapping) else value
    if isinstance(messages, list) and is_conversation(messages):
        return last_reply(turns_of(messages, repr(path)), repr(path))[1].text
    is_number = isinstance(value, int | float) and not is_missing(value)
    return checked_text(str(value) if is_number else value, repr(path))


def real_references(given: Sequence[str | None]) -> tuple[str, ...]:
    """Drops nulls, and blanks among several references. A single blank is an empty text."""
    if len(given) == 1:
        return () if given[0] is None else (given[0],)
    # Testing for Hangul first saves cleaning most texts.
    return tuple(t for t in given if t and ("가" <= t[0] <= "힣" or clean(t).strip()))


def source_of(value: object, path: str) -> str:
    """Sentences, passages or turns are joined by line breaks, each turn as `speaker: text`."""
    if isinstance(value, list):
        value = "\n".join(_passage(item, path) for item in value if not is_missing(item))
    return "" if is_missing(value) else text_of(value, path)


def passages_of(value: object, path: str) -> tuple[str, ...]:
    """The items of a source that is a list. A null stays as an empty text, to keep the numbers."""
    items = value if isinstance(value, list) else ()
    return tuple("" if is_missing(item) else _passage(item, path) for item in items)


def _passage(item: Any, path: str) -> str:
    if (key := text_key(item)) is None:
        return text_of(item, path)
    text = source_of(item[key], path)
    speakers = (item[key] for key in item if _SPEAKER.search(names.plain(str(key))))
    speaker = next((each for each in speakers if not is_missing(each)), "")
    if isinstance(speaker, Mapping):
        speaker = speaker.get("name") or speaker.get("id") or speaker
    if isinstance(speaker, Mapping | list):
        value = shortened(speaker)
        raise InputError(
            _("{name!r} has a speaker that is no name: {value}.", name=path, value=value)
        )
    return f"{name}: {text}" if (name := as_name(speaker)) else text


# All the rows.


def checked(rows: Iterable[Row], warnings: list[str]) -> Iterator[Row]:
    """Refuses rows that are too large and ids that a system has twice. Warns of odd texts."""
    rows = _warning_of_one_reference(_with_distinct_ids(_within_limit(rows)), warnings)
    head = list(islice(rows, SAMPLE_ROWS))
    if tokens := _token_list(head):
        warnings.append(
            _(
                "The references look like lists of tokens ({example}), and each token is scored as "
                'a reference of its own. If so, give " ".join(tokens).',
                example=shortened(list(tokens)),
            )
        )
    texts = "\n".join(text for row in head for text in (row.prediction, *row.references))
    if escape := _ESCAPED_HANGUL.search(texts):
        warnings.append(
            _(
                "Some Hangul is saved as escapes such as {example}, which are scored as text. "
                "Save it with ensure_ascii=False.",
                example=escape[0],
            )
        )
    yield from chain(head, rows)


def _within_limit(rows: Iterable[Row]) -> Iterator[Row]:
    turns: Sequence[Turn] = ()
    in_turns = 0
    for row in rows:
        if row.all_turns is not turns:  # the rows of one conversation count it only once
            turns, in_turns = row.all_turns, sum(len(turn.text) for turn in row.all_turns)
        size = in_turns + len(row.prediction) + len(row.source or "")
        if (size := size + sum(map(len, row.references))) > MAX_ROW_CHARACTERS:
            raise InputError(
                _(
                    "{row} has {size:,} characters in all; the limit is {limit:,}.",
                    row=row.name(),
                    size=size,
                    limit=MAX_ROW_CHARACTERS,
                )
            )
        yield row


def _with_distinct_ids(rows: Iterable[Row]) -> Iterator[Row]:
    seen: dict[str, set[str]] = defaultdict(set)
    repeated: dict[str, list[str]] = {}
    try:
        for row in rows:
            if row.id in (ids := seen[row.system]):
                repeated.setdefault(row.system, []).append(row.id)
            ids.add(row.id)
            if not repeated:  # after a duplicate, read on only to list the others
                yield row
    except InputError:
        if not repeated:  # else the duplicates came first, and are the likelier cause
            raise
    for system, found in repeated.items():
        advice = _("If the rows are from several systems, name their column with --system-column.")
        raise InputError(duplicate_ids(repr(system), found) + " " + advice)


def duplicate_ids(owner: str, ids: Iterable[str]) -> str:
    return _("{owner} has duplicate ids: {ids}.", owner=owner, ids=first_few([*dict.fromkeys(ids)]))


def _warning_of_one_reference(rows: Iterator[Row], warnings: list[str]) -> Iterator[Row]:
    texts: set[str] = set()
    ids: set[str] = set()
    for row in rows:
        yield row
        texts.update(row.references)
        if len(texts) > 1:
            yield from rows
            return
        if row.references and len(ids) < 2:
            ids.add(row.id)
    if len(ids) > 1:
        warnings.append(
            _(
                "All references are the same text, {text}. Check that they are the right column, "
                "and not a placeholder.",
                text=shortened(texts.pop()),
            )
        )


def _token_list(rows: Sequence[Row]) -> tuple[str, ...]:
    """One row's references, if all are single words while the predictions are sentences."""
    rows = [row for row in rows if row.references]
    if any(len(text.split()) > 1 for row in rows for text in row.references):
        return ()
    references = sum(len(set(row.references)) for row in rows)
    words = sum(len(row.prediction.split()) for row in rows)
    if not rows or min(references, words) < 2 * len(rows):
        return ()
    return max((row.references for row in rows), key=len)
